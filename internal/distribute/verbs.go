package distribute

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/exec/reshape"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/exec/window"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
)

// distribute shares a step's rows among tasks. The step belongs to the share from then on.
func (s *Plan) distribute(node exec.Operator, d demand) (share, error) {
	if len(d.columns) == 0 { // rows that are only counted
		d.order = anyOrder
	}
	step := node.(*physical.Step)
	from, err := s.distributeOperator(step, d)
	if title := step.Title(); title != "" && isRowWise(step) {
		from = from.then("%s", title)
	}
	step.Operator = from.Operator
	return from.with(step), err
}

func (s *Plan) distributeOperator(step *physical.Step, d demand) (share, error) {
	switch n := step.Operator.(type) {
	case *stream.Scan:
		return s.distributeScan(step, d.tasks, false)
	case *stream.Union:
		return s.distributeUnion(n, d)
	case *stream.Limit:
		return s.distributeLimit(n, d)
	case *stream.Number:
		n.Step, d.order = s.enumerate, localOrder
	case *stream.Program:
		if n.Statements.InOrder {
			return s.alone(n, "one task, since ^tsid counts the rows in order", []*exec.Operator{&n.Input}, [][]int{n.Needs(d.columns)})
		}
	case *sort.Sort:
		if n.Top > 0 {
			return s.distributeTop(n, d)
		}
		return s.distributeSort(n, d)
	case *sort.Merge:
		return s.alone(n, "merge in one task, since it checks the order of every row", pointersTo(n.Inputs), nil)
	case *join.Join:
		return s.distributeJoin(step, n, d)
	case *aggregate.Aggregate:
		return s.distributeAggregate(step, n, d)
	case *window.Window:
		return s.distributeWindow(n, d)
	case *reshape.Offer:
		return s.distributeOffers(n, d)
	case *reshape.Redraw:
		return s.distributeRedraw(n, d)
	case *write.Describe:
		return s.alone(n, "schema in one task", []*exec.Operator{&n.Input}, nil)
	}
	return s.inPlace(step.Operator.(exec.Pipe), d)
}

// inPlace leaves the rows in the tasks that have its input's.
func (s *Plan) inPlace(n exec.Pipe, d demand) (share, error) {
	d.columns = n.Needs(d.columns)
	from, err := s.distribute(*n.Source(), d)
	*n.Source() = from.Operator
	return from.with(n), err
}

// isRowWise reports whether a step works on each row by itself.
func isRowWise(step *physical.Step) bool {
	switch step.Node.(type) {
	case *logical.Filter, *logical.Project, *logical.Unnest, *logical.Unpivot, *logical.Program, *logical.Number:
		return true
	default:
		return false
	}
}

func pointersTo(nodes []exec.Operator) (pointers []*exec.Operator) {
	for i := range nodes {
		pointers = append(pointers, &nodes[i])
	}
	return pointers
}

// whole brings some columns of a node to one task, in order. That task reads a file itself, and so knows where each row is from.
func (s *Plan) whole(node exec.Operator, columns []int) (share, error) {
	if step := node.(*physical.Step); step.Files() != nil {
		from, err := s.distributeScan(step, 0, true)
		step.Operator = from.Operator
		return from.with(step), err
	}
	from, err := s.distribute(node, demand{columns: columns, order: localOrder})
	if err != nil {
		return from, err
	}
	return s.gather(from, columns), nil
}

// alone runs a node in one task. It needs the given columns of each input or, if those are nil, all.
func (s *Plan) alone(node exec.Operator, why string, inputs []*exec.Operator, columns [][]int) (share, error) {
	one := taskSet{tasks: 1}
	for i, input := range inputs {
		needed := (*input).Schema().Positions()
		if columns != nil {
			needed = columns[i]
		}
		from, err := s.whole(*input, needed)
		if err != nil {
			return from, err
		}
		*input, one = from.Operator, one.beside(from.sets[0])
	}
	return share{node, []taskSet{one}}.then("%s", why), nil
}

// distributeScan gives each split a task, of which it tries to make at least so many, or else gives one task all.
func (s *Plan) distributeScan(step *physical.Step, least int, inOneTask bool) (_ share, err error) {
	n, scan := step.Files(), step.Operator
	if n == nil {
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

func (s *Plan) distributeLimit(n *stream.Limit, d demand) (share, error) {
	from, err := s.distribute(n.Input, demand{columns: d.columns, order: localOrder})
	if err != nil {
		return from, err
	}
	return s.firstOfFirst(from, d.columns, "take the first "+diag.Count(n.Rows, "row"), func(rows exec.Operator) exec.Operator {
		return &stream.Limit{Unary: exec.Over(rows), Rows: n.Rows, Drain: n.Drain}
	}), nil
}

// firstOfFirst takes the first rows of each task, and then the first of those.
func (s *Plan) firstOfFirst(from share, columns []int, title string, first func(exec.Operator) exec.Operator) share {
	if from.tasks() > 1 {
		from = s.gather(from.with(first(from.Operator)).then("%s", title), columns)
	}
	return from.with(first(from.Operator)).then("%s", title)
}

// rowCounts is the stages that count the rows of a share's tasks, after which starts returns the rows before each task, and then all.
type rowCounts struct {
	stages []int
	starts func() ([]int64, error)
}

// distributeOffers counts each task's rows first, since a row's number decides whether a sample is offered it.
func (s *Plan) distributeOffers(n *reshape.Offer, d demand) (share, error) {
	from, err := s.distribute(n.Input, demand{columns: d.columns[:len(d.columns)-1], order: localOrder})
	if n.Input = from.Operator; err != nil {
		return from, err
	}
	var counts rowCounts
	counts.stages, counts.starts = survey(s, from.then("count the rows"), func(ctx context.Context) (int64, error) {
		count := new(exec.Count)
		err := from.Run(ctx, exec.Request{}, count)
		return count.Rows(), err
	}, func(counts []int64) []int64 {
		starts := []int64{0}
		for i, count := range counts {
			starts = append(starts, starts[i]+count)
		}
		return starts
	})
	s.counted[n] = counts
	return from.hearing(counts.stages).with(s.after(func() error {
		starts, err := counts.starts()
		if err == nil {
			n.Before, n.Continued = starts[s.place], s.place < from.tasks()-1
		}
		return err
	}, n)).then("offer rows to the sample"), nil
}

func (s *Plan) distributeRedraw(n *reshape.Redraw, d demand) (share, error) {
	from, err := s.alone(n, "draw with replacement, in one task", []*exec.Operator{&n.Input}, [][]int{d.columns})
	if err != nil {
		return from, err
	}
	return from.hearing(s.counted[n.Offers].stages).with(s.after(func() error {
		starts, err := s.counted[n.Offers].starts()
		if err == nil {
			n.Offers.Rows = starts[len(starts)-1]
		}
		return err
	}, n)), nil
}
