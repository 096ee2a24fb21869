package bind

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file, and those whose names begin as its does, lower a statement. This one has the tables that a statement can name.

// sqlBinder binds one statement.
type sqlBinder struct {
	*Binder
	text    spec.Expression
	sources map[*syntax.Source]*source
	commons map[*syntax.CommonTable]*common
	// tables counts the items of every from, so that each has a number.
	tables int
	// recursing says that what is being bound will run once for each round of a recursion.
	recursing bool
}

// source is an input of a statement.
type source struct {
	query  spec.Query
	unread logical.Node // if it is still to be used
	shared *logical.Subplan
}

// common is a query that a with has named.
type common struct {
	outer  outerNames
	shared *logical.Subplan
	// While a recursive one is bound, base says that its base is, and then recursion has its columns.
	base      bool
	recursion *logical.Recursive
}

func (b *Binder) refused(q *spec.Refused, _ []relation) (logical.Node, error) {
	return nil, new(*q.Why)
}

func (b *Binder) sql(q *spec.SQL, inputs []relation) (logical.Node, error) {
	parsed, err := syntax.ParseStatement(q.Statement.Text)
	if err != nil {
		return nil, err
	}
	s := &sqlBinder{Binder: b, text: b.inRun(q.Statement), sources: map[*syntax.Source]*source{}, commons: map[*syntax.CommonTable]*common{}}
	sources := make([]source, len(inputs))
	for i, named := range parsed.Sources {
		at := q.Sources[i]
		sources[at], s.sources[named] = source{query: q.Inputs[at], unread: inputs[at].Node}, &sources[at]
	}
	result, err := s.query(parsed.Query, noOuterNames)
	if err != nil {
		return nil, err
	}
	return b.project(result, withDistinctNames(result.Columns()).References()), nil
}

// withDistinctNames gives a name that an earlier column has the lowest free suffix of _1, _2 and so on.
func withDistinctNames(columns logical.Columns) logical.Columns {
	columns = slices.Clone(columns)
	taken, uses := map[string]bool{}, map[string]int{}
	for _, c := range columns {
		taken[c.Name] = true
	}
	for i, c := range columns {
		for first := uses[c.Name] == 0; !first && taken[columns[i].Name]; uses[c.Name]++ {
			columns[i].Name = c.Name + "_" + strconv.Itoa(uses[c.Name])
		}
		taken[columns[i].Name], uses[c.Name] = true, max(uses[c.Name], 1)
	}
	return columns
}

// query returns a plan that has just the query's columns.
func (s *sqlBinder) query(query syntax.Query, outer outerNames) (node logical.Node, err error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	switch q := query.(type) {
	case *syntax.With:
		for _, t := range q.Tables {
			s.commons[t] = &common{outer: outer}
		}
		node, err = s.query(q.Body, outer)
	case *syntax.Select:
		node, err = s.selection(q, outer)
	case *syntax.SetOperation:
		node, err = s.setOperation(q, outer)
	case *syntax.Values:
		node, err = s.values(q, outer)
	}
	return node, err
}

// source returns an input's rows. A file or a table is scanned for each use, with that use's columns and conditions.
func (s *sqlBinder) source(named *syntax.Source) (_ logical.Node, err error) {
	from := s.sources[named]
	rows := from.unread
	switch from.query.(type) {
	case *spec.Scan, *spec.Values:
		if from.unread = nil; rows == nil {
			rows, err = s.Bind(s.ctx, from.query)
		}
		if err != nil || !s.recursing {
			return rows, err
		}
		from = new(source)
	}
	if from.shared == nil {
		from.shared = &logical.Subplan{Name: cmp.Or(named.Name, rows.Name()), Root: rows}
	}
	return s.read(from.shared), nil
}

func (s *sqlBinder) read(plan *logical.Subplan) logical.Node {
	n := plan.Read(&s.IDs)
	for i, c := range n.Output {
		s.derive(c.ID, n.From[i])
	}
	return n
}

func (s *sqlBinder) common(use *syntax.Common) (logical.Node, error) {
	c := s.commons[use.CommonTable]
	switch {
	case c.base:
		return nil, use.Errorf("%s can name itself only after its last union", use.Name.Text).Hintf("write the first rows, then union all, and then the next rows")
	case c.recursion != nil:
		return s.working(c.recursion, false), nil
	case c.shared == nil:
		bind := s.namedQuery
		if use.Recursive {
			bind = s.recursive
		}
		root, err := bind(use.CommonTable, use.Query)
		if err != nil {
			return nil, err
		}
		c.shared = &logical.Subplan{Name: use.Name.Text, Root: root}
	}
	return s.read(c.shared), nil
}

// namedQuery binds a common table's query, or its base, with the names that it gives to the columns.
func (s *sqlBinder) namedQuery(t *syntax.CommonTable, query syntax.Query) (logical.Node, error) {
	node, err := s.query(query, s.commons[t].outer)
	if err != nil {
		return nil, err
	}
	columns := node.Columns().References()
	if err := checkAliases(t.Columns, len(columns)); err != nil {
		return nil, err
	}
	for i, name := range t.Columns {
		columns[i].Name = name.Text
	}
	return s.project(node, columns), nil
}

func checkAliases(names []syntax.Name, columns int) error {
	if len(names) > columns {
		return names[columns].Errorf("the table has only %s", diag.Count(int64(columns), "column"))
	}
	return nil
}

// blame makes an error that has no place in the statement point at one.
func blame(at syntax.Span, err error) error {
	if err == nil {
		return nil
	}
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok {
		failure = usagef("%v", err)
	}
	return at.Blame(failure)
}
