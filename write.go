package tenon

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// WriteOptions say how to write an output.
type WriteOptions struct {
	// Format is by default told from the file's name, and is otherwise CSV.
	Format Format
	// Compression is by default told from the file's name, and is otherwise the format's usual one.
	Compression Compression
	// Delimiter is by default the format's.
	Delimiter rune
	// NoHeader leaves out the header of delimited text.
	NoHeader bool
	// Null is what delimited text has for null, by default nothing.
	Null string
	// NoOverwrite makes it an error for the output to exist. By default a file is replaced, and a folder is not.
	NoOverwrite bool
	// Overwrite allows a database's table to be replaced, or an output folder that is not empty, unless it holds an input. It does nothing for a file.
	Overwrite bool
	// Append adds rows to a database's table, or files to the folder of PartitionBy.
	Append bool
	// SafeNames writes names of only ASCII letters, digits and _, that begin with a letter.
	SafeNames bool
	// Quote says which cells of delimited text are put in quotes. By default only those that need it are.
	Quote Quoting
	// BOM begins delimited text with a byte-order mark.
	BOM bool
	// PartitionBy makes the output a folder, with a COLUMN=VALUE folder in it for each value of these columns.
	PartitionBy []string
	// EscapeFormulas puts ' before a cell of delimited text that a spreadsheet would take for a formula.
	EscapeFormulas bool
	// RowGroupRows is about how many rows go in each row group, stripe or block.
	RowGroupRows int
	// Metadata is stored in a file of Parquet, Arrow, Avro or ORC.
	Metadata map[string]string
}

// Quoting says which cells are put in quotes. Null never is.
type Quoting string

// The ways to quote.
const (
	QuoteAll Quoting = "all"
	// QuoteText leaves numbers bare.
	QuoteText Quoting = "text"
)

func (o WriteOptions) spec() spec.Write {
	return spec.Write{
		Format: string(o.Format), Compression: string(o.Compression), Delimiter: o.Delimiter, NoHeader: o.NoHeader,
		Null: o.Null, NoOverwrite: o.NoOverwrite, Overwrite: o.Overwrite, PartitionBy: slices.Clone(o.PartitionBy),
		EscapeFormulas: o.EscapeFormulas, RowGroupRows: o.RowGroupRows, Metadata: maps.Clone(o.Metadata),
		Append: o.Append, SafeNames: o.SafeNames, Quoting: spec.Quotings[string(o.Quote)], ByteOrderMark: o.BOM,
	}
}

// Output is a file that is written beside a query's result, and appears only if the whole query succeeds.
// With no Path, there is none.
type Output struct {
	Path    string
	Options WriteOptions
}

func (o Output) spec() *spec.Output {
	if o.Path == "" {
		return nil
	}
	return &spec.Output{Path: o.Path, Options: o.Options.spec()}
}

// Write runs the query into a file, which it replaces only on success. It makes missing folders. path may name an input.
func (q Query) Write(ctx context.Context, path string, options WriteOptions) (Report, error) {
	return q.run(ctx, &spec.Output{Path: path, Options: options.spec()})
}

// Encode runs the query into a stream. If it fails, some rows may have been written.
// It never returns while a Write is under way, and makes none afterwards. So cancelling waits for a writer that is
// blocked, and a connection needs a deadline of its own. An [io.PipeWriter] can have none, and is closed with the context's error.
func (q Query) Encode(ctx context.Context, writer io.Writer, options WriteOptions) (Report, error) {
	if writer == nil {
		return Report{}, &Error{Kind: UsageError, Problem: "the writer is nil"}
	}
	lent := &lentWriter{writer: writer}
	defer lent.takeBack(ctx)
	return q.run(ctx, &spec.Output{Path: "output", Writer: lent, Options: options.spec()})
}

// lentWriter is a caller's writer, for a run that does not wait for its writes once it is cancelled.
type lentWriter struct {
	mutex  sync.Mutex
	writer io.Writer // nil once it is taken back
}

func (w *lentWriter) Write(data []byte) (_ int, err error) {
	defer diag.Blame(&err, "writer")
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.writer == nil {
		return 0, io.ErrClosedPipe
	}
	return w.writer.Write(data)
}

func (w *lentWriter) takeBack(ctx context.Context) {
	if !w.mutex.TryLock() {
		if pipe, ok := w.writer.(*io.PipeWriter); ok {
			_ = pipe.CloseWithError(ctx.Err()) // which never fails
		}
		w.mutex.Lock()
	}
	defer w.mutex.Unlock()
	w.writer = nil
}

// PartOptions say how to share rows among files.
type PartOptions struct {
	// Parts is the number of files, from 1 to 100,000.
	Parts int
	// By, if set, sends a row to the file that Spark's hash of these columns chooses. Rows are otherwise dealt out in turn.
	By []string
}

// WriteParts runs the query into a folder of files named part-00000.csv and so on, which appears only on success.
// Within a file, rows keep their order.
func (q Query) WriteParts(ctx context.Context, folder string, parts PartOptions, options WriteOptions) (Report, error) {
	return q.run(ctx, &spec.Output{Path: folder, Options: options.spec(), Parts: &spec.Parts{Count: parts.Parts, By: slices.Clone(parts.By)}})
}
