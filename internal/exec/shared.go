package exec

import (
	"context"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// This file has what lets operators in several processes come to the result that one would.

// StateSchema returns the columns of the groups' states. The first is equal exactly when their keys are.
func (g *Group) StateSchema() column.Schema { return group.StateSchema(len(g.functions)) }

// EmitStates is Emit for groups that are still to be merged with those of other rows.
func (g *Group) EmitStates(ctx context.Context, sink Sink) error {
	g.givesStates = true
	return g.emitAll(ctx, sink)
}

// FeedStates returns a sink for what EmitStates gives.
func (g *Group) FeedStates() Sink { return stateFeed{g} }

type stateFeed struct{ *Group }

func (f stateFeed) Consumer() Consumer {
	return stateMerger{groupFeed{Group: f.Group}.Consumer().(*groupWorker)}
}

type stateMerger struct{ *groupWorker }

func (m stateMerger) Push(ctx context.Context, states *column.Batch) error {
	return m.merge(ctx, states)
}

// Assume says, before any row comes, what the cells of untyped keys are elsewhere. Kinds is by key.
func (s *Sort) Assume(kinds []key.CellKinds) {
	for i, k := range kinds {
		s.kinds[i].Or(uint32(k))
	}
}

// Texts returns the positions of the untyped text whose order matters, ascending.
func (w *Window) Texts() []int { return slices.Sorted(maps.Keys(w.kinds)) }

// Assume says, before Emit, what the cells of each of Texts are elsewhere.
func (w *Window) Assume(kinds []key.CellKinds) {
	for i, position := range w.Texts()[:len(kinds)] {
		w.kinds[position].Or(uint32(kinds[i]))
	}
}

// From makes the count begin at first, which Rows then includes. It returns e.
func (e *Enumerate) From(first int64) *Enumerate {
	e.rows = first
	return e
}

// Profiles returns, once all rows have passed, what each column's cells have been.
func (t *Typing) Profiles() []column.Profile { return t.total }

// Assume makes Decide go by profiles that were made elsewhere.
func (t *Typing) Assume(profiles []column.Profile) { t.total = profiles }

// TooManyRows is the error of a join that gives more rows than --max-rows allows.
func TooManyRows(most int64) error {
	return spec.Errorf(spec.CheckError, "the join gives more than %s", spec.Count(most, "row")).
		Hintf("raise --max-rows, or look for repeated keys with --validate")
}
