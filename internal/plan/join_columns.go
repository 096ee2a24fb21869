package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/expr"
)

// reading is the columns of one side that a run needs. They are known by their positions in the side's schema, which the
// hidden columns follow, and then the ordinal.
type reading struct {
	node    Node
	columns []int // ascending
	side    *join.Side
	// payload is the same columns as they are held: first the ones that the residual reads, then the ones that leave the
	// join, then the rest. Whoever fetches rows can thus stop early.
	payload         []int
	tested, leaving int   // how many of payload are in the first group, and in the first two
	visible         []int // what its unmatched rows have: its own columns if those are written, and the ordinal
	ordinal         int   // or exec.Absent
}

func ascending(positions []int) []int {
	slices.Sort(positions)
	return slices.Compact(positions)
}

// within returns where each of positions is in list.
func within(list, positions []int) []int {
	places := make(map[int]int, len(list))
	for i, position := range list {
		places[position] = i
	}
	found := make([]int, len(positions))
	for i, position := range positions {
		found[i] = places[position]
	}
	return found
}

func (r *reading) need(positions ...int) {
	for _, position := range positions {
		if position != exec.Absent && !slices.Contains(r.payload, position) {
			r.payload = append(r.payload, position)
		}
	}
}

func (n *joinNode) reading(side int, wanted []int, numbered bool) *reading {
	s := &n.sides[side]
	r, added := &reading{node: s.Node, ordinal: exec.Absent}, s.hidden
	if s.unmatched != nil {
		r.visible = s.Schema().Positions()
	}
	if numbered && s.hasOrdinals {
		added = append(slices.Clip(added), expr.Named{Name: ordinalField.Name, Expr: expr.Reference(len(s.Schema())+n.shift(side), ordinalField)})
	}
	if added != nil {
		r.node = newComputeNode(s.Node, append(references(s.Schema(), n.shift(side)), added...), n.shift(side))
	}
	if numbered {
		if !s.hasOrdinals {
			r.node = numberedNode{r.node}
		}
		r.ordinal = len(r.node.Schema()) - 1
		r.visible = append(r.visible, r.ordinal)
	}
	for _, e := range n.residual {
		for _, position := range e.Columns() {
			if position -= n.shift(side); position >= 0 && position < len(s.Schema()) {
				r.need(position)
			}
		}
	}
	r.tested = len(r.payload)
	for _, c := range wanted {
		r.need(n.from[c][side])
	}
	if r.need(r.ordinal); s.unmatched != nil {
		r.need(r.visible...)
	}
	r.leaving = len(r.payload)
	r.need(slices.Concat(s.points, s.keys, s.checked)...)
	r.columns = ascending(slices.Clone(r.payload))
	r.side = &join.Side{
		Name: sideNames[side], Schema: r.node.Schema().Select(r.columns), Keys: within(r.columns, s.keys), Rules: s.rules,
		NullsEqual: n.spec.NullsEqual,
	}
	return r
}

// own returns a sink for batches of the given columns that passes the visible ones to next, unless that is nil.
func (r *reading) own(columns []int, next exec.Sink) exec.Sink {
	if next == nil {
		return nil
	}
	return &exec.Convert{Schema: r.node.Schema().Select(r.visible), From: within(columns, r.visible), Next: next}
}

var ordinalField = column.Field{Name: "ordinal", Type: column.Of(column.Int64)}

// results returns the columns that the run makes, and where each comes from. Any ordinals come last, the leading side's first.
func (r *joinRun) results() (fields column.Schema, from [][2]int) {
	for _, c := range r.wanted {
		fields, from = append(fields, r.schema[c]), append(from, r.from[c])
	}
	if r.numbered && len(r.wanted) > 0 {
		for _, side := range []int{r.leading(), 1 - r.leading()} {
			if leftOnly(r.kind) {
				side = left
			}
			source := [2]int{exec.Absent, exec.Absent}
			source[side] = r.readings[side].ordinal
			fields, from = append(fields, ordinalField), append(from, source)
		}
	}
	return fields, from
}

// numberedNode adds an ordinal, which must be asked for.
type numberedNode struct{ Node }

func (n numberedNode) Schema() column.Schema {
	return append(slices.Clip(n.Node.Schema()), ordinalField)
}

func (n numberedNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	return n.Node.Run(ctx, want.With(want.Columns[:len(want.Columns)-1], want.Bounds...), &exec.Number{Next: sink})
}

// reordered lets work send its rows with ordinals, and then sorts them into to. The matches of one leading row must come
// in their order.
func (r *joinRun) reordered(ctx context.Context, to targets, work func(*joinRun, targets) error) error {
	if r.keepsOrder && len(r.wanted) > 0 {
		return r.sortedByOrdinals(ctx, to, work)
	} else if r.numbered {
		return work(r, to)
	}
	r = r.withOrdinals(true)
	fields, _ := r.results()
	schemas := [len(to)]column.Schema{0: fields, 3: fields}
	for side, reading := range r.readings {
		schemas[1+side] = reading.node.Schema().Select(reading.visible)
	}
	ordinals, unordered := [len(to)]int{2, 1, 1, 2}, to
	var sorts [len(to)]*sort.Sorter
	for i, schema := range schemas {
		switch isResult := ordinals[i] == 2; {
		case to[i] == nil || len(schema) == 0:
		case isResult && r.unordered:
			unordered[i] = exec.Pick(column.Positions(0, len(schema)-ordinals[i]), to[i])
		default:
			sorts[i] = sort.NewReorder(r.env, schema[:len(schema)-ordinals[i]], ordinals[i])
			unordered[i] = sorts[i]
			defer sorts[i].Release()
		}
	}
	err := work(r, unordered)
	for i, sort := range sorts {
		if sort != nil && err == nil {
			err = sort.Emit(ctx, to[i])
		}
	}
	return err
}
