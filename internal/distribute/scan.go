package distribute

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
)

// distributeScan gives each split a task, of which it tries to make at least so many, or else gives one task all.
func (s *Plan) distributeScan(step *physical.Step, least int, inOneTask bool) (_ share, err error) {
	n, scan := step.Files(), step.Operator
	if n == nil && step.Exact { // constants, which every task has
		return share{scan, []taskSet{{tasks: 1}}}, nil
	} else if n == nil {
		return share{}, diag.Errorf(diag.UsageError, "a cluster reads only files, and not %s", step.Name())
	}
	splits, isCut := s.splits[n.Spec()]
	if !isCut {
		stored := n.StoredBytes()
		tasks := max(s.tasksFor(float64(stored)), least)
		// A little more than an even share, so that what is left over makes no split of its own.
		if splits, err = s.run.Inputs.Split(s.ctx, n.Spec(), stored/int64(tasks)*17/16+1); err != nil {
			return share{}, err
		}
		s.splits[n.Spec()] = splits
	}
	if inOneTask {
		splits.List = []spec.Split{{Pieces: splits.Share(0, len(splits.List)).Pieces}}
	}
	own := s.inPlaceOf(scan, len(splits.List), func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		n.ReadOnly(splits.List[s.place].Pieces)
		return scan.Run(ctx, want, sink)
	})
	return share{own, []taskSet{{tasks: len(splits.List)}}}.then("scan %s, in %s", n.Name(), diag.Count(int64(len(splits.List)), "split")), nil
}

// distributeUnion puts the inputs' tasks one after another.
func (s *Plan) distributeUnion(n *stream.Union, d demand) (share, error) {
	var sets []taskSet
	starts := []int{0}
	for i, input := range n.Inputs {
		from, err := s.distribute(input, demand{columns: n.Needs(i, d.columns), order: d.order, tasks: d.tasks / len(n.Inputs)})
		if err != nil {
			return from, err
		}
		n.Inputs[i], starts = from.Operator, append(starts, starts[i]+from.tasks())
		for _, c := range from.sets {
			if last := len(sets) - 1; last >= 0 && c.shuffles == nil && sets[last].shuffles == nil && !c.follows && !sets[last].follows {
				sets[last] = sets[last].beside(c)
				sets[last].tasks += c.tasks
			} else {
				sets = append(sets, c)
			}
		}
	}
	return share{s.inPlaceOf(n, starts[len(n.Inputs)], func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		defer func(place int) { s.place = place }(s.place)
		after, _ := slices.BinarySearch(starts, s.place+1)
		s.place -= starts[after-1]
		return n.RunInput(ctx, after-1, want, sink)
	}), sets}, nil
}
