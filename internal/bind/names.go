package bind

import (
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
)

// relation is a node's rows as a verb sees them.
type relation struct {
	logical.Node
	columns logical.Columns
	schema  column.Schema
	names   *catalog.Names
	// end is greater than the ID of each of its columns, and than that of no column that is bound later.
	end int
}

func (b *Binder) relation(node logical.Node) relation {
	return relation{Node: node, end: b.IDs.Next()}.with(node.Columns())
}

// with returns rows of the same name that have other columns.
func (r relation) with(columns logical.Columns) relation {
	r.columns, r.schema = columns, columns.Schema()
	r.names = catalog.NamesOf(r.schema)
	return r
}

// Schema implements catalog.Relation.
func (r relation) Schema() column.Schema { return r.schema }

// Names implements catalog.Indexed.
func (r relation) Names() *catalog.Names { return r.names }

// without returns the columns that are not listed.
func (r relation) without(listed logical.Columns) logical.Columns {
	set := logical.SetOf(listed.IDs()...)
	return slices.DeleteFunc(slices.Clone(r.columns), func(c logical.Column) bool { return set[c.ID] })
}

func (b *Binder) resolver() catalog.Resolver {
	if b.Catalog == nil { // the tables are in memory
		return catalog.Resolver{}
	}
	return b.Catalog.Resolver
}

// column returns the one column that a name means.
func (b *Binder) column(input relation, name string) (logical.Column, error) {
	position, err := b.resolver().Resolve(input, name)
	if err != nil {
		return logical.Column{}, err
	}
	return input.columns[position], nil
}

// columns resolves a list in which no column may be twice.
func (b *Binder) columns(input relation, names []string) (logical.Columns, error) {
	positions, err := b.resolver().ResolveAll(input, names)
	return input.columns.Select(positions), err
}

// keys is columns for those by which rows are to be matched.
func (b *Binder) keys(input relation, names []string) (logical.Columns, error) {
	keys, err := b.columns(input, names)
	if err != nil {
		return nil, err
	}
	return keys, b.checkKeys(keys.IDs()...)
}

// KeyResolver returns the function that finds the positions of some keys among a node's columns.
func (b *Binder) KeyResolver(node logical.Node) func(names []string) ([]int, error) {
	return func(names []string) (positions []int, err error) {
		keys, err := b.keys(b.relation(node), names)
		positionOf := node.Columns().Positions()
		for _, k := range keys {
			positions = append(positions, positionOf(k.ID))
		}
		return positions, err
	}
}

// scope finds an expression's names among the columns of input.
func (b *Binder) scope(input relation) expr.Scope {
	return func(qualifier, name string) (int, column.Field, error) {
		if qualifier != "" {
			name = qualifier + "." + name
		}
		c, err := b.column(input, name)
		return c.ID, c.Field, err
	}
}

// checkNewNames refuses a column, from the given one on, that has the name of an earlier.
func checkNewNames(node logical.Node, firstNew int, hint diag.Text) error {
	seen := map[string]bool{}
	for i, c := range node.Columns() {
		if i >= firstNew && seen[c.Name] {
			return usagef("two columns would be named %q", c.Name).Hintf("%s", hint)
		}
		seen[c.Name] = true
	}
	return nil
}
