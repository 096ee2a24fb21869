package bind

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

func (s *sqlBinder) selection(q *syntax.Select, outer outerNames) (logical.Node, error) {
	rows, names, err := s.from(q.From, outer)
	if err != nil {
		return nil, err
	}
	c := s.newClause("select", names, outer, rows)
	if c.items, err = c.expand(q); err != nil {
		return nil, err
	}
	if err := c.keep("where", q.Where); err != nil {
		return nil, err
	}
	later := slices.Concat(q.DistinctOn, []*syntax.Node{q.Qualify})
	for _, it := range c.items {
		later = append(later, it.Value)
	}
	for _, k := range q.Order {
		later = append(later, k.Value)
	}
	if calls := findAll(append(later, q.Having), isAggregate); q.Group != nil || q.Having != nil || calls != nil {
		if c, err = c.group(q, calls); err != nil {
			return nil, err
		}
	}
	if err = c.keep("having", q.Having); err == nil {
		err = c.windows(findAll(later, isWindowCall))
	}
	if err == nil {
		err = c.keep("qualify", q.Qualify)
	}
	if err != nil {
		return nil, err
	}
	return c.result(q)
}

func findAll(trees []*syntax.Node, test func(*syntax.Node) bool) (found []*syntax.Node) {
	for _, tree := range trees {
		found = append(found, tree.Find(test)...)
	}
	return found
}

// expand returns an item for each column of the result.
func (c *clause) expand(q *syntax.Select) (items []syntax.Item, err error) {
	for _, it := range q.Items {
		made := []syntax.Item{it}
		switch {
		case it.Value == nil && q.From == nil:
			return nil, it.Errorf("* needs a from")
		case it.Value == nil:
			made, err = c.star(it, "")
		case it.Members && it.Value.Kind == syntax.NameNode && it.Value.Qualifier == "" && len(c.scope.within(it.Value.Text)) > 0:
			made, err = c.star(it, it.Value.Text)
		case it.Members:
			made, err = c.members(it)
		case it.Selector() != nil:
			made, err = it.Repeated(c.columnItems(it, ""))
		}
		if err != nil {
			return nil, err
		}
		items = append(items, made...)
	}
	if items == nil {
		return nil, q.Errorf("every column is excluded")
	}
	return items, nil
}

func (c *clause) columnItems(it syntax.Item, qualifier string) (items []syntax.Item) {
	for i, own := range c.scope.columns {
		if own.isIn(qualifier) {
			items = append(items, syntax.Item{Name: own.Name, Value: &syntax.Node{Kind: syntax.ColumnNode, Text: own.Name, Qualifier: strconv.Itoa(i), Span: it.Span}})
		}
	}
	return items
}

func (c *clause) star(it syntax.Item, qualifier string) ([]syntax.Item, error) {
	all := c.columnItems(it, qualifier)
	return it.Changed(all, func(name *syntax.Node) (int, error) {
		within := cmp.Or(name.Qualifier, qualifier)
		at, err := c.scope.find(name.Span, within, name.Text)
		if err == nil && at < 0 {
			err = blame(name.Span, c.missing(c.scope, within, name.Text))
		}
		return slices.IndexFunc(all, func(it syntax.Item) bool { return it.Value.Qualifier == strconv.Itoa(at) }), err
	})
}

func (c *clause) members(it syntax.Item) (items []syntax.Item, _ error) {
	members, err := c.Members(it)
	for _, m := range members {
		name := &syntax.Node{Kind: syntax.StringNode, Text: m.Name, Span: it.Span}
		items = append(items, syntax.Item{Name: m.Name, Value: &syntax.Node{Kind: syntax.CallNode, Text: "list_extract", Args: []*syntax.Node{it.Value, name}, Span: it.Value.Span}})
	}
	return items, err
}

// numbered returns the position of the item that a whole number stands for, or -1 for any other node.
func (c *clause) numbered(n *syntax.Node) (int, error) {
	number, _ := strconv.Atoi(n.Text)
	switch {
	case n.Kind != syntax.NumberNode || strings.Trim(n.Text, "0123456789") != "":
		return -1, nil
	case number < 1 || number > len(c.items):
		return -1, n.Errorf("the select has %s, which are numbered from 1", diag.Count(int64(len(c.items)), "column"))
	}
	return number - 1, nil
}

// selected is the columns of a select, and then those that only its order and its distinct on need.
type selected struct {
	*clause
	columns []expr.Named
}

// place returns the position of a key, which may be the number or the name of an item.
func (s *selected) place(n *syntax.Node) (int, error) {
	if at, err := s.numbered(n); at >= 0 || err != nil {
		return at, err
	}
	for _, matches := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		at := slices.IndexFunc(s.columns[:len(s.items)], func(c expr.Named) bool { return matches(c.Name, n.Text) })
		if at >= 0 && n.Kind == syntax.NameNode && n.Qualifier == "" {
			return at, nil
		}
	}
	e, err := s.Value(n)
	if err != nil {
		return 0, err
	}
	return s.add(e), nil
}

