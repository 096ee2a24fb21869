package logical

import (
	"github.com/tenon/tenon/internal/kernel/diff"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the nodes that say what rows hold, and how two versions of them differ.

// Changes is what differs in the full join of an old table with a new. It counts every row, so no rule passes it.
type Changes struct {
	Unary
	// Output has a column for each of Shown, then the row's fate and, unless it gives WholeRows, a cell's column and its two texts.
	Output Columns
	// Shown has the IDs of each in the old rows and in the new, or None.
	Shown     [][2]int
	Compared  []ComparedColumn
	Indicator Column
	WholeRows bool
	// Report has all that is known before a row is read.
	Report spec.DiffReport
}

// ComparedColumn is the IDs of a column in the old rows and in the new, and how their cells compare.
type ComparedColumn struct {
	From [2]int
	Rule *diff.Rule
}

// Columns implements Node.
func (c *Changes) Columns() Columns { return c.Output }

// Name implements Node.
func (c *Changes) Name() string { return "the changes" }

// Profile is, for each distinct key and each other column of its input, the key and that column's figures.
type Profile struct {
	Unary
	Keys, Output Columns
}

// Columns implements Node.
func (p *Profile) Columns() Columns { return p.Output }

// Name implements Node.
func (p *Profile) Name() string { return "the description" }
