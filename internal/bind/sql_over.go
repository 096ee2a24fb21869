package bind

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
)

// windowNames has Tenon's name for each function that has a value only over a window.
var windowNames = map[string]string{
	"row_number": "row_number", "rank": "rank", "dense_rank": "dense_rank", "percent_rank": "percent_rank", "cume_dist": "count", "ntile": "ntile",
	"lead": "lead", "lag": "lag", "first_value": "first", "last_value": "last", "nth_value": "nth",
}

func needsWindow(n *syntax.Node) error {
	return n.Errorf("%s needs a window", n.Text).Hintf("follow it with over (partition by … order by …)")
}

// over is a window, and the calls that share it.
type over struct {
	syntax.Span
	by     []*expr.Expr
	order  []expr.SortKey
	edges  [2]string
	ranged bool
	calls  []expr.Call
	values []**expr.Expr
}

func (o *over) isLike(other *over) bool {
	return o.edges == other.edges && o.ranged == other.ranged && slices.EqualFunc(o.by, other.by, expr.Same) &&
		slices.EqualFunc(o.order, other.order, func(a, b expr.SortKey) bool {
			return expr.Same(a.Value, b.Value) && a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
		})
}

// windows adds a column to the rows for each of some calls.
func (c *clause) windows(calls []*syntax.Node) (err error) {
	c.title = "another"
	var all []*over
	add := func(o *over, call expr.Call, value **expr.Expr) {
		at := slices.IndexFunc(all, o.isLike)
		if at < 0 {
			at, all = len(all), append(all, o)
		}
		all[at].calls, all[at].values = append(all[at].calls, call), append(all[at].values, value)
	}
	values := make([][2]*expr.Expr, len(calls))
	for i, n := range calls {
		o, err := c.over(n.Over)
		if err != nil {
			return err
		}
		call, err := c.windowCall(n)
		if err != nil {
			return err
		}
		if n.Text == "cume_dist" { // the rows up to the last peer, out of all
			o.edges, o.ranged = usualEdges, true
			add(&over{Span: o.Span, by: o.by, edges: usualEdges, ranged: true}, call, &values[i][1])
		}
		add(o, call, &values[i][0])
	}
	for i := 0; i < len(all) && err == nil; i++ {
		err = c.addWindow(all[i])
	}
	for i := 0; i < len(calls) && err == nil; i++ {
		if c.known[calls[i]] = values[i][0]; values[i][1] != nil {
			c.known[calls[i]], err = expr.Apply(calls[i].Span, "/", values[i][:]...)
		}
	}
	return err
}

func (c *clause) windowCall(n *syntax.Node) (call expr.Call, err error) {
	if windowNames[n.Text] == "" && !slices.Contains(expr.AggregateNames(), n.Text) {
		names := slices.Concat(slices.Sorted(maps.Keys(windowNames)), expr.AggregateNames())
		return call, n.Errorf("there is no function %s that takes a window", n.Text).Hintf("%s", diag.Closest(n.Text, names))
	}
	if call, err = c.Call(n); err != nil {
		return call, err
	}
	switch call.Name = cmp.Or(windowNames[n.Text], call.Name); {
	case n.Text == "cume_dist" && len(call.Args) > 0:
		return call, n.Errorf("cume_dist takes no arguments")
	case n.Text == "nth_value" && len(call.Args) == 2:
		text, _ := call.Args[1].Constant()
		position, err := strconv.ParseInt(text, 10, 64)
		if err != nil || position < 1 {
			return call, n.Errorf("argument 2 must be a whole number from 1, the same for every row")
		}
		call.Args[1] = expr.Int(position - 1)
	}
	return call, nil
}

var usualEdges = [2]string{"unbounded", "current"}

func (c *clause) over(w *syntax.Window) (*over, error) {
	o := &over{Span: w.Span, edges: usualEdges, ranged: w.Frame == nil || w.Frame.Range}
	for _, n := range w.Partition {
		e, err := c.Value(n)
		if err != nil {
			return nil, err
		}
		o.by = append(o.by, e)
	}
	for _, k := range w.Order {
		e, err := c.Value(k.Value)
		if err != nil {
			return nil, err
		}
		o.order = append(o.order, expr.SortKey{Value: e, Descending: k.Descending, NullsFirst: k.NullsFirst})
	}
	for side := 0; w.Frame != nil && side < len(o.edges); side++ {
		edge := w.Frame.Edges[side]
		if o.edges[side] = map[bool]string{true: "unbounded", false: "current"}[edge.Unbounded]; edge.Distance == nil {
			continue
		}
		distance, err := c.constant("a frame", edge.Distance)
		if err != nil {
			return nil, err
		}
		if _, err := strconv.ParseUint(distance, 10, 63); distance == "" || distance[0] == '-' || err != nil && !o.ranged {
			return nil, edge.Distance.Errorf("a frame reaches a distance from 0, and a whole number of rows")
		}
		if o.edges[side] = distance; edge.Following == (side == 0) && distance != "0" {
			o.edges[side] = "-" + distance
		}
	}
	return o, nil
}

func (c *clause) addWindow(o *over) (err error) {
	values := slices.Clone(o.by)
	for _, k := range o.order {
		values = append(values, k.Value)
	}
	rows, keys := c.columnsFor(c.plan(c.rows), values)
	w := &logical.Window{Unary: logical.Over(rows), Verb: "window", By: keys[:len(o.by)]}
	order := sortKeysOf(keys[len(o.by):], o.order)
	if w.Frame.Range = o.ranged; o.ranged && len(order) != 1 && slices.ContainsFunc(o.edges[:], func(edge string) bool { return !slices.Contains(usualEdges[:], edge) }) {
		return o.Errorf("a distance in range needs one key in order by, and there are %d", len(order))
	}
	if err := setEdges(w, o.edges, order); err != nil {
		return blame(o.Span, err)
	}
	binder := c.frames(w, relation{})
	for i := 0; i < len(o.calls) && err == nil; i++ {
		*o.values[i], err = binder.Call(o.calls[i])
	}
	c.rows.factors[0] = w
	return cmp.Or(err, c.checkKeys(keys.IDs()...))
}