func (s *selected) add(e *expr.Expr) int {
	if at := slices.IndexFunc(s.columns, func(c expr.Named) bool { return expr.Same(c.Expr, e) }); at >= 0 {
		return at
	}
	s.columns = append(s.columns, expr.Named{Name: e.String(), Expr: e})
	return len(s.columns) - 1
}

// order returns the keys of the order by, as positions.
func (s *selected) order(q *syntax.Select) (keys []key.SortKey, _ error) {
	add := func(position int, k syntax.OrderKey) {
		if !slices.ContainsFunc(keys, func(other key.SortKey) bool { return other.Position == position }) {
			keys = append(keys, key.SortKey{Position: position, Order: key.Order{Descending: k.Descending, NullsFirst: k.NullsFirst, ByValue: len(q.Order) > 1 || k.Value == nil}})
		}
	}
	for _, k := range q.Order {
		for position := 0; k.Value == nil && position < len(s.items); position++ {
			add(position, k)
		}
		if k.Value != nil {
			position, err := s.place(k.Value)
			if err != nil {
				return nil, err
			}
			add(position, k)
		}
	}
	if keys != nil && s.groups != nil && !q.Distinct {
		for _, c := range s.groups.tieBreakers {
			add(s.add(c.Reference()), syntax.OrderKey{})
		}
	}
	return keys, nil
}

// result makes the items, and applies distinct, order by and limit.
func (c *clause) result(q *syntax.Select) (node logical.Node, err error) {
	s := &selected{clause: c}
	c.title, c.unnests = "select", true
	for _, it := range c.items {
		c.expanding[it.Value] = true
		e, err := c.Value(it.Value)
		if delete(c.expanding, it.Value); err != nil {
			return nil, err
		}
		if it.Name == "" && it.Value.Kind == syntax.NameNode {
			it.Name = cmp.Or(e.ColumnName(), it.Value.Text)
		} else if it.Name == "" && it.Value.Kind != syntax.ColumnNode {
			it.Name = strings.Join(strings.Fields(it.Value.String()), " ")
		}
		s.columns = append(s.columns, expr.Named{Name: it.Name, Expr: e.Declared()})
	}
	c.title, c.unnests = "order by", false
	order, err := s.order(q)
	on := make([]int, len(q.DistinctOn))
	for i := 0; i < len(on) && err == nil; i++ {
		on[i], err = s.place(q.DistinctOn[i])
	}
	if err != nil {
		return nil, err
	}
	rows := c.project(c.plan(c.rows), s.columns)
	if node, rows.Implicit = rows, false; q.Distinct && len(on) == 0 {
		node, err = c.pickRows(node, rows.Output[:len(c.items)], spec.KeepFirst, false)
	}
	if order != nil && err == nil {
		sorted, columns := &logical.Sort{Unary: logical.Over(node)}, node.Columns()
		for _, k := range order {
			columns[k.Position].Type.Spelling.WantOrder()
			sorted.Keys, err = append(sorted.Keys, logical.SortKey{Column: columns[k.Position], Order: k.Order}), cmp.Or(err, c.checkKeys(columns[k.Position].ID))
		}
		node = sorted
	}
	if len(on) > 0 && err == nil {
		node, err = c.pickRows(node, rows.Output.Select(column.Ascending(on)), spec.KeepFirst, false)
	}
	if err == nil {
		node, err = c.limit(q, node)
	}
	if err != nil || len(s.columns) == len(c.items) {
		return node, err
	}
	return c.project(node, node.Columns()[:len(c.items)].References()), nil
}

func (s *sqlBinder) limit(q *syntax.Select, node logical.Node) (logical.Node, error) {
	if q.Limit == nil && q.Offset == nil {
		return node, nil
	}
	limit := &logical.Limit{Unary: logical.Over(node), Rows: math.MaxInt64}
	for i, n := range []*syntax.Node{q.Limit, q.Offset} {
		if n == nil || n.Calls("null") {
			continue
		}
		text, err := s.constant("limit or offset", n)
		if err != nil {
			return nil, err
		}
		rows, err := strconv.ParseInt(text, 10, 64)
		if err != nil || rows < 0 {
			return nil, n.Errorf("expected a whole number of rows, from 0")
		}
		*[]*int64{&limit.Rows, &limit.Offset}[i] = rows
	}
	limit.Rows = min(limit.Rows, math.MaxInt64-limit.Offset)
	return limit, nil
}

// constant returns the text of an expression that must read no row, which is empty for null.
func (s *sqlBinder) constant(title string, n *syntax.Node) (string, error) {
	e, err := s.newClause(title, new(scope), noOuterNames, nil).Value(n)
	if err != nil {
		return "", err
	}
	text, _ := e.Constant()
	return text, nil
}
