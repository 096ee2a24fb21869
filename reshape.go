package tenon

import (
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// ExplodeOptions say how to make rows of a column's elements.
type ExplodeOptions struct {
	// Split is what divides the parts of a column of text.
	Split string
	// Outer keeps a row that has no elements, with a null. It is otherwise left out, with a note.
	Outer bool
	// Position, if set, names a column, just before the exploded one, that counts each row's elements from 0.
	Position string

	_ growing
}

// Explode repeats each row for each element of a list, entry of a map or part of text, which takes the column's place.
func (q Query) Explode(column string, options ExplodeOptions) Query {
	return Query{q.engine, &spec.Explode{Input: q.spec, Column: column, Split: options.Split, Outer: options.Outer, Position: options.Position}}
}

// PivotOptions describe a pivot.
type PivotOptions struct {
	// By names the key columns, by default all that are not otherwise used.
	By []string
	// Names is the column whose values name the new columns, and Values the one that fills them.
	Names, Values string
	// Agg, such as "sum(amount)", combines the rows of one cell, and then no Values is needed. Without it, a cell that has
	// several rows is an error.
	Agg Expr
}

// Pivot gives a row for each key and a column for each name, both in order of first appearance. A cell that no row has is
// null. More than 10,000 names are an error.
func (q Query) Pivot(options PivotOptions) Query {
	return Query{q.engine, &spec.Pivot{
		Input: q.spec, By: slices.Clone(options.By), Names: options.Names, Values: options.Values, Aggregate: options.Agg.spec(),
	}}
}

// UnpivotOptions describe an unpivot.
type UnpivotOptions struct {
	// By are the columns that each new row repeats, and Columns those that become rows. Each is by default the others.
	By, Columns []string
	// Names and Values name the two new columns, by default "name" and "value".
	Names, Values string
}

// Unpivot gives, for each row, a row for each of some columns: the column's name, and its cell, null or not, in a type that
// holds those of all.
func (q Query) Unpivot(options UnpivotOptions) Query {
	return Query{q.engine, &spec.Unpivot{
		Input: q.spec, By: slices.Clone(options.By), Columns: slices.Clone(options.Columns), Names: options.Names, Values: options.Values,
	}}
}

// TransposeOptions say how a transposed table's columns are named.
type TransposeOptions struct {
	// Header, if set, is a column of text whose cells name the new columns. One that is null, empty or repeated is an error.
	// The names are otherwise Column1, Column2 and so on.
	Header string
	// FirstColumn is by default Header, or Column1.
	FirstColumn string
	// SafeNames makes each character of a name that is not an ASCII letter or digit _, and puts an a before a name that then
	// does not begin with a letter.
	SafeNames bool

	_ growing
}

// Transpose gives a row for each column, which begins with that column's name, and a column for each row. The cells are
// float64 if every column is of numbers, and otherwise text.
func (q Query) Transpose(options TransposeOptions) Query {
	return Query{q.engine, &spec.Transpose{Input: q.spec, Header: options.Header, FirstColumn: options.FirstColumn, SafeNames: options.SafeNames}}
}
