// Package spec describes work and its outcome as plain data. The command line and the Go API both speak it.
package spec

import (
	"io"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Query is one verb with its inputs.
type Query interface{ isQuery() }

// Scan reads a file, or Reader if that is set, in which case Path only names it.
type Scan struct {
	Path    string
	Reader  io.Reader
	Options Read
	// More, unless it is nil, makes Path the first of a list, whose files are one table as those of a folder are.
	More []string
	// Share, if set, is the only part to read.
	Share *Share
}

// Values is a table in memory, which is never changed.
type Values struct {
	Schema column.Schema
	Rows   *column.Batch
	// Kept is nil unless the table has been prepared for joins.
	Kept *Kept
	// Varies says that Rows will be others in later runs of the same plan.
	Varies bool
}

// Batches returns the rows in batches of at most the given size, which share their values.
func (v *Values) Batches(size int) (batches []*column.Batch) {
	for from := 0; from < v.Rows.Len; from += size {
		batches = append(batches, v.Rows.Slice(from, min(from+size, v.Rows.Len)))
	}
	return batches
}

// Stream is tables of one schema, which only one run can read.
type Stream struct{ Tables Tables }

// Tables come from a program, one after another. Its methods are safe for concurrent use.
type Tables interface {
	// Schema returns the first table's columns, and keeps its rows for Take.
	Schema() (column.Schema, error)
	// Take hands over all the tables, and fails if it already has. next returns nil after the last, and stop must be
	// called once. Those two are for one goroutine at a time.
	Take() (next func() (*Values, error), stop func(), err error)
}

// Concat is the rows of each input in turn, with columns matched by name.
type Concat struct{ Inputs []Query }

// Head is the first rows of its input.
type Head struct {
	Input Query
	Rows  int64
}

// Describe is a row for each column of its input: its name, the type that a typed format would give it, and why.
type Describe struct{ Input Query }

// Expression is SQL text, and a value for each of its question marks.
type Expression struct {
	Text       string
	Parameters []Parameter
	// These are those of the run's Settings, which the binder sets.
	Now       int64
	Functions map[string]*Function
}

// Parameter is the text of a value, and the name of a column type or "interval". With no type, it is null.
type Parameter struct {
	Type, Text string
	// WallClock, if set, is what an instant means beside dates, and times that have no zone.
	WallClock string
}

// Function is a program's own.
type Function struct {
	// Parses says of each argument whether text is read for its value. If it is Variadic, the last stands for any number.
	Parses   []bool
	Variadic bool
	Gives    column.Type
	Start    func() Caller
}

// Caller appends a function's result for one row, for one goroutine. A failure comes with the argument that is at fault, or -1.
type Caller func(out *column.Appender, args []*column.Vector, row int) (arg int, err error)

// Filter is the rows of its input for which a condition is true.
type Filter struct {
	Input Query
	Where Expression
}

// Select is a list of columns made from its input's, or all of them, less some.
type Select struct {
	Input   Query
	Columns Expression
	Drop    []string
}

// Sort is its input's rows in order. Rows that tie stay in the order in which they came.
type Sort struct {
	Input Query
	Keys  []SortKey
}

// SortKey is a column to sort by.
type SortKey struct {
	Column                 string
	Descending, NullsFirst bool
}

// Job is a query and where its results go. With no Output, the rows are only counted.
type Job struct {
	Query          Query
	Output, Report *Output
	// Trace, if set, gets the rows too.
	Trace    *Output
	Manifest *Manifest
	// OutlastPipes goes on when an output's reader has gone, if there are other outputs to finish or checks to make.
	OutlastPipes bool
}

func (*Filter) isQuery()   {}
func (*Select) isQuery()   {}
func (*Sort) isQuery()     {}
func (*Cross) isQuery()    {}
func (*Describe) isQuery() {}
func (*Scan) isQuery()     {}
func (*Stream) isQuery()   {}
func (*Values) isQuery()   {}
func (*Concat) isQuery()   {}
func (*Head) isQuery()     {}
func (*Join) isQuery()     {}

// Settings bound a run. Zero values choose the defaults.
type Settings struct {
	Threads     int
	MemoryLimit int64
	TempDir     string
	Device      Device
	// Unordered lets the last join or group of a query give its rows in any order.
	Unordered bool
	S3        S3
	// Progress, if not nil, is called a few times a second while a run lasts, on a goroutine of the run's.
	Progress func(Progress)
	// Functions are a program's own, by their names in lower case.
	Functions map[string]*Function `json:"-"`
	// Fault, if not nil, is what is wrong with these settings. Every run fails with it.
	Fault error `json:"-"`
	// Terms spells the options that reports and plans mention.
	Terms diag.Terms

	// Now is when the run began, in microseconds since 1970. The engine sets it, unless the run is a task of another.
	Now int64
	// Scale is how many times larger than on the CPU the engine has made batches and morsels.
	Scale int

	// Tests set these to reach, with a few rows, the paths that large inputs take. None changes a result.
	// A merge join's ranges also set NoDictionaries.
	BatchRows      int
	MorselBytes    int
	RowGroupRows   int
	CollideHashes  bool
	NoDictionaries bool
	PreferReorder  bool
	NoOptimizer    bool
	ForceSpills    bool
	DeviceMemory   int64
}
