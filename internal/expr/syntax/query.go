package syntax

import "github.com/tenon/tenon/internal/spec"

// This file has the tree of a whole statement.

// Statement is a query, and what it needs from outside.
type Statement struct {
	Query Query
	// Sources are the tables and files that it names, in the order of the text.
	Sources []*Source
	// Parameters are by the numbers in its ParameterNodes. A question mark is named by its place among those, from 1.
	Parameters []Name
}

// Name is a name, and where it stands.
type Name struct {
	Text string
	Span
}

// Query is something that gives rows.
//
//sumtype:decl
type Query interface{ isQuery() }

// With is a query that can name some others.
type With struct {
	Tables []*CommonTable
	Body   Query
}

// CommonTable is one of the queries of a With.
type CommonTable struct {
	Name    Name
	Columns []Name
	Query   Query
	// Recursive says that its query names it.
	Recursive bool
}

// Select is one block. The parser puts any other query that is sorted or limited into the From of one.
type Select struct {
	Distinct   bool
	DistinctOn []*Node
	Items      []Item
	From       Table // nil for a single row
	Where      *Node
	Group      *Grouping
	Having     *Node
	Qualify    *Node
	Order      []OrderKey

	Limit, Offset *Node
	Span
}

// Grouping is a group by.
type Grouping struct {
	// All stands for each item that has no aggregate.
	All  bool
	Keys []*Node
	// Sets has the positions in Keys of each grouping set. A plain list is one set.
	Sets [][]int
}

// OrderKey is a value to sort by. A nil one stands for each column of the result.
type OrderKey struct {
	Value                  *Node
	Descending, NullsFirst bool
}

// SetOperation is a union, an intersect or an except.
type SetOperation struct {
	Operator    string
	All, ByName bool
	Sides       [2]Query
	Span
}

// Values is rows that are written out. All are of one length.
type Values struct {
	Rows [][]*Node
	Span
}

func (*With) isQuery()         {}
func (*Select) isQuery()       {}
func (*SetOperation) isQuery() {}
func (*Values) isQuery()       {}

// Window is what follows "over".
type Window struct {
	Partition []*Node
	Order     []OrderKey
	Frame     *Frame
	Span
}

// Frame is the rows around each row that a window's function takes.
type Frame struct {
	Range bool
	Edges [2]Edge
}

// Edge is an end of a frame. With no Distance it is the current row, unless it is Unbounded.
type Edge struct {
	Distance             *Node
	Unbounded, Following bool
}

// Table is an item of a from.
//
//sumtype:decl
type Table interface{ isTable() }

// Source is a table that the caller gives by Name, or else a file.
type Source struct {
	Name, Path string
	Options    []Option
	// Visible are the common tables that a name could have meant.
	Visible []string
	Span
}

// Option is a way to read a file, with its value or the items of that.
type Option struct {
	Name   Name
	Values []string
}

// Common is a use of a CommonTable.
type Common struct {
	*CommonTable
	Span
}

// Derived is a query in brackets.
type Derived struct{ Query Query }

// Unnest is a row for each element of a list.
type Unnest struct {
	List       *Node
	Ordinality bool
}

// Aliased gives a table a name, and perhaps its first columns too.
type Aliased struct {
	Table   Table
	Name    Name
	Columns []Name
}

// Join is two tables. A comma is one of spec.CrossKind.
type Join struct {
	Kind          spec.JoinKind
	Natural, AsOf bool
	Sides         [2]Table
	On            *Node
	Using         []Name
	Span
}

func (*Source) isTable()  {}
func (*Common) isTable()  {}
func (*Derived) isTable() {}
func (*Unnest) isTable()  {}
func (*Aliased) isTable() {}
func (*Join) isTable()    {}
