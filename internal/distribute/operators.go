package distribute

import (
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/exec/cluster"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/exec/profile"
	"github.com/tenon/tenon/internal/exec/reshape"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/exec/subplan"
	"github.com/tenon/tenon/internal/exec/window"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/physical"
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
	case *subplan.Shared:
		return s.distributeShared(n)
	case *subplan.Recursive:
		return s.distributeRecursive(step, n)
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
	case *cluster.Cluster:
		return s.alone(n, "find clusters in one task", []*exec.Operator{&n.Input}, nil)
	case *profile.Profile:
		return s.alone(n, "describe in one task", []*exec.Operator{&n.Input}, nil)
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
	case *logical.Filter, *logical.Project, *logical.Unnest, *logical.Unpivot, *logical.Program, *logical.Number, *logical.Changes:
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

// whole brings some columns of an operator to one task, in order. That task reads a file itself, and so knows where each row is from.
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

// alone runs an operator in one task. It needs the given columns of each input or, if those are nil, all.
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

func (s *Plan) distributeLimit(n *stream.Limit, d demand) (share, error) {
	from, err := s.distribute(n.Input, demand{columns: d.columns, order: localOrder})
	if err != nil {
		return from, err
	}
	from = s.firstOfFirst(from, d.columns, "take the first "+diag.Count(n.Offset+n.Rows, "row"), func(rows exec.Operator) exec.Operator {
		return &stream.Limit{Unary: exec.Over(rows), Rows: n.Offset + n.Rows, Drain: n.Drain}
	})
	if n.Offset > 0 {
		n.Input = from.Operator
		from = from.with(n).then("pass over %s", diag.Count(n.Offset, "row"))
	}
	return from, nil
}

// firstOfFirst takes the first rows of each task, and then the first of those.
func (s *Plan) firstOfFirst(from share, columns []int, title string, first func(exec.Operator) exec.Operator) share {
	if from.tasks() > 1 {
		from = s.gather(from.with(first(from.Operator)).then("%s", title), columns)
	}
	return from.with(first(from.Operator)).then("%s", title)
}
