package logical

import (
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/tessellate/statement"
)

// This file has the nodes that give or choose rows.

// Scan is some columns of a table.
type Scan struct {
	Table  catalog.Table
	Output Columns
	// Positions has where each of Output is in the table, ascending.
	Positions []int
	// Origin, if not nil, is the node that had to be run to know the table's columns. No rule reaches it.
	Origin Node
}

// Columns implements Node.
func (s *Scan) Columns() Columns { return s.Output }

// Inputs implements Node.
func (s *Scan) Inputs() []*Node { return nil }

// Name implements Node.
func (s *Scan) Name() string { return s.Table.Name() }

// Filter is the rows for which every condition is true. A condition is tried only on rows that those before it may keep.
type Filter struct {
	Unary
	Conditions []*expr.Expr
	// Lenient marks a copy of conditions that a later filter applies again. It may keep any row, and keeps those that it cannot judge.
	Lenient bool
}

// Project is a column for each of some expressions. One that merely names a column of its input keeps its ID, the first time.
type Project struct {
	Unary
	Output Columns
	Values []*expr.Expr
	// Implicit says that it is a part of another verb, so a plan shows it only if it works something out.
	Implicit bool
}

// NewProject returns the projection of some expressions.
func NewProject(ids *IDs, input Node, columns []expr.Named) *Project {
	p, unpassed := &Project{Unary: Over(input), Implicit: true}, SetOf(input.Columns().IDs()...)
	for _, c := range columns {
		id, passes := c.Column()
		out := Column{id, column.Field{Name: c.Name, Type: c.Type}}
		if !passes || !unpassed[id] {
			out = ids.New(out.Field)
		}
		p.Output, p.Values, unpassed[out.ID] = append(p.Output, out), append(p.Values, c.Expr), false
	}
	return p
}

// Columns implements Node.
func (p *Project) Columns() Columns { return p.Output }

// Computed returns the expression of each column that does not simply pass through, by its ID.
func (p *Project) Computed() map[int]*expr.Expr {
	computed := map[int]*expr.Expr{}
	for i, c := range p.Output {
		if id, passes := p.Values[i].Column(); !passes || id != c.ID {
			computed[c.ID] = p.Values[i]
		}
	}
	return computed
}

// Number adds a column of ordinals, which ascend with the rows and may have gaps.
type Number struct {
	Unary
	Ordinal Column
}

// Columns implements Node.
func (n *Number) Columns() Columns { return append(slices.Clip(n.Input.Columns()), n.Ordinal) }

// Limit is the first rows after an offset. Their sum fits.
type Limit struct {
	Unary
	Rows, Offset int64
}

// SortKey is a column to order rows by.
type SortKey struct {
	Column
	key.Order
}

// Sort is the rows in order. Those that tie stay in the order in which they came.
type Sort struct {
	Unary
	Keys []SortKey
	// Top, unless it is 0, is how many of the first rows it gives.
	Top int64
	// NotTimes is as for an Aggregate.
	NotTimes bool
	// Restores says that it only brings rows back into the order that they had before a rule moved them.
	Restores bool
}

// Sample is rows drawn at random, in input order.
type Sample struct {
	Unary
	Rows    int64
	Seed    uint64
	Replace bool
}

// Union is the rows of each input in turn.
type Union struct {
	Sources []Node
	Output  Columns
	// Parts has, for each input, those of its columns that are in the output, by the output's IDs. Its rows are null in the others.
	Parts []map[int]UnionPart
	// MergeBy, if not nil, is an order that each input is in, and in which their rows are put together.
	MergeBy []SortKey
}

// UnionPart is a column of an input of a union, which converts it to the type of the output's.
type UnionPart struct {
	ID int
	// Amounts is the spelling of any text that a declared type made numbers of.
	Amounts *column.Spelling
}

// Columns implements Node.
func (u *Union) Columns() Columns { return u.Output }

// Inputs implements Node.
func (u *Union) Inputs() []*Node {
	inputs := make([]*Node, len(u.Sources))
	for i := range inputs {
		inputs[i] = &u.Sources[i]
	}
	return inputs
}

// Name implements Node.
func (u *Union) Name() string { return "the concatenated inputs" }

// Program applies a pipeline's declarations and statements, which know the input's columns by their positions.
type Program struct {
	Unary
	Title      string
	Statements *statement.Program
	Output     Columns
	// Errors, if not nil, takes the bad rows.
	Errors *spec.Output
	// Rereads says that an earlier program accounts for the same source's rows.
	Rereads bool
}

// Columns implements Node.
func (p *Program) Columns() Columns { return p.Output }

// Describe is a row for each column of its input: its name, the type that a typed format would give it, and why.
type Describe struct {
	Unary
	Output Columns
	// ReadsRows is false where the input's columns say it all.
	ReadsRows bool
}

// Columns implements Node.
func (d *Describe) Columns() Columns { return d.Output }

// Name implements Node.
func (d *Describe) Name() string { return "the schema" }
