package logical

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
)

// None stands in place of the ID or the position of a column that is not there.
const None = -1

// Column is a column of a node's rows.
type Column struct {
	ID int
	column.Field
}

// Reference returns the expression that is the column.
func (c Column) Reference() *expr.Expr { return expr.Reference(c.ID, c.Field) }

// Columns are those of a node, in order. No two have one ID.
type Columns []Column

// Schema returns their names and types.
func (cs Columns) Schema() column.Schema {
	schema := make(column.Schema, len(cs))
	for i, c := range cs {
		schema[i] = c.Field
	}
	return schema
}

// IDs returns their IDs.
func (cs Columns) IDs() []int {
	ids := make([]int, len(cs))
	for i, c := range cs {
		ids[i] = c.ID
	}
	return ids
}

// Select returns those at some positions.
func (cs Columns) Select(positions []int) Columns {
	selected := make(Columns, len(positions))
	for i, position := range positions {
		selected[i] = cs[position]
	}
	return selected
}

// Positions returns the function that finds a column by its ID, or else gives None.
func (cs Columns) Positions() func(id int) int {
	after := make(map[int]int, len(cs))
	for i, c := range cs {
		after[c.ID] = i + 1
	}
	return func(id int) int { return after[id] - 1 }
}

// References returns an expression for each.
func (cs Columns) References() []expr.Named {
	named := make([]expr.Named, len(cs))
	for i, c := range cs {
		named[i] = expr.Named{Name: c.Name, Expr: c.Reference()}
	}
	return named
}

// Set is some columns, by their IDs.
type Set map[int]bool

// SetOf returns the set of some IDs.
func SetOf(ids ...int) Set { return Set{}.Add(ids...) }

// Add adds IDs, and returns s.
func (s Set) Add(ids ...int) Set {
	for _, id := range ids {
		s[id] = true
	}
	return s
}

// AddRead adds the columns that expressions read, and returns s.
func (s Set) AddRead(list ...*expr.Expr) Set {
	for _, e := range list {
		s.Add(e.Columns()...)
	}
	return s
}

// Has reports whether a column is in the set.
func (s Set) Has(id int) bool { return s[id] }

// Covers reports whether e reads some columns, and only those of the set.
func (s Set) Covers(e *expr.Expr) bool {
	return len(e.Columns()) > 0 && !slices.ContainsFunc(e.Columns(), func(id int) bool { return !s[id] })
}

// IDs gives out the IDs of one query's columns, in ascending order.
type IDs struct{ next, joins int }

// NextJoin returns the number of a new join.
func (g *IDs) NextJoin() int {
	g.joins++
	return g.joins - 1
}

// New returns a column with an ID of its own.
func (g *IDs) New(field column.Field) Column {
	g.next++
	return Column{g.next - 1, field}
}

// NewColumns returns a new column for each field.
func (g *IDs) NewColumns(schema column.Schema) Columns {
	columns := make(Columns, len(schema))
	for i, field := range schema {
		columns[i] = g.New(field)
	}
	return columns
}

// Next returns an ID that is greater than that of every column so far, and than that of no later one.
func (g *IDs) Next() int { return g.next }

// Ordinal returns a new column for a Number.
func (g *IDs) Ordinal() Column {
	return g.New(column.Field{Name: "ordinal", Type: column.Of(column.Int64)})
}
