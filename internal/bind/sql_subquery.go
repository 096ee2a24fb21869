package bind

import (
	"slices"

	"github.com/tenon/tenon/internal/decorrelate"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// keepByJoin applies a condition as a semi or an anti join, if it is one, and reports whether it is.
func (c *clause) keepByJoin(n *syntax.Node) (bool, error) {
	kind := spec.Semi
	if n.Calls("not") && n.Args[0].Text == "exists" {
		n, kind = n.Args[0], spec.Anti
	}
	if !isSubquery(n) || n.Text == "" {
		return false, nil
	}
	rows, err := c.matches(n)
	if err != nil {
		return false, err
	}
	return true, c.attach(n, rows, func(outer logical.Node) (logical.Node, error) { return decorrelate.Join(&c.IDs, kind, outer, rows) })
}

// attach replaces the clause's rows, or the side of them that a subquery reads, by their join to that.
func (c *clause) attach(n *syntax.Node, subquery logical.Node, join func(outer logical.Node) (logical.Node, error)) (err error) {
	at := 0
	if isRead := readBy(subquery); !c.rows.apart {
		c.plan(c.rows)
	} else if at = max(slices.IndexFunc(c.rows.factors, isRead), 0); at == left && isRead(c.rows.factors[right]) {
		return n.Errorf("a subquery that reads both sides is supported only in the on of an inner join")
	}
	c.rows.factors[at], err = join(c.rows.factors[at])
	return blame(n.Span, err)
}

// comparands is the rows of a subquery, and the values that are compared with its columns.
type comparands struct {
	logical.Node
	values, columns []*expr.Expr
}

func (c *clause) comparands(n *syntax.Node) (p comparands, err error) {
	for _, arg := range n.Args {
		e, err := c.Value(arg)
		if err != nil {
			return p, err
		}
		p.values = append(p.values, e)
	}
	if p.Node, err = c.rowsOf(n); err != nil || n.Text == "exists" {
		return p, err
	}
	if have, want := len(p.Columns()), max(len(n.Args), 1); have != want {
		return p, n.Errorf("the subquery gives %s, and %d can stand here", diag.Count(int64(have), "column"), want)
	} else if want > 1 && n.Text != "=" {
		return p, n.Errorf("a row of values can be looked for in a subquery only with in")
	}
	for i, own := range c.newScope("", p.Columns()).columns {
		if p.columns = append(p.columns, own.reference(n.Span)); i < len(p.values) {
			p.values[i] = p.values[i].InTable(c.outerTable())
		}
	}
	return p, nil
}

// rowsOf returns a subquery's. Those of an in may be asked for again, for their nulls, and are then shared unless they read an outer row.
func (c *clause) rowsOf(n *syntax.Node) (logical.Node, error) {
	if c.lists[n] == nil {
		rows, err := c.query(n.Query, c.column)
		if err != nil || n.Text != "=" || len(decorrelate.Free(rows)) > 0 {
			return rows, err
		}
		c.lists[n] = &logical.Subplan{Name: "subquery", Root: rows}
	}
	return c.lists[n].Read(&c.IDs), nil
}

// outerTable returns the number of a table that no column belongs to.
func (s *sqlBinder) outerTable() int {
	s.tables++
	return s.tables
}

// compare returns the comparison of each value with its column.
func (p comparands) compare(n *syntax.Node) (tests []*expr.Expr, _ error) {
	for i, value := range p.values {
		if value.Type.Kind.IsNested() || p.columns[i].Type.Kind.IsNested() {
			return nil, n.Errorf("a list, struct or map cannot stand here")
		}
		e, err := expr.Apply(n.Span, n.Text, value, p.columns[i])
		if err != nil {
			return nil, err
		}
		tests = append(tests, e)
	}
	return tests, nil
}

// matches returns a plan that has a row just where a test is true.
func (c *clause) matches(n *syntax.Node) (logical.Node, error) {
	p, err := c.comparands(n)
	if err != nil {
		return nil, err
	}
	if n.Text == "exists" {
		return withoutColumns(p.Node), nil
	}
	tests, err := p.compare(n)
	return logical.Where(p.Node, tests...), err
}

// withoutColumns leaves out the last steps of a plan that have no bearing on whether it has a row.
func withoutColumns(node logical.Node) logical.Node {
	switch n := node.(type) {
	case *logical.Project:
		return withoutColumns(n.Input)
	case *logical.Sort:
		return withoutColumns(n.Input)
	case *logical.Limit:
		if n.Offset == 0 && n.Rows > 0 {
			return withoutColumns(n.Input)
		}
	default:
	}
	return node
}

// measure gives each of the clause's rows some aggregates of a subquery's, and returns their values.
func (c *clause) measure(n *syntax.Node, rows logical.Node, calls ...expr.Call) (values []*expr.Expr, _ error) {
	a := newAggregate("group", rows, nil)
	for _, call := range calls {
		call.Span = syntax.Whole(call.Name)
		e, err := c.aggregates(aggregates.Groups, relation{}, nil, &a.Measures).Call(call)
		if err != nil {
			return nil, err
		}
		values = append(values, e)
	}
	return values, c.attachMeasures(n, a)
}

func (c *clause) attachMeasures(n *syntax.Node, a *logical.Aggregate) error {
	return c.attach(n, a, func(outer logical.Node) (logical.Node, error) { return decorrelate.Measures(&c.IDs, outer, a) })
}

func callOf(name string, args ...*expr.Expr) expr.Call { return expr.Call{Name: name, Args: args} }

func isPositive(count *expr.Expr) *expr.Expr {
	e, _ := expr.Compare(expr.Greater, count, expr.Int(0)) // integers compare
	return e
}

// hasRows returns whether a subquery has any.
func (c *clause) hasRows(n *syntax.Node, rows logical.Node) (*expr.Expr, error) {
	counts, err := c.measure(n, rows, callOf("count"))
	if err != nil {
		return nil, err
	}
	return isPositive(counts[0]), nil
}

// subquery returns the value of one that stands anywhere.
func (c *clause) subquery(n *syntax.Node) (*expr.Expr, error) {
	switch n.Text {
	case "":
		return c.scalar(n)
	case "exists", "=":
		rows, err := c.matches(n)
		if err != nil {
			return nil, err
		}
		found, err := c.hasRows(n, rows)
		if err != nil || n.Text == "exists" {
			return found, err
		}
		return c.quantified(n, found)
	}
	return c.quantified(n, nil)
}

func (c *clause) scalar(n *syntax.Node) (*expr.Expr, error) {
	p, err := c.comparands(n)
	if err != nil {
		return nil, err
	}
	if top, ok := p.Node.(*logical.Project); ok {
		if a, ok := top.Input.(*logical.Aggregate); ok && len(a.Keys) == 0 { // which has just one row
			return top.Values[0], c.attachMeasures(n, a)
		}
	}
	values, err := c.measure(n, p.Node, callOf("count"), callOf("first", p.columns[0]))
	if err != nil {
		return nil, err
	}
	return values[1].Only(n.Span, values[0]), nil
}

// quantified is true if a comparison is true for any row of a subquery, and otherwise null if it is null for any. The first is
// given for an equality. Any other comparison holds for a row if it does for the least or the greatest.
func (c *clause) quantified(n *syntax.Node, found *expr.Expr) (*expr.Expr, error) {
	p, err := c.comparands(n)
	if err != nil {
		return nil, err
	}
	if len(p.values) > 1 {
		return c.rowIn(n, found, p)
	}
	calls := []expr.Call{callOf("count"), callOf("count", p.columns[0])}
	if found == nil {
		calls = append(calls, callOf("min", p.columns[0]), callOf("max", p.columns[0]))
	}
	values, err := c.measure(n, p.Node, calls...)
	if err != nil {
		return nil, err
	}
	if found == nil {
		tests, err := comparands{values: []*expr.Expr{p.values[0], p.values[0]}, columns: values[2:]}.compare(n)
		if err != nil {
			return nil, err
		}
		found = expr.Any(tests)
	}
	hasNull, _ := expr.Compare(expr.Less, values[1], values[0]) // integers compare
	return threeValued(found, expr.All([]*expr.Expr{isPositive(values[0]), expr.Any([]*expr.Expr{expr.IsNullCell(p.values[0].Present()), hasNull})}))
}

func threeValued(isTrue, isUnknown *expr.Expr) (*expr.Expr, error) {
	otherwise, err := expr.If(isUnknown, expr.Null(), expr.Bool(false))
	if err != nil {
		return nil, err
	}
	return expr.If(isTrue, expr.True(), otherwise)
}

// rowIn is quantified for several columns. It tries all pairs only for the rows, of either side, that have a null.
func (c *clause) rowIn(n *syntax.Node, found *expr.Expr, p comparands) (_ *expr.Expr, err error) {
	var doubts []*expr.Expr
	for side := range 2 {
		if side == right {
			if p, err = c.comparands(n); err != nil {
				return nil, err
			}
		}
		tests, err := p.compare(n)
		if err != nil {
			return nil, err
		}
		var nulls []*expr.Expr
		for _, e := range [2][]*expr.Expr{p.values, p.columns}[side] {
			nulls = append(nulls, expr.IsNullCell(e.Present()))
		}
		doubt, err := c.hasRows(n, logical.Where(p.Node, expr.Any(nulls), expr.IsNullCell(expr.All(tests))))
		if err != nil {
			return nil, err
		}
		doubts = append(doubts, doubt)
	}
	return threeValued(found, expr.Any(doubts))
}
