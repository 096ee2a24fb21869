package csv_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/csv"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// lister describes the rows of each morsel, with their lines.
type lister struct {
	morsels *[]*strings.Builder
	current *strings.Builder
}

func (l *lister) Begin() {
	l.current = new(strings.Builder)
	*l.morsels = append(*l.morsels, l.current)
}

func (l *lister) Push(_ context.Context, batch *column.Batch) error {
	for row := range batch.Len {
		for _, v := range batch.Columns {
			fmt.Fprintf(l.current, "%q %t, ", v.Bytes(row), v.IsNull(row))
		}
		fmt.Fprintln(l.current, batch.Origin.Locate(row).Line)
	}
	return nil
}
func (*lister) End(context.Context) error { return nil }
func (*lister) Close()                    {}

// list returns the rows and notes that a reader gives, or its error.
func list(ctx context.Context, reader io.Reader, threads, chunk int) string {
	env := format.Env{
		Pool: memory.NewPool(memory.NewBudget(64 << 20)), Store: &storage.Store{FS: storage.OS{}},
		Settings: spec.Settings{Threads: threads, BatchRows: 50, MorselBytes: chunk},
	}
	defer env.Pool.Close()
	in, _ := storage.Stream("in", reader)
	defer in.Close()
	table, err := csv.CSV().Open(ctx, env, in, spec.Read{Delimiter: ','})
	if err != nil {
		return err.Error()
	}
	source, _ := table.Scan(format.Request{Columns: table.Schema().Positions()})
	var morsels []*strings.Builder
	if err := format.Schedule(ctx, threads, source, func() format.Consumer { return &lister{morsels: &morsels} }); err != nil {
		problem, _, _ := strings.Cut(err.Error(), `: "`) // how much it quotes depends on the chunk
		return problem
	}
	var all strings.Builder
	for _, morsel := range morsels {
		all.WriteString(morsel.String())
	}
	return fmt.Sprint(all.String(), table.Notes())
}

func TestAFileGivesWhatAPipeDoes(t *testing.T) {
	t.Parallel()
	cells := []string{
		"", "1", "plain", `5"`, `a"b"`, `""`, `","`, `""""`, "\"\n\"", "\"1,2\n3,4\r\n5,\"", "\"\n\"\"x\"\",\"\"\n\"", strings.Repeat("long", 40),
		`"` + strings.Repeat("6,7\n", 60) + `"`,
	}
	rapid.Check(t, func(r *rapid.T) {
		width, end := rapid.IntRange(1, 3).Draw(r, "width"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(r, "end")
		content := "a,b,c"[:2*width-1] + end
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(cells), width, width), 20, 80).Draw(r, "rows") {
			content += strings.Join(row, ",") + end
		}
		for _, fault := range rapid.SliceOfN(rapid.SampledFrom([]string{`"`, ",", "\n", "\xff"}), 0, 2).Draw(r, "faults") {
			at := rapid.IntRange(6, len(content)).Draw(r, "at")
			content = content[:at] + fault + content[at:]
		}
		chunk := rapid.IntRange(1, 400).Draw(r, "chunk")
		want := list(t.Context(), strings.NewReader(content), 1, chunk)
		if got := list(t.Context(), storage.Share(strings.NewReader(content)), 4, chunk); got != want {
			r.Fatalf("of %q, a file gives\n%s\nand a pipe\n%s", content, got, want)
		}
	})
}

type countingReader struct {
	*strings.Reader
	bytes atomic.Int64
}

func (c *countingReader) ReadAt(dst []byte, offset int64) (int, error) {
	c.bytes.Add(int64(len(dst)))
	return c.Reader.ReadAt(dst, offset)
}

func TestGuessesAreRightAmongQuotedLineBreaks(t *testing.T) {
	t.Parallel()
	content := "a,b,c\r\n" + strings.Repeat("1,\"x,y\n\"\"z\"\", and\nmore\",5\"\r\n22,\"\",\"q\"\r\n", 30_000)
	file := &countingReader{Reader: strings.NewReader(content)}
	if rows := strings.Count(list(t.Context(), storage.Share(file), 4, 64<<10), "\n"); rows != 60_000 {
		t.Fatalf("got %d rows", rows)
	}
	// More than once shows that it was read in stretches. Each wrong guess would add a twentieth.
	if share := float64(file.bytes.Load()-16<<10) / float64(len(content)); share < 1.005 || share > 1.06 {
		t.Errorf("the file was read %.3f times", share)
	}
}
