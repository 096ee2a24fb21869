package bind

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// grouping is the groups of a select, as the clauses after them see them.
type grouping struct {
	// rows is the clause in which the keys and the calls' arguments are bound.
	rows      *clause
	aggregate *logical.Aggregate
	// keys has the expression of each of the aggregate's keys, but for the number of a grouping set, which is then the last.
	keys []*expr.Expr
	sets [][]int
	// set has the number of each group's set, once every set that must have a group has one.
	set      logical.Column
	computes bool // some key is no plain column
	table    int  // the number that such keys have
	calls    map[*syntax.Node]expr.Call
	// tieBreakers order the groups that an order by does not. The joins below then need keep no order.
	tieBreakers logical.Columns
}

// group returns the clause whose rows are groups of c's, with a measure for each of some calls.
func (c *clause) group(q *syntax.Select, calls []*syntax.Node) (*clause, error) {
	g := &grouping{rows: c, table: c.outerTable(), calls: map[*syntax.Node]expr.Call{}}
	if err := g.bindKeys(q.Group); err != nil {
		return nil, err
	}
	c.title = "another aggregate"
	for _, n := range calls {
		call, err := c.Call(n)
		if err != nil {
			return nil, err
		}
		g.calls[n] = call
	}
	rows := c.plan(c.rows)
	c.rows = nil
	if err := g.start(rows); err != nil {
		return nil, err
	}
	after := c.newClause("having", c.scope, c.outer, nil)
	after.groups, after.items = g, c.items
	for _, n := range calls {
		if _, err := after.Value(n); err != nil {
			return nil, err
		}
	}
	groups, err := g.finish()
	after.rows = productOf(groups)
	if isJoin := func(node logical.Node) bool { _, ok := node.(*logical.Join); return ok }; len(g.sets) == 1 && logical.Contains(rows, isJoin) &&
		!slices.ContainsFunc(g.keys, func(e *expr.Expr) bool { return e.Type.Untyped() || e.Type.Kind.IsNested() }) {
		g.tieBreakers = g.aggregate.Keys
	}
	return after, err
}

func (g *grouping) bindKeys(by *syntax.Grouping) error {
	c := g.rows
	if c.title, g.sets = "group by", [][]int{nil}; by == nil {
		return nil
	}
	nodes, sets := by.Keys, by.Sets
	if by.All {
		nodes = c.ungrouped()
		sets = [][]int{column.Positions(0, len(nodes))}
	}
	places := make([]int, len(nodes))
	for i, n := range nodes {
		if at, err := c.numbered(n); err != nil {
			return err
		} else if at >= 0 {
			n = c.items[at].Value
		}
		e, err := c.Value(n)
		if err != nil {
			return err
		}
		if places[i] = g.find(e); places[i] < 0 {
			_, isColumn := e.Column()
			places[i], g.keys, g.computes = len(g.keys), append(g.keys, e), g.computes || !isColumn
		}
	}
	g.sets = make([][]int, len(sets))
	for i, set := range sets {
		for _, at := range set {
			g.sets[i] = append(g.sets[i], places[at])
		}
	}
	return nil
}

// ungrouped returns the items that group by all means: those that read a column, and have no aggregate or window.
func (c *clause) ungrouped() (keys []*syntax.Node) {
	measures := map[string]bool{}
	for _, it := range c.items {
		isMeasure := it.Value.Find(func(n *syntax.Node) bool {
			at, _ := c.scope.find(n.Span, n.Qualifier, n.Text)
			return isAggregate(n) || isWindowCall(n) || n.Kind == syntax.NameNode && at < 0 && measures[strings.ToLower(n.Text)]
		}) != nil
		isVariable := func(n *syntax.Node) bool {
			return n.Kind == syntax.NameNode || n.Kind == syntax.ColumnNode || isSubquery(n)
		}
		if measures[strings.ToLower(it.Name)] = isMeasure; !isMeasure && it.Value.Find(isVariable) != nil {
			keys = append(keys, it.Value)
		}
	}
	return keys
}

func (g *grouping) find(e *expr.Expr) int {
	return slices.IndexFunc(g.keys, func(k *expr.Expr) bool { return expr.Same(k, e) })
}

// start makes the aggregate. With several sets, each row goes to it once for each, with null for the keys that are not in that.
func (g *grouping) start(rows logical.Node) (err error) {
	s, values := g.rows.sqlBinder, slices.Clone(g.keys)
	if len(g.sets) > 1 {
		numbers, err := g.setNumbers(func([]int) bool { return true })
		if err != nil {
			return err
		}
		rows = logical.NewJoin(&s.IDs, spec.Inner, rows, numbers)
		for i, e := range values {
			if values[i], err = e.Where(g.isIn(numbers.Output[0], i)); err != nil {
				return err
			}
		}
		values = append(values, numbers.Output[0].Reference())
	}
	rows, keys := s.columnsFor(rows, values)
	if g.aggregate = newAggregate("group", rows, keys); len(g.sets) > 1 {
		g.set = s.IDs.New(keys[len(g.keys)].Field)
	}
	return s.checkKeys(keys.IDs()...)
}

