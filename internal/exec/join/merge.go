package join

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
)

// Range is the rows of both sides of a merge join whose keys lie in one range. It can be joined by itself.
type Range struct{ Build, Probe format.Source }

// MergeOrder is the order that both sides share, on some of the join's keys.
type MergeOrder struct {
	Keys   []int // among the join's
	Orders []key.Order
	Types  []column.Type
}

func (r *run) merged(ctx context.Context, to targets) error {
	hint := diag.Textf("the file says that it is sorted, and is not: %v", opt.Algorithm.Pass("hash"))
	if r.Options.Sorted {
		hint = diag.Textf("sort both inputs on the keys, or leave out %v; if they are in another order, %v; if in order as numbers, times or bytes, %v",
			opt.Sorted, opt.SortedBy.Pass(), opt.KeyType.Pass())
	}
	r.skipAhead()
	var inputs [2]*sort.Input
	for side, reading := range r.readings {
		inputs[side] = &sort.Input{Schema: reading.side.Schema, Orders: r.Merge.Orders, Types: r.Merge.Types, Hint: hint, Run: r.input(side, exec.Request{})}
		for _, k := range r.Merge.Keys {
			inputs[side].Keys, inputs[side].Rules = append(inputs[side].Keys, reading.side.Keys[k]), append(inputs[side].Rules, reading.side.Rules[k])
		}
	}
	// Rows that only the build side has come last, so they wait in a sort that has no keys.
	fields, _ := r.results()
	waiting := sort.NewSorter(r.Env, fields, nil)
	defer waiting.Release()
	if r.Kind.Keeps(r.Build == left) && len(fields) > 0 {
		to[3] = waiting
	}
	merge := &sort.Ranges{Inputs: []*sort.Input{inputs[r.Build], inputs[1-r.Build]}, Sinks: to[:]}
	merge.Each = func(ctx context.Context, env exec.Env, rows []format.Source, sinks []exec.Sink) error {
		report, err := r.joinFeeds(ctx, env, r.prober(targets(sinks)), feedOf(env, rows[0]), feedOf(env, rows[1]))
		r.total.add(report)
		return err
	}
	merge.Rest = func(ctx context.Context, rows []format.Source) error {
		other := *r
		other.rest = &Range{rows[0], rows[1]}
		return other.hashed(ctx, exec.Request{}, to)
	}
	if err := merge.Run(ctx, r.Env); err != nil {
		return err
	}
	return waiting.Emit(ctx, to[0])
}
