package tenon_test

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon"
)

type countingReader struct {
	*bytes.Reader
	read atomic.Int64
}

func (r *countingReader) ReadAt(dst []byte, offset int64) (int, error) {
	r.read.Add(int64(len(dst)))
	return r.Reader.ReadAt(dst, offset)
}

func TestAReaderAtIsReadAsAFile(t *testing.T) {
	ctx, db := t.Context(), new(tenon.DB)
	table := must(tenon.NewTable(column("id", []int{1}), column("long", []string{strings.Repeat("x", 1<<20)})))
	for _, format := range []tenon.Format{tenon.Parquet, tenon.ORC} {
		var file bytes.Buffer
		must(db.From(table).Encode(ctx, &file, tenon.WriteOptions{Format: format, Compression: tenon.Uncompressed}))
		reader := &countingReader{Reader: bytes.NewReader(file.Bytes())}
		same(t, "rows", lines(must(db.ScanReader(reader, tenon.ReadOptions{}).Select("id").Collect(ctx))), "1")
		same(t, "read in part", reader.Len() == file.Len() && reader.read.Load() < 1<<19, true)
	}

	file := must(os.Open(saved(t, "in.csv", "skipped\nid\n7\n")))
	defer func() { _ = file.Close() }()
	must(file.Seek(int64(len("skipped\n")), io.SeekStart))
	query := db.ScanReader(file, tenon.ReadOptions{})
	for range 2 {
		same(t, "from its position", shown(must(query.Collect(ctx))), "id:text | 7")
	}
}

func saved(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOtherFilesAreNotReadAsCSV(t *testing.T) {
	count := func(name, content string, format tenon.Format) (tenon.Report, error) {
		return new(tenon.DB).Scan(saved(t, name, content), tenon.ReadOptions{Format: format}).Count(t.Context())
	}
	for extension, start := range map[string]string{
		"gz": "\x1f\x8b", "zst": "\x28\xb5\x2f\xfd", "sz": "\xff\x06\x00\x00sNaPpY", "lz4": "\x04\x22\x4d\x18", "xz": "\xfd7zXZ\x00", "bz2": "BZh91AY&SY",
	} {
		for size := range len(start) + 1 {
			failsWith(t, errorOf(count("cut.csv."+extension, start[:size], "")), "cut.csv."+extension)
		}
	}
	var archive bytes.Buffer
	if err := tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: "a.csv"}); err != nil {
		t.Fatal(err)
	}
	const page = "<!DOCTYPE html>\n<p>Sign in</p>\n"
	failsWith(t, errorOf(count("download", archive.String(), "")), "a tar archive")
	failsWith(t, errorOf(count("a.tgz", "a\n", "")), ".tgz files")
	failsWith(t, errorOf(count("a.csv.gz", page, "")), "HTML")
	failsWith(t, errorOf(count("a.csv.gz", "x\x8b\x08\x00", "")), "not the gzip")
	same(t, "asked for", must(count("a.csv", page, tenon.CSV)).Rows, int64(1))

	report := must(count("a.csv.gz", "a\n1\n", ""))
	same(t, "decompressed", report.Rows == 1 && strings.Contains(report.Notes[0], "read as it is"), true)
}
