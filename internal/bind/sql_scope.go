package bind

import (
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
)

// scope is the columns of a from, in the order in which * gives them.
type scope struct {
	columns []scopeColumn
	byName  map[string][]int
}

type scopeColumn struct {
	logical.Column
	// table is the name of its item, if that has one, and number tells the item from all others.
	table  string
	number int
	// merged says that using has made one column of it and another, so that only a qualified name means it.
	merged bool
}

func (c scopeColumn) reference(at syntax.Span) *expr.Expr {
	return expr.ReferenceIn(c.number, at, c.ID, c.Field)
}

func (s *sqlBinder) newScope(table string, columns logical.Columns) *scope {
	s.tables++
	own := &scope{columns: make([]scopeColumn, len(columns))}
	for i, c := range columns {
		own.columns[i] = scopeColumn{Column: c, table: table, number: s.tables}
	}
	return own
}

func (s *scope) beside(other *scope) *scope {
	return &scope{columns: slices.Concat(s.columns, other.columns)}
}

func looseName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (c scopeColumn) isIn(qualifier string) bool {
	return qualifier == "" && !c.merged || qualifier != "" && strings.EqualFold(c.table, qualifier)
}

// find returns the position of the column that a name means, or -1. Case and outer spaces count only between columns of one table.
func (s *scope) find(at syntax.Span, qualifier, name string) (int, error) {
	if s.byName == nil {
		s.byName = map[string][]int{}
		for i, c := range s.columns {
			s.byName[looseName(c.Name)] = append(s.byName[looseName(c.Name)], i)
		}
	}
	found := slices.DeleteFunc(slices.Clone(s.byName[looseName(name)]), func(i int) bool { return !s.columns[i].isIn(qualifier) })
	exact := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return s.columns[i].Name != name })
	switch {
	case len(found) == 0 && qualifier != "":
		return s.find(at, "", qualifier+"."+name)
	case len(found) == 0:
		return -1, nil
	case len(found) == 1:
		return found[0], nil
	case s.columns[found[0]].number != s.columns[found[len(found)-1]].number:
		first, last := s.columns[found[0]], s.columns[found[len(found)-1]]
		err := at.Errorf("more than one table has a column %q", name)
		if first.table == "" || last.table == "" || strings.EqualFold(first.table, last.table) {
			return -1, err.Hintf("give the tables names of their own with as, and put one before it")
		}
		return -1, err.Hintf("put %s. or %s. before it", first.table, last.table)
	case len(exact) == 1:
		return exact[0], nil
	}
	return -1, at.Errorf("the table has %d columns named %q", len(found), name).Hintf("name them after the table, as in t(a, b)")
}

// within returns the columns of a table, or those that * gives.
func (s *scope) within(qualifier string) []scopeColumn {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c scopeColumn) bool { return !c.isIn(qualifier) })
}

// missing returns the error for a name that means nothing.
func (s *sqlBinder) missing(among *scope, qualifier, name string) error {
	var tables []string
	var columns logical.Columns
	for _, c := range among.columns {
		if tables = append(tables, c.table); c.isIn(qualifier) {
			columns = append(columns, c.Column)
		}
	}
	switch tables = slices.DeleteFunc(slices.Compact(tables), func(table string) bool { return table == "" }); {
	case columns == nil && qualifier != "":
		return usagef("there is no table %q here", qualifier).Hintf("%s", diag.Closest(qualifier, tables))
	case columns == nil:
		return usagef("there is no column %q, since no table is read", name).Hintf("text goes in single quotes")
	}
	failure, _ := errors.AsType[*diag.Error](s.resolver().MissingColumn(joined(columns), name))
	failure.Place = diag.Place{}
	return failure
}

// outerNames finds a name among the columns of the enclosing queries, or returns nil.
type outerNames func(name *syntax.Node) (*expr.Expr, error)

func noOuterNames(*syntax.Node) (*expr.Expr, error) { return nil, nil }

// before returns the way to find a name in the scope, and then further out.
func (s *scope) before(outer outerNames) outerNames {
	return func(name *syntax.Node) (*expr.Expr, error) {
		if at, err := s.find(name.Span, name.Qualifier, name.Text); err != nil {
			return nil, err
		} else if at >= 0 {
			return s.columns[at].reference(name.Span), nil
		}
		return outer(name)
	}
}
