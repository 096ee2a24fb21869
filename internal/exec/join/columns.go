package join

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// reading is the columns of one side that a run needs. They are known by their positions in the side's schema, which the
// hidden columns follow, and then the ordinal.
type reading struct {
	node    exec.Operator
	columns []int // ascending
	side    *Side
	// payload is the same columns as they are held: first the ones that the residual reads, then the ones that leave the
	// join, then the rest. Whoever fetches rows can thus stop early.
	payload         []int
	needed          map[int]bool // the same, as a set
	tested, leaving int          // how many of payload are in the first group, and in the first two
	visible         []int        // what its unmatched rows have: its own columns if those are written, and the ordinal
	ordinal         int          // or exec.Absent
}

func (r *reading) need(positions ...int) {
	for _, position := range positions {
		if position != exec.Absent && !r.needed[position] {
			r.payload, r.needed[position] = append(r.payload, position), true
		}
	}
}

func (n *Join) reading(side int, wanted []int, numbered bool) *reading {
	s := &n.Sides[side]
	r, added := &reading{node: s.Operator, needed: map[int]bool{}, ordinal: exec.Absent}, s.Hidden
	if s.Unmatched != nil {
		r.visible = s.Schema().Positions()
	}
	if numbered && s.HasOrdinals {
		added = append(slices.Clip(added), expr.Named{Name: exec.OrdinalField.Name, Expr: expr.Reference(len(s.Schema()), exec.OrdinalField)})
	}
	if added != nil {
		r.node = stream.NewProject(s.Operator, append(expr.References(s.Schema()), added...))
	}
	if numbered {
		if !s.HasOrdinals {
			r.node = &stream.Number{Unary: exec.Over(r.node)}
		}
		r.ordinal = len(r.node.Schema()) - 1
		r.visible = append(r.visible, r.ordinal)
	}
	for _, e := range n.Residual {
		for _, position := range e.Columns() {
			if position -= n.shift(side); position >= 0 && position < len(s.Schema()) {
				r.need(position)
			}
		}
	}
	r.tested = len(r.payload)
	for _, c := range wanted {
		r.need(n.From[c][side])
	}
	if r.need(r.ordinal); s.Unmatched != nil {
		r.need(r.visible...)
	}
	r.leaving = len(r.payload)
	r.need(slices.Concat(n.Search.columns(side), n.Similar.columns(side), s.Keys, s.Checked)...)
	r.columns = column.Ascending(slices.Clone(r.payload))
	r.side = &Side{
		Name: spec.SideNames[side], Schema: r.node.Schema().Select(r.columns), Keys: column.Within(r.columns, s.Keys), Rules: s.Rules,
		NullsEqual: n.Options.NullsEqual,
	}
	return r
}

// own returns a sink for batches of the given columns that passes the visible ones to next, unless that is nil.
func (r *reading) own(columns []int, next exec.Sink) exec.Sink {
	if next == nil {
		return nil
	}
	return &exec.Convert{Schema: r.node.Schema().Select(r.visible), From: column.Within(columns, r.visible), Next: next}
}

// results returns the columns that the run makes, and where each comes from. Any ordinals come last, the leading side's first.
func (r *run) results() (fields column.Schema, from [][2]int) {
	for _, c := range r.wanted {
		fields, from = append(fields, r.Fields[c]), append(from, r.From[c])
	}
	if r.merges || r.numbered && len(r.wanted) > 0 {
		for _, side := range []int{r.Leading, 1 - r.Leading} {
			if r.Kind.LeftOnly() {
				side = left
			}
			source := [2]int{exec.Absent, exec.Absent}
			if source[side] = r.readings[side].ordinal; source[side] != exec.Absent {
				fields, from = append(fields, exec.OrdinalField), append(from, source)
			}
		}
	}
	return fields, from
}

// reordered lets work send its rows with ordinals, and then sorts them into to. The matches of one leading row must come
// in their order.
func (r *run) reordered(ctx context.Context, to targets, work func(*run, targets) error) error {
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
	var sorts [len(to)]sort.Restore
	for i, schema := range schemas {
		switch isResult := ordinals[i] == 2; {
		case to[i] == nil || len(schema) == 0:
		case isResult && r.Unordered:
			unordered[i] = exec.Pick(column.Positions(0, len(schema)-ordinals[i]), to[i])
		default:
			sorts[i] = sort.NewRestore(r.Env, schema[:len(schema)-ordinals[i]], nil)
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

// sortedByOrdinals is reordered for rows that have their ordinals already, and keep them.
func (r *run) sortedByOrdinals(ctx context.Context, to targets, work func(*run, targets) error) error {
	fields, _ := r.results()
	sorter := sort.NewSorter(r.Env, fields, []key.SortKey{{Position: len(fields) - 2}, {Position: len(fields) - 1}})
	defer sorter.Release()
	unordered, sink := *r, to[0]
	unordered.keepsOrder, to[0] = false, sorter
	if err := work(&unordered, to); err != nil {
		return err
	}
	return sorter.Emit(ctx, sink)
}

// Needs returns the columns of a side that the join reads to make the wanted ones.
func (n *Join) Needs(side int, wanted []int) (columns []int) {
	s := &n.Sides[side]
	for _, position := range n.reading(side, wanted, false).columns {
		if own := len(s.Schema()); position < own {
			columns = append(columns, position)
		} else {
			columns = append(columns, s.Hidden[position-own].Columns()...)
		}
	}
	return column.Ascending(columns)
}