// setNumbers returns a table of the numbers of the sets that meet a test.
func (g *grouping) setNumbers(test func(set []int) bool) (*logical.Scan, error) {
	return g.rows.tableOf(column.Of(column.Int64), g.numbersOf(test))
}

func (g *grouping) numbersOf(test func(set []int) bool) (numbers []*expr.Expr) {
	for i, set := range g.sets {
		if test(set) {
			numbers = append(numbers, expr.Int(int64(i)))
		}
	}
	return numbers
}

// isIn returns the condition that a key is in the set of which a column has the number.
func (g *grouping) isIn(set logical.Column, key int) *expr.Expr {
	return expr.In(set.Reference(), g.numbersOf(func(keys []int) bool { return slices.Contains(keys, key) }))
}

// finish returns the groups, a set at a time. A set of no keys has its group even if there are no rows.
func (g *grouping) finish() (logical.Node, error) {
	if len(g.sets) == 1 {
		return g.aggregate, nil
	}
	totals, err := g.setNumbers(func(keys []int) bool { return len(keys) == 0 })
	if err != nil {
		return nil, err
	}
	ids, set := &g.rows.IDs, g.aggregate.Keys[len(g.keys):]

	groups := logical.Padded(ids, g.aggregate, func() logical.Node {
		j := logical.NewJoin(ids, spec.Full, g.aggregate, totals).MatchCells(set, totals.Output)
		j.Output[len(g.keys)] = logical.JoinColumn{Column: g.set, From: [2]int{set[0].ID, totals.Output[0].ID}}
		return j
	})
	return &logical.Sort{Unary: logical.Over(groups), Keys: []logical.SortKey{{Column: g.set}}}, nil
}

// key returns a column of the from, which must be a key.
func (g *grouping) key(n *syntax.Node, c scopeColumn) (*expr.Expr, error) {
	at := g.find(c.Reference())
	if at < 0 {
		return nil, n.Errorf("%q is not a key, so a group has many values of it", c.Name).Hintf("put it in group by, or in an aggregate such as any_value or max")
	}
	c.ID, c.Type = g.aggregate.Keys[at].ID, g.aggregate.Keys[at].Type
	return c.reference(n.Span), nil
}

// computedKey returns the key that a node says the same as, or nil.
func (g *grouping) computedKey(n *syntax.Node) *expr.Expr {
	if !g.computes || isAggregate(n) {
		return nil
	}
	e, err := g.rows.Value(n)
	if err != nil || len(e.Columns()) == 0 || g.find(e) < 0 {
		return nil
	}
	key := g.aggregate.Keys[g.find(e)]
	if _, isColumn := e.Column(); isColumn && !isSubquery(n) {
		return nil
	}
	return expr.ReferenceIn(g.table, n.Span, key.ID, key.Field)
}

func (g *grouping) measure(n *syntax.Node) (*expr.Expr, error) {
	s, call := g.rows.sqlBinder, g.calls[n]
	if strings.HasPrefix(n.Text, "grouping") {
		return g.absentKeys(call)
	}
	if windowNames[n.Text] != "" {
		return nil, needsWindow(n)
	}
	read := logical.Set{}.AddRead(call.Args...)
	if len(read) > 0 && !slices.ContainsFunc(g.aggregate.Input.Columns().IDs(), read.Has) {
		return nil, n.Errorf("an aggregate of only an outer query's columns is not supported").Hintf("work it out in that query")
	}
	binder := s.aggregates(aggregates.Groups, relation{}, nil, &g.aggregate.Measures)
	binder.RowNumber = func(by []*expr.Expr, order []expr.SortKey) (*expr.Expr, error) {
		return s.numberRows(g.aggregate, by, order)
	}
	return binder.Call(call)
}

// absentKeys is the function grouping: a bit for each argument, with the last the lowest, that is set if a group is not by that key.
func (g *grouping) absentKeys(call expr.Call) (bits *expr.Expr, err error) {
	if len(call.Args) == 0 || len(call.Args) > 62 {
		return nil, call.Errorf("%s takes from 1 to 62 keys", call.Name)
	}
	bits = expr.Int(0)
	for i, e := range call.Args {
		key := g.find(e)
		if key < 0 {
			return nil, e.Errorf("this is not a key")
		} else if len(g.sets) == 1 {
			continue
		}
		bit, err := expr.If(g.isIn(g.set, key), expr.Int(0), expr.Int(1<<(len(call.Args)-1-i)))
		if err == nil {
			bits, err = expr.Apply(call.Span, "|", bits, bit)
		}
		if err != nil {
			return nil, err
		}
	}
	return bits, nil
}
