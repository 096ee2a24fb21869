// Package catalog says what a table is, and how a name finds one of its columns. It has the tables that a program gives.
package catalog

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
)

// Relation is columns under a name, by which messages tell them apart.
type Relation interface {
	Name() string
	Schema() column.Schema
}

// Table is a leaf of a plan.
type Table interface {
	exec.Operator
	// Properties may change in a run: a pipe that has been copied can be read again.
	Properties() Properties
	// Statistics describes a column for the optimizer. It depends on the data alone, has no effect on the run, and is for one
	// goroutine at a time.
	Statistics(position int) ColumnStatistics
}

// Properties is what is known of a table's rows before any is read.
type Properties struct {
	Rows, RowBytes float64
	Exact          bool // Rows is no estimate
	Unsized        bool // nothing tells how many rows there are, as of a pipe
	Order          []key.SortKey
	// Span is the range of the first column of Order, as far as that is known.
	Span format.Bound
	// Rereadable says that the table gives the same morsels again, for less than it would cost to keep them.
	Rereadable bool
}
