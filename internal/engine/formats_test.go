package engine_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

func TestArrowKeepsValues(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tab, types := drawTypedTable(t)
		options := spec.Write{Format: "arrow", Compression: rapid.SampledFrom([]string{"", "lz4", "zstd"}).Draw(t, "compression")}
		content := encode(t, drawSettings(t), typed(tab.csv(), types...), options)
		equal(t, "rows", encode(t, drawSettings(t), scan(content, spec.Read{}), spec.Write{}), tab.csv())
	})
}

func TestASecondArrowStreamIsNotLost(t *testing.T) {
	t.Parallel()
	content := encode(t, spec.Settings{}, typed("a\n1\n"), spec.Write{Format: "arrow"})
	_, _, err := tryEncode(spec.Settings{}, scan(content+content, spec.Read{}), spec.Write{})
	equal(t, "says why", strings.Contains(failure(t, err, diag.DataError).Problem.String(), "another Arrow stream"), true)
}

func TestCompressedTextIsWholeOrRefused(t *testing.T) {
	t.Parallel()
	for _, compression := range []string{"gzip", "zstd", "snappy", "lz4"} {
		text := "a,b\n" + strings.Repeat("1,a cell that repeats\n", 200_000) // several blocks
		content := encode(t, spec.Settings{Threads: 3}, scan(text, spec.Read{}), spec.Write{Compression: compression})
		equal(t, compression+" is smaller", len(content) < len(text)/4, true)
		equal(t, compression+" is the same", encode(t, spec.Settings{}, scan(content, spec.Read{}), spec.Write{}) == text, true)
		for _, cut := range []int{11, len(content) / 2, len(content) - 1} {
			_, _, err := tryEncode(spec.Settings{}, scan(content[:cut], spec.Read{}), spec.Write{})
			equal(t, compression+" names the file", failure(t, err, diag.DataError).Place.Path, "in")
		}
	}
}

func TestASheetKeepsItsCells(t *testing.T) {
	t.Parallel()
	const text = "id,big,price,day,at,ok,note\n" +
		"007,9007199254740993,19.9,1899-01-01,2024-02-29T15:04:05,true,=1+1\n" +
		"8,1,0.1,2024-02-29,2024-02-29T00:00:00.000001,false,\" _x0041_ <&> _x0041\x01\r\n\"\n" +
		"9,,,,,,\"\"\n"
	want := encode(t, spec.Settings{}, viaParquet(t, spec.Settings{}, scan(text, spec.Read{})), spec.Write{})
	book := encode(t, spec.Settings{}, scan(text, spec.Read{}), spec.Write{Format: "xlsx"})
	equal(t, "rows", encode(t, spec.Settings{}, viaParquet(t, spec.Settings{}, scan(book, spec.Read{})), spec.Write{}), want)
}

func TestASheetGetsAsTextWhatItWouldChange(t *testing.T) {
	t.Parallel()
	book := encode(t, spec.Settings{}, typed("x\n5e-324\n", "float64"), spec.Write{Format: "xlsx"})
	archive, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	equal(t, "error", err, nil)
	sheet, err := fs.ReadFile(archive, "xl/worksheets/sheet1.xml")
	equal(t, "error", err, nil)
	equal(t, string(sheet), strings.Contains(string(sheet), ">5e-324</t>"), true)
}

func TestANameIsNotTakenForAByteOrderMark(t *testing.T) {
	t.Parallel()
	const text = "\"\ufeffa\",b\n1,2\n"
	equal(t, "rows", encode(t, spec.Settings{}, scan(text, spec.Read{}), spec.Write{}), text)
}

func TestAFailureThatWrapsTheEndIsNoEnd(t *testing.T) {
	t.Parallel()
	cause := fmt.Errorf("the connection broke: %w", io.EOF)
	for _, compression := range []string{"", "gzip"} {
		content := encode(t, spec.Settings{}, typed("a\n1\n"), spec.Write{Compression: compression})
		_, _, err := tryEncode(spec.Settings{}, &spec.Scan{Reader: io.MultiReader(strings.NewReader(content), iotest.ErrReader(cause))}, spec.Write{})
		equal(t, "cause", errors.Is(failure(t, err, diag.IOError), cause), true)
	}
}

