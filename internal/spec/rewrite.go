package spec

import "github.com/tenon/tenon/internal/diag"

// This file has the work that only pipeline files ask for, in Tessellate's terms.

// Field refers to a column, or names a new one.
type Field struct {
	Name    string
	Ordinal *int   // in place of a name
	Type    string // with its parameters, as in "Long|-"; it may be empty
	At      diag.Place
}

// Operation is what a statement does.
type Operation uint8

// The operations.
const (
	// Insert appends Value, or null, as the result.
	Insert Operation = iota
	// Copy converts the argument to the result, which takes its place if Replaces and otherwise comes last.
	Copy
	// Drop removes the argument.
	Drop
	// Match keeps the rows in which every argument holds a match of the regular expression in Value.
	Match
	// Call appends a function's results, and removes its arguments if Replaces.
	Call
)

// Statement is one change to every row.
type Statement struct {
	Operation          Operation
	Arguments, Results []Field
	Replaces           bool
	Value              *string
	Function           string
	Parameters         map[string]string
	At                 diag.Place
}

// Rewrite is its input's rows, read as a source declares them if Source is set, and then changed by each statement in turn.
type Rewrite struct {
	Input      Query
	Source     *Records
	Statements []Statement
}

// Present is its input's rows as a sink holds them. If that has partitions, a last column has the path of each row's folder.
type Present struct {
	Input Query
	Sink  Records
}

// Shape is how a file holds a row.
type Shape uint8

// The shapes.
const (
	Cells   Shape = iota // delimited text
	Line                 // one cell that is a whole line
	Groups               // a line in which a regular expression finds the cells
	JSON                 // one cell that is a line of JSON
	Columns              // typed values
)

// Records describes the rows of a source or a sink.
type Records struct {
	Shape            Shape
	Fields           []Field
	Pattern          string // of Groups
	Delimiter, Quote rune   // of a sink's Cells
	// Lenient pads or cuts a source's row of the wrong width, and Ragged says that no width is wrong.
	Lenient, Ragged bool

	Partitions []Partition
	// Unnamed leaves "name=" out of a partition's folder.
	Unnamed bool
	// Roots are the paths below which a source's partitions lie.
	Roots []string

	// Errors, if set, takes the rows that cannot be read or written, which otherwise fail the run.
	Errors *Output
	At     diag.Place
}

// Partition is one level of folders: for a source, from a folder's key to a column, and for a sink, the other way.
type Partition struct{ From, To Field }

// Lookup joins a table, which is held, to the main rows, whose order the result keeps. Null keys match each other.
// Its columns are the table's keys if KeepsKeys, the table's Fields, and all the main ones.
type Lookup struct {
	Main, Table         Query
	TableKeys, MainKeys []Field
	Kind                JoinKind // where Left is the table
	Fields              []Field
	KeepsKeys           bool
}

// Literal reads a file with nothing detected, skipped or respelt, and takes no columns from the names of folders.
// Delimited text then has the columns CellCount, FileWidth and RawRow before its cells, and its rows are padded or cut to one width.
type Literal struct {
	// Width is the number of cells. If it is 0, it is that of the header or, without one, of the widest row.
	Width int
	// Brotli says what neither a file's start nor its name may.
	Brotli bool
}

// The first columns of delimited text that is read literally.
const (
	CellCount = iota // how many cells the row had
	FileWidth        // to how many it was padded or cut, which may differ among the files of a folder
	RawRow           // its text
	FirstCell
)

// Naming makes an output's path a folder, to which files are added beside any that it has.
type Naming struct {
	// A file's name is Prefix, a hash of the columns if HashesColumns, Suffix, a number, and Extension.
	Prefix, Suffix, Extension string
	HashesColumns             bool
	// Partitioned says that the last column is the path of each row's folder.
	Partitioned bool
	// TakesFreeNumber numbers a file so as to be new. Otherwise only partitions' files are numbered, and one that exists is an error.
	TakesFreeNumber bool
}

// Manifest is a file that lists those of a job's output.
type Manifest struct {
	// Template is its path, in which {lot} and {state} are filled in.
	Template, Lot string
}

func (*Rewrite) isQuery() {}
func (*Present) isQuery() {}
func (*Lookup) isQuery()  {}
