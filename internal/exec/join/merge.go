package join

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/kernel/key"
)

// MergeOrder is the order that both sides share, on the first of the join's keys.
type MergeOrder struct {
	Orders []key.Order
	Types  []column.Type
}

func (r *run) merged(ctx context.Context, to targets) error {
	hint := diag.Textf("the file says that it is sorted, and is not: %v", opt.Algorithm.Pass("hash"))
	if r.Options.Sorted {
		hint = diag.Textf("sort both inputs on the keys, or leave out %v; if they are in order as numbers, times or bytes, %v", opt.Sorted, opt.KeyType.Pass())
	}
	r.skipAhead()
	var inputs [2]*sort.Input
	for side, reading := range r.readings {
		inputs[side] = &sort.Input{Schema: reading.side.Schema, Keys: reading.side.Keys, Rules: reading.side.Rules, Orders: r.Merge.Orders, Types: r.Merge.Types, Hint: hint, Run: r.input(side, exec.Request{})}
	}
	// Rows that only the build side has come last, so they wait in a sort that has no keys.
	fields, _ := r.results()
	waiting := sort.NewSorter(r.Env, fields, nil)
	defer waiting.Release()
	if r.Kind.Keeps(r.Build == left) && len(fields) > 0 {
		to[3] = waiting
	}
	merge := &Merger{Build: inputs[r.Build], Probe: inputs[1-r.Build], Sinks: to[:]}
	merge.Join = func(ctx context.Context, env exec.Env, w Range, sinks []exec.Sink) error {
		report, err := r.joinFeeds(ctx, env, r.prober(targets(sinks)), feedOf(env, w.Build), feedOf(env, w.Probe))
		r.total.add(report)
		return err
	}
	merge.Rest = func(ctx context.Context, rest Range) error {
		other := *r
		other.rest = &rest
		return other.hashed(ctx, exec.Request{}, to)
	}
	if err := merge.Run(ctx, r.Env); err != nil {
		return err
	}
	return waiting.Emit(ctx, to[0])
}
