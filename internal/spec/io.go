package spec

import "io"

// Read says how to read an input. Zero values detect or choose the usual.
type Read struct {
	Format        string
	Delimiter     rune
	Quote         rune // NoQuote turns quoting off
	NoHeader      bool
	SkipLines     int
	NoPreamble    bool // the first line that is not empty is the header, whatever it looks like
	KeepEmptyRows bool
	Nulls         []string
	Types         []ColumnType
	Encoding      string
	DecimalComma  *bool // nil lets each column show its decimal mark
	DateFormat    string
	Sheet         string
	// Records is the path of keys, with dots between, to the rows of a JSON document.
	Records string
	// SourceColumn, if set, names a last column that tells which file or sheet each row came from.
	SourceColumn string
	BadRows      *Output
	Literal      *Literal
}

// NoQuote is the Quote of a file in which no character is one.
const NoQuote rune = -1

// ColumnType declares the type of a column.
type ColumnType struct {
	Column, Type string
	// Shared marks a declaration given to several inputs, of which only one need have the column.
	Shared bool
}

// Output is a file to write, or Writer if that is set, in which case Path only names it.
type Output struct {
	Path    string
	Writer  io.Writer
	Options Write
	// Parts, if set, makes Path a folder of files.
	Parts *Parts
	// Naming, if set, does so in a pipeline's way.
	Naming *Naming
	// Terminal says that Writer is one, and so takes only text.
	Terminal bool
	// Attempt, if set, makes Path a folder, of which this run writes one task's part.
	Attempt *Attempt
}

// Parts shares rows among files: by Spark's hash of some columns or, with none, in turn.
type Parts struct {
	Count int
	By    []string
}

// Write says how to write an output. Zero values follow the file's name or choose the usual.
type Write struct {
	Format      string
	Compression string
	Delimiter   rune
	NoHeader    bool
	Null        string
	NoOverwrite bool
	// Overwrite allows a folder that is not empty to be replaced.
	Overwrite bool
	// Append adds files to a folder, or rows to a database's table.
	Append bool
	// SafeNames makes names of only ASCII letters, digits and _.
	SafeNames     bool
	ByteOrderMark bool
	// PartitionBy makes the output a folder, with one within it for each value of these columns.
	PartitionBy    []string
	EscapeFormulas bool
	Quoting        Quoting
	// RowGroupRows is about how many rows a grouped format puts together.
	RowGroupRows int
	Metadata     map[string]string
}

// Quoting says which cells of delimited text are put in quotes.
type Quoting uint8

// The ways to quote.
const (
	QuoteAsNeeded    Quoting = iota // empty text, which would be taken for null, and text that holds a mark
	QuoteUnlessEmpty                // text that holds a mark
	QuoteNever                      // the cells are as they are to be written
	QuoteAll                        // every cell but null
	QuoteText                       // every cell but null and numbers
)

// S3 says how to reach buckets, for reading and for writing.
type S3 struct{ Input, Output S3Access }

// S3Access replaces what the environment says, wherever it is not empty.
type S3Access struct {
	Endpoint, Region string
	// Role is the ARN of one to assume.
	Role string
}

// Quotings has the ways that users may ask for, by name.
var Quotings = map[string]Quoting{"": QuoteAsNeeded, "all": QuoteAll, "text": QuoteText}
