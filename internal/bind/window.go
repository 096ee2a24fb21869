package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that come down to a Window.

// newWindow returns one with no order or measures yet, and the keys of its order.
func (b *Binder) newWindow(verb string, input relation, by []string, order []spec.SortKey) (*logical.Window, []logical.SortKey, error) {
	keys, err := b.keys(input, by)
	if err != nil {
		return nil, nil, err
	}
	sorted, err := b.sortKeys(input, order)
	return &logical.Window{Unary: logical.Over(input.Node), Verb: verb, By: keys}, sorted, err
}

// byValue lets numbers in untyped text tie when they are equal, however they are spelt.
func byValue(keys []logical.SortKey) (order []logical.WindowKey) {
	for _, k := range keys {
		k.ByValue = true
		order = append(order, logical.WindowKey{Value: k.Reference().Ordered(), Order: k.Order})
	}
	return order
}

func (b *Binder) window(q *spec.Window, input relation) (logical.Node, error) {
	switch {
	case q.Aggregates.Text == "":
		return nil, usagef("window needs %v", opt.Agg)
	case q.MinPeriods < 0:
		return nil, usagef("%v cannot be negative", opt.MinPeriods)
	}
	w, order, err := b.newWindow("window", input, q.By, q.Order)
	if err == nil {
		w.MinPeriods, err = q.MinPeriods, setFrame(w, q, order)
	}
	if err != nil {
		return nil, err
	}
	added, err := b.frames(w, input).Bind(b.inRun(q.Aggregates))
	if err != nil {
		return nil, err
	}
	result := b.project(w, append(input.columns.References(), added...))
	return result, checkNewNames(result, len(input.columns), "name the new one otherwise, with \"as\"")
}

// frames returns a binder that adds its calls to a window, whose frame and order are set.
func (b *Binder) frames(w *logical.Window, input relation) aggregates.Binder {
	binder := b.aggregates(aggregates.Frames, input, b.scope(input), &w.Measures)
	binder.Cumulative = w.Frame.Edges[0].Unbounded
	binder.RowNumber = func(by []*expr.Expr, order []expr.SortKey) (*expr.Expr, error) {
		under, number, err := b.numberUnder(&w.Unary, w.By, by, order)
		if order == nil {
			under.Order = slices.Clone(w.Order)
		}
		return number, err
	}
	return binder
}

// fill takes, for each cell, the last or the first value of a frame that ends or begins with it.
func (b *Binder) fill(q *spec.Fill, input relation) (logical.Node, error) {
	direction := cmp.Or(q.Direction, spec.Forward)
	if direction != spec.Forward && direction != spec.Backward {
		return nil, usagef("%q is not a direction", direction).Hintf("%v takes forward or backward", opt.Direction)
	}
	w, order, err := b.newWindow("fill", input, q.By, q.Order)
	if err != nil {
		return nil, err
	}
	w.Order = byValue(order)
	filled, err := b.columns(input, q.Columns)
	if len(filled) == 0 {
		used := slices.Clone(w.By)
		for _, k := range order {
			used = append(used, k.Column)
		}
		filled = input.without(used)
	}
	position := int64(-1)
	if w.Frame.Edges = [2]window.Edge{{Unbounded: true}}; direction == spec.Backward {
		position, w.Frame.Edges = 0, [2]window.Edge{1: {Unbounded: true}}
	}
	columns, positionOf := input.columns.References(), input.columns.Positions()
	for _, c := range filled {
		call := aggregates.ValueAt(c.Reference().Present(), position)
		call.IgnoreNulls, call.Text = true, c.Name
		columns[positionOf(c.ID)].Expr = b.measurer(&w.Measures)(call)
	}
	return b.project(w, columns), err
}

// setFrame sets the frame and the order. As in SQL, the usual frame reaches from the start to the row's last peer.
func setFrame(w *logical.Window, q *spec.Window, order []logical.SortKey) error {
	if q.Rows != "" && q.Range != "" {
		return usagef("pass either %v or %v", opt.Rows, opt.Range)
	}
	flag, text := opt.Rows, cmp.Or(q.Rows, q.Range, "unbounded,current")
	if w.Frame.Range = q.Rows == ""; w.Frame.Range {
		flag = opt.Range
	}
	edges := strings.Split(text, ",")
	if len(edges) != 2 {
		return usagef("%s takes how far to reach before the row and after it, and not %q", flag, text).Hintf("as in 2,0 or unbounded,current")
	}
	return setEdges(w, [2]string(edges), order)
}

// setEdges takes how far a frame reaches before the row and after it, and sets the order.
func setEdges(w *logical.Window, edges [2]string, order []logical.SortKey) error {
	var scale *expr.Scale
	for side, text := range edges {
		var err error
		switch edge, text := &w.Frame.Edges[side], strings.ToLower(strings.TrimSpace(text)); {
		case text == "unbounded":
			edge.Unbounded = true
		case text == "current" || text == "0":
		case !w.Frame.Range:
			rows, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return usagef("%q is not a number of rows", text).Hintf("%v takes whole numbers, or unbounded", opt.Rows)
			}
			edge.Rows = min(max(rows, -aggregates.MaxOffset), aggregates.MaxOffset)
		default:
			if scale == nil {
				if scale, err = orderByDistance(w, order); err != nil {
					return err
				}
			}
			text, inward := strings.CutPrefix(text, "-")
			distance, check, err := scale.Distance(text)
			if err != nil {
				return err
			}
			*edge, w.Checks = window.Edge{Distance: &distance, Inward: inward}, append(w.Checks, check)
		}
	}
	if scale == nil {
		w.Order = byValue(order)
	}
	return nil
}

func orderByDistance(w *logical.Window, order []logical.SortKey) (*expr.Scale, error) {
	if len(order) != 1 {
		return nil, usagef("a distance in %v needs one column in %v, and there are %d", opt.Range, opt.Order, len(order))
	}
	k := order[0]
	scale, err := distanceScale([2]*expr.Expr{k.Reference(), k.Reference()}, diag.Textf("a distance in %v", opt.Range), k.Name)
	if err != nil {
		return nil, err
	}
	k.AsCoordinates = true
	w.Order, w.Frame.Floats = []logical.WindowKey{{Value: scale.Coordinates(left, false), Order: k.Order}}, scale.Floats()
	return scale, nil
}
