package tenon

import (
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/table"
)

// Scan starts a query from a file, a folder, a glob, or an s3:// or https:// URL, which is opened each time the query runs.
func (db *DB) Scan(path string, options ReadOptions) Query {
	return db.start(&spec.Scan{Path: path, Options: options.spec()})
}

// ScanReader starts a query from a stream, which messages call "input". The first run that needs its rows uses it up.
// A run that stops early, or is cancelled, does not wait for a Read that is under way.
//
// A reader that is also an [io.ReaderAt] and has Size or Seek, such as a *bytes.Reader, an *io.SectionReader or a regular
// *os.File, is instead read as a file is: from its present position, only in the parts that are needed, by several
// goroutines at once, and in any number of runs. Its position does not move, and a run waits for its calls of ReadAt.
func (db *DB) ScanReader(reader io.Reader, options ReadOptions) Query {
	if reader == nil {
		return db.start(nil)
	}
	return db.start(&spec.Scan{Path: "input", Reader: storage.Share(reader), Options: options.spec()})
}

// From starts a query from a table.
func (db *DB) From(table *Table) Query {
	if len(table.data().Schema) == 0 {
		return db.start(nil)
	}
	return db.start(table.values)
}

// Prepare is [DB.From] for a table that will be the right side of many joins, as where a service enriches each request. The first
// join by some keys builds a hash table, and later ones, from any goroutine, use it. Up to eight are kept, for different keys or
// columns. Like the table, they lie outside the memory limit, and are freed when the query is garbage. Filter or compute
// before Prepare, since a step after it makes another table, which keeps nothing.
//
// A [Query.Collect] that only joins a small table to prepared ones also keeps its plan, so its report's Plan has no figures of the run.
func (db *DB) Prepare(table *Table) Query {
	if len(table.data().Schema) == 0 {
		return db.start(nil)
	}
	return db.start(&spec.Values{Schema: table.values.Schema, Rows: table.values.Rows, Kept: new(spec.Kept)})
}

// FromBatches starts a query from tables that all have the same columns, of which there must be at least one. A run holds
// only a few at a time, so a program can write a file of any size in chunks.
//
// Untyped text is read in the first table's spelling, and a later cell that this would misread is an error.
//
// They are ranged over once, on another goroutine. The first run that needs their rows uses them up, and a later one is an
// error. [Query.Schema] and [Query.Explain] take the first table and keep it for that run; if none follows, the loop ends
// when the query is garbage. An error that they yield ends the run, and is returned, and a panic becomes a [UsageError].
// A run that is cancelled waits for a table that is being made.
func (db *DB) FromBatches(tables iter.Seq2[*Table, error]) Query {
	if tables == nil {
		return db.start(nil)
	}
	return db.start(&spec.Stream{Tables: table.NewSource(func(yield func(*spec.Values, error) bool) {
		for t, err := range tables {
			if !yield(t.data(), err) {
				return
			}
		}
	})})
}

// NoQuote is the [ReadOptions.Quote] of a file in which no character is a quote.
const NoQuote rune = -1

// ReadOptions say how to read an input. All but Format, Types and Sheet apply only to delimited text.
type ReadOptions struct {
	// Format is by default told from the input's first bytes, then from its name, and is otherwise CSV.
	Format Format
	// Delimiter is by default detected among comma, tab, semicolon and bar.
	Delimiter rune
	// Quote is by default the double quote.
	Quote rune
	// NoHeader reads the first line as a row, and names the columns column1, column2 and so on.
	NoHeader bool
	// SkipLines is how many lines come before the header.
	SkipLines int
	// NoPreamble says that the first line is the header, though it looks like a title.
	NoPreamble bool
	// KeepEmptyRows reads blank lines, and rows of separators only, as rows of nulls. They are otherwise skipped, with a note.
	KeepEmptyRows bool
	// Null lists the cells that mean null, besides an empty one.
	Null []string
	// Types converts the named columns to types such as "int64" and "decimal(12,2)". A value that does not fit is an
	// error, but that a fraction becomes the nearest float.
	Types map[string]string
	// Encoding, such as "utf-16" or "windows-1252", is that of text without a byte-order mark. By default such text must be
	// UTF-8, and with "utf-8" any bytes pass.
	Encoding string
	// DecimalComma says that numbers are spelt like 1.299,99 or, if false, like 1,299.99. By default each column must show which.
	DecimalComma *bool
	// DateFormat, such as "DD/MM/YYYY", says how dates are spelt where a column does not show it.
	DateFormat string
	// BadRows, if set, names a file that takes the rows of the wrong width, which are otherwise an error.
	BadRows string
	// Sheet names the sheet of a workbook, by default the first.
	Sheet string
	// Records is the path of keys, such as data.items, at which JSON has its rows.
	Records string
	// SourceColumn, if set, names a last column that tells which file or sheet each row came from.
	SourceColumn string
}

func (o ReadOptions) spec() spec.Read {
	read := spec.Read{
		Format: string(o.Format), Delimiter: o.Delimiter, Quote: o.Quote, NoHeader: o.NoHeader, SkipLines: o.SkipLines, NoPreamble: o.NoPreamble,
		KeepEmptyRows: o.KeepEmptyRows, Nulls: slices.Clone(o.Null), Encoding: o.Encoding, DateFormat: o.DateFormat, Sheet: o.Sheet,
		DecimalComma: copyOf(o.DecimalComma), Records: o.Records, SourceColumn: o.SourceColumn, BadRows: Output{Path: o.BadRows}.spec(),
	}

	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		read.Types = append(read.Types, spec.ColumnType{Column: name, Type: o.Types[name]})
	}
	return read
}
