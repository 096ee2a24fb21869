package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/logical"
)

// clause binds the expressions of a part of a select, and adds to its rows whatever they need.
type clause struct {
	*sqlBinder
	expr.Binder
	// title says where the expressions stand, for messages.
	title string
	scope *scope
	outer outerNames
	// rows is nil once no subquery can be joined to them.
	rows *product
	// items are those whose names an expression may use, and expanding the ones whose values are being bound for that.
	items     []syntax.Item
	expanding map[*syntax.Node]bool
	// groups is nil unless the rows are groups.
	groups *grouping
	// known has the subqueries and the calls over windows that have been bound.
	known map[*syntax.Node]*expr.Expr
	// lists has the rows of each in that reads no outer row.
	lists map[*syntax.Node]*logical.Subplan
	// unnests says that a list may be made into rows, and element is the column that the latest one gave.
	unnests bool
	element *logical.Column
}

func (s *sqlBinder) newClause(title string, names *scope, outer outerNames, rows *product) *clause {
	c := &clause{sqlBinder: s, title: title, scope: names, outer: outer, rows: rows, expanding: map[*syntax.Node]bool{}, known: map[*syntax.Node]*expr.Expr{}}
	c.lists = map[*syntax.Node]*logical.Subplan{}
	c.Binder = expr.NewBinder(s.text, c.special, func(qualifier, name string) error { return s.missing(names, qualifier, name) })
	return c
}

func isWindowCall(n *syntax.Node) bool { return n.Over != nil }
func isSubquery(n *syntax.Node) bool   { return n.Kind == syntax.SubqueryNode }

func isAggregate(n *syntax.Node) bool {
	return n.Kind == syntax.CallNode && n.Over == nil && (slices.Contains(expr.AggregateNames(), n.Text) || n.Text == "grouping" || n.Text == "grouping_id")
}

// special implements expr.Special.
func (c *clause) special(n *syntax.Node) (e *expr.Expr, err error) {
	if c.groups != nil {
		if e = c.groups.computedKey(n); e != nil {
			return e, nil
		}
	}
	switch {
	case c.known[n] != nil:
		return c.known[n], nil
	case n.Kind == syntax.NameNode || n.Kind == syntax.ColumnNode:
		return c.name(n)
	case isAggregate(n) && c.groups != nil:
		return c.groups.measure(n)
	case isAggregate(n):
		return nil, n.Errorf("an aggregate cannot stand in %s", c.title).Hintf("a condition on groups goes in having")
	case isWindowCall(n):
		return nil, n.Errorf("a call over a window cannot stand in %s", c.title).Hintf("a condition on one goes in qualify")
	case windowNames[n.Text] != "" && n.Kind == syntax.CallNode:
		return nil, needsWindow(n)
	case isSubquery(n) && c.rows == nil:
		return nil, n.Errorf("a subquery cannot stand in %s", c.title)
	case isSubquery(n):
		e, err = c.subquery(n)
		c.known[n] = e
	case n.Calls("unnest"):
		return c.unnest(n)
	}
	return e, err
}

// name finds a column of the from, or else of an outer query, or else an item of the select.
func (c *clause) name(n *syntax.Node) (*expr.Expr, error) {
	e, err := c.column(n)
	if e != nil || n.Kind != syntax.NameNode || n.Qualifier != "" || err != nil && c.groups == nil {
		return e, err
	}
	at := slices.IndexFunc(c.items, func(it syntax.Item) bool { return strings.EqualFold(it.Name, n.Text) && !c.expanding[it.Value] })
	if at < 0 {
		return nil, err
	}
	c.expanding[c.items[at].Value] = true
	defer delete(c.expanding, c.items[at].Value)
	return c.Value(c.items[at].Value)
}

// column implements outerNames for the clause's subqueries.
func (c *clause) column(n *syntax.Node) (*expr.Expr, error) {
	at, err := c.position(n)
	switch {
	case err != nil:
		return nil, err
	case at < 0:
		return c.outer(n)
	case c.groups != nil:
		return c.groups.key(n, c.scope.columns[at])
	}
	return c.scope.columns[at].reference(n.Span), nil
}

// position returns where a name's column is in the scope, or -1.
func (c *clause) position(n *syntax.Node) (int, error) {
	if n.Kind == syntax.ColumnNode {
		return strconv.Atoi(n.Qualifier)
	}
	return c.scope.find(n.Span, n.Qualifier, n.Text)
}

// keep leaves only the rows that meet a condition, which may be nil. The parts that have no subquery come first.
func (c *clause) keep(title string, condition *syntax.Node) error {
	c.title = title
	parts := condition.Conjuncts()
	for _, last := range []bool{false, true} {
		for _, part := range parts {
			if last != (part.Find(isSubquery) != nil) {
				continue
			}
			if joined, err := c.keepByJoin(part); err != nil {
				return err
			} else if joined {
				continue
			}
			conditions, err := c.Conditions(part)
			if err != nil {
				return err
			}
			c.rows.conditions = append(c.rows.conditions, conditions...)
		}
	}
	return nil
}

// unnest makes a row of each element of a list in a select's items.
func (c *clause) unnest(n *syntax.Node) (*expr.Expr, error) {
	if !c.unnests || len(n.Args) != 1 {
		return nil, n.Errorf("unnest takes one list, and stands in from or among the items of a select")
	}
	list, err := c.Value(n.Args[0])
	if err != nil {
		return nil, err
	}
	if c.element != nil && !slices.Contains(list.Columns(), c.element.ID) {
		return nil, n.Errorf("unnesting two lists side by side is not supported").Hintf("unnest one in from, with ordinality, and take the other's element with [i]")
	}
	u, err := c.elements(c.plan(c.rows), list, false)
	if err != nil {
		return nil, err
	}
	c.rows.factors, c.element = []logical.Node{u}, &u.Output[len(u.Output)-1]
	return c.element.Reference(), nil
}

// elements returns a node's columns and then a list's elements, and perhaps their positions from 0.
func (s *sqlBinder) elements(node logical.Node, list *expr.Expr, numbered bool) (*logical.Unnest, error) {
	if kind := list.Type.Kind; kind != column.List && kind != column.Map {
		return nil, list.Errorf("unnest takes a list or a map, and this is %s", list.Type).Hintf("string_split makes a list of text, and name.* spreads a struct")
	}
	rows, lists := logical.Extend(&s.IDs, node, list)
	element := s.IDs.New(column.Field{Name: "unnest", Type: reshape.ElementType(list.Type)})
	u := &logical.Unnest{Unary: logical.Over(rows), List: lists[0], Quiet: true, Element: element.ID, Position: logical.None, Output: append(slices.Clip(node.Columns()), element)}
	if numbered {
		position := s.IDs.Ordinal()
		u.Position, u.Output = position.ID, append(u.Output, position)
	}
	return u, nil
}
