package plan

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spec"
)

// bindFrame sets the frame and the order. As in SQL, the usual frame reaches from the start to the row's last peer.
func (n *windowNode) bindFrame(w *spec.Window, order []key.SortKey) error {
	if w.Rows != "" && w.Range != "" {
		return spec.Errorf(spec.UsageError, "pass either --rows or --range")
	}
	frame, flag, text := &n.spec.Frame, "--rows", cmp.Or(w.Rows, w.Range, "unbounded,current")
	if frame.Range = w.Rows == ""; frame.Range {
		flag = "--range"
	}
	edges := strings.Split(text, ",")
	if len(edges) != 2 {
		return spec.Errorf(spec.UsageError, "%s takes how far to reach before the row and after it, and not %q", flag, text).
			Hintf("as in 2,0 or unbounded,current")
	}
	var scale *expr.Scale
	for side, edge := range edges {
		var err error
		switch edge = strings.ToLower(strings.TrimSpace(edge)); {
		case edge == "unbounded":
			frame.Edges[side].Unbounded = true
		case edge == "current" || edge == "0":
		case !frame.Range:
			rows, err := strconv.ParseInt(edge, 10, 64)
			if err != nil {
				return spec.Errorf(spec.UsageError, "%q is not a number of rows", edge).Hintf("--rows takes whole numbers, or unbounded")
			}
			frame.Edges[side].Rows = min(max(rows, -maxOffset), maxOffset)
		default:
			if scale == nil {
				scale, err = n.orderByPoints(order)
			}
			if err == nil {
				frame.Edges[side], err = n.distance(scale, edge)
			}
		}
		if err != nil {
			return err
		}
	}
	if scale == nil {
		n.orderBy(order)
	}
	return nil
}

func (n *windowNode) orderByPoints(order []key.SortKey) (*expr.Scale, error) {
	if len(order) != 1 {
		return nil, spec.Errorf(spec.UsageError, "a distance in --range needs one column in --order, and there are %d", len(order))
	}
	k, field := order[0], n.schema[order[0].Position]
	scale, err := distanceScale([2]*expr.Expr{n.reference(k.Position), n.reference(k.Position)}, "a distance in --range", field.Name)
	if err != nil {
		return nil, err
	}
	k.Position, k.AsPoints = n.operand(scale.Points(left, false)).Position, true
	n.spec.Order, n.spec.Frame.Floats = []key.SortKey{k}, scale.Floats()
	return scale, nil
}

func (n *windowNode) distance(scale *expr.Scale, text string) (window.Edge, error) {
	text, inward := strings.CutPrefix(text, "-")
	distance, check, err := scale.Distance(text)
	n.checks = append(n.checks, check)
	return window.Edge{Distance: &distance, Inward: inward}, err
}

// distanceScale returns the scale on which the values of two columns have distances, which the named thing needs.
func distanceScale(sides [2]*expr.Expr, needing, name string) (*expr.Scale, error) {
	e, err := expr.Compare(expr.Less, sides[left], sides[right])
	if err != nil {
		return nil, err
	}
	c, _ := e.Comparison()
	scale, ok := c.Scale(true)
	if !ok {
		return nil, spec.Errorf(spec.UsageError, "%s needs numbers or times, and %q is %s", needing, name, sides[left].Type)
	}
	return scale, nil
}