func TestSparksOldCalendarIsRebased(t *testing.T) {
	t.Parallel()
	const version, zone, instant = "org.apache.spark.version", "org.apache.spark.timeZone", "timestamp(us,utc)"
	two := map[string]string{version: "2.4.8"}
	in := func(name string) map[string]string {
		return map[string]string{version: "3.5.0", "org.apache.spark.legacyDateTime": "", zone: name}
	}
	for _, c := range []struct {
		kind, stored string
		metadata     map[string]string
		want         string
	}{
		{"date", "1000-01-06", two, "1000-01-01"}, {"date", "1582-10-14", in("UTC"), "1582-10-04"}, {"date", "1582-10-15", two, "1582-10-15"},
		{"date", "1000-01-06", map[string]string{version: "3.0.0"}, "1000-01-06"}, {"date", "1000-01-06", map[string]string{version: "10.0.0"}, "1000-01-06"},
		{"date", "1000-01-06", nil, "1000-01-06"}, {"date", "1500-03-10", two, "!29 February 1500"},
		{"list(date)", `"[""1000-01-06"",null]"`, two, `"[""1000-01-01"",null]"`},
		{instant, "1000-01-06T00:00:01Z", in("UTC"), "1000-01-01T00:00:01Z"}, {"timestamp(ms,utc)", "1000-01-06T00:00:01Z", in("+01:00"), "1000-01-01T00:00:01Z"},
		{instant, "1800-01-01T08:00:00Z", in("PST"), "1800-01-01T07:52:58Z"}, {instant, "1900-01-01T00:00:00Z", two, "1900-01-01T00:00:00Z"},
		{instant, "1800-01-01T08:00:00Z", two, `!column "a"…old calendar…zone`}, {instant, "1800-01-01T08:00:00Z", in("Mars"), `!"Mars"`},
		{"timestamp(us)", "1000-01-06T00:00:01", in("UTC"), "1000-01-06T00:00:01"},
	} {
		if c.want[0] != '!' {
			c.want = "a,b\n" + c.want + ",1\n,2\n"
		}
		for _, format := range []string{"parquet", "avro"} {
			content := encode(t, spec.Settings{}, typed("a,b\n"+c.stored+",1\n,2\n", c.kind), spec.Write{Format: format, Metadata: c.metadata})
			expect(t, fmt.Sprint(format, c), outcome(spec.Settings{}, scan(content, spec.Read{})), c.want)
		}
	}
}

func TestASheetRefusesTooManyRows(t *testing.T) {
	t.Parallel()
	_, _, err := tryEncode(spec.Settings{}, typed("a\n"+strings.Repeat("true\n", 1<<20), "bool"), spec.Write{Format: "xlsx"})
	equal(t, "says why", strings.Contains(failure(t, err, diag.DataError).Problem.String(), "1,048,576 rows"), true)
}

// foreignArrow returns a stream and a file in the layouts that Tenon reads but does not write.
func foreignArrow(f *testing.F) (stream, file string) {
	small := arrow.PrimitiveTypes.Int8
	var fields []arrow.Field
	for i, kind := range []arrow.DataType{
		&arrow.DictionaryType{IndexType: small, ValueType: arrow.BinaryTypes.String}, arrow.BinaryTypes.StringView,
		arrow.ListViewOf(small), arrow.FixedSizeListOf(2, arrow.FixedWidthTypes.Boolean), arrow.FixedWidthTypes.Time32s, arrow.Null,
	} {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: kind, Nullable: true})
	}
	const rows = `[{"a":"x","b":"text that is not inline","c":[1,2],"d":[true,null],"e":"01:02:03"},{}]`
	schema := arrow.NewSchema(fields, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	if err != nil {
		f.Fatal(err)
	}
	var streamed, filed strings.Builder
	toStream := ipc.NewWriter(&streamed, ipc.WithSchema(schema))
	toFile, err := ipc.NewFileWriter(&filed, ipc.WithSchema(schema))
	if err = errors.Join(err, toStream.Write(record), toStream.Close(), toFile.Write(record), toFile.Close()); err != nil {
		f.Fatal(err)
	}
	return streamed.String(), filed.String()
}

// FuzzArrow allows any answer but a panic, which the engine reports as an internal error.
func FuzzArrow(f *testing.F) {
	rows := func() spec.Query {
		in := typed("a,b,c,d\n1,some text that is long,2024-02-29,1.50\n,x,,\n", "int16", "", "date", "decimal(9,2)")
		return &spec.Group{Input: in, By: []string{"a", "b", "c", "d"}, Aggregates: spec.Expression{Text: "histogram(b) as h"}}
	}
	for _, compression := range []string{"", "lz4", "zstd"} {
		content := encode(f, spec.Settings{}, rows(), spec.Write{Format: "arrow", Compression: compression})
		f.Add(content)
		f.Add(content[:len(content)/2])
	}
	stream, file := foreignArrow(f)
	f.Add(stream)
	f.Add(file)
	f.Fuzz(func(t *testing.T, content string) {
		_, _, err := tryEncode(spec.Settings{MemoryLimit: 64 << 20, Threads: 1}, scan(content, spec.Read{Format: "arrow"}), spec.Write{})
		if e, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || e.Kind != diag.DataError && e.Kind != diag.MemoryError) {
			t.Fatal(err)
		}
	})
}
