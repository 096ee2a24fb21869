package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

// spread shares a node's rows among tasks. The node belongs to the share from then on.
func (s *Spread) spread(node Node, d demand) (from share, err error) {
	if len(d.columns) == 0 { // rows that are only counted
		d.order = anyOrder
	}
	switch n := node.(type) {
	case *step:
		title, _ := describe(n.Node)
		inPlace := rowWiseInput(n.Node) != nil
		if from, err = s.spread(n.Node, d); inPlace {
			from = from.then("%s", title)
		}
		n.Node = from.Node
		return from.with(n), err
	case *titledNode:
		return s.spread(n.Node, d)
	case lookupTable:
		return s.spread(n.Node, d)
	case *files.Table:
		return s.spreadScan(n, d.tasks, false)
	case *concatNode:
		return s.spreadConcat(n, d)
	case *headNode:
		return s.spreadHead(n, d)
	case *sortNode:
		return s.spreadSort(n, d)
	case *joinNode:
		return s.spreadJoin(n, d)
	case *groupNode:
		return s.spreadGroup(n, d)
	case *dedupNode:
		return s.spreadDedup(n, d)
	case *windowNode:
		return s.spreadWindow(n, d)
	case *offerNode:
		return s.spreadOffers(n, d)
	case *redrawNode:
		return s.spreadRedraw(n, d)
	case *mergeNode:
		return s.alone(n, "merge in one task, since it checks the order of every row", pointersTo(n.inputs), nil)
	case *describeNode:
		return s.alone(n, "schema in one task", []*Node{&n.input}, nil)
	case *programNode:
		if n.program.InOrder {
			return s.alone(n, "one task, since ^tsid counts the rows in order", []*Node{&n.Node}, [][]int{n.program.Needs(d.columns)})
		}
	}
	input := rowWiseInput(node)
	if input == nil {
		return from, spec.Errorf(spec.UsageError, "a cluster reads only files, and not %s", node.Name())
	}
	d.columns = s.needs(node, input, d.columns)
	from, err = s.spread(*input, d)
	*input = from.Node
	return from.with(node), err
}

// rowWiseInput returns the input of a node that works on each row by itself, and otherwise nil.
func rowWiseInput(node Node) *Node {
	switch n := node.(type) {
	case *filterNode:
		return &n.Node
	case *computeNode:
		return &n.Node
	case *explodeNode:
		return &n.Node
	case *unpivotNode:
		return &n.Node
	case *programNode:
		return &n.Node
	}
	return nil
}

var errOnlyAsked = errors.New("no rows were wanted")

// needs returns the columns that a node asks its one input for, when it is asked for some of its own.
func (s *Spread) needs(node Node, input *Node, columns []int) (asked []int) {
	defer func(own Node) { *input = own }(*input)
	*input = s.inPlaceOf(*input, 1, func(_ context.Context, want Request, _ exec.Sink) error {
		asked = want.Columns
		return errOnlyAsked
	})
	_ = node.Run(s.ctx, Request{Columns: columns}, new(exec.Count)) // which is errOnlyAsked
	return asked
}

func pointersTo(nodes []Node) (pointers []*Node) {
	for i := range nodes {
		pointers = append(pointers, &nodes[i])
	}
	return pointers
}

// whole brings some columns of a node to one task, in order. That task reads a file itself, and so knows where each row is from.
func (s *Spread) whole(node Node, columns []int) (share, error) {
	if own, ok := node.(*step); ok {
		if scan, ok := own.Node.(*files.Table); ok {
			from, err := s.spreadScan(scan, 0, true)
			own.Node = from.Node
			return from.with(own), err
		}
	}
	from, err := s.spread(node, demand{columns: columns, order: localOrder})
	if err != nil {
		return from, err
	}
	return s.gather(from, columns), nil
}

// alone runs a node in one task. It needs the given columns of each input or, if those are nil, all.
func (s *Spread) alone(node Node, why string, inputs []*Node, columns [][]int) (share, error) {
	one := crew{tasks: 1}
	for i, input := range inputs {
		needed := (*input).Schema().Positions()
		if columns != nil {
			needed = columns[i]
		}
		from, err := s.whole(*input, needed)
		if err != nil {
			return from, err
		}
		*input, one = from.Node, one.beside(from.crews[0])
	}
	return share{node, []crew{one}}.then("%s", why), nil
}

// spreadScan gives each split a task, of which it tries to make at least so many, or else gives one task all.
func (s *Spread) spreadScan(n *files.Table, least int, inOneTask bool) (_ share, err error) {
	splits, isCut := s.splits[n.Spec()]
	if !isCut {
		stored := n.StoredBytes()
		tasks := max(s.tasksFor(float64(stored)), least)
		// A little more than an even share, so that what is left over makes no split of its own.
		if splits, err = s.plan.Inputs.Split(s.ctx, n.Spec(), stored/int64(tasks)*17/16+1); err != nil {
			return share{}, err
		}
		s.splits[n.Spec()] = splits
	}
	if inOneTask {
		splits.List = []spec.Split{{Pieces: splits.Share(0, len(splits.List)).Pieces}}
	}
	own := s.inPlaceOf(n, len(splits.List), func(ctx context.Context, want Request, sink exec.Sink) error {
		n.ReadOnly(splits.List[s.place].Pieces)
		return n.Run(ctx, want, sink)
	})
	return share{own, []crew{{tasks: len(splits.List)}}}.then("scan %s, in %s", n.Name(), spec.Count(int64(len(splits.List)), "split")), nil
}

// spreadConcat puts the inputs' tasks one after another.
func (s *Spread) spreadConcat(n *concatNode, d demand) (share, error) {
	var crews []crew
	starts := []int{0}
	for i, input := range n.inputs {
		own := demand{order: d.order, tasks: d.tasks / len(n.inputs)}
		for position, place := range n.places[i] {
			if slices.Contains(d.columns, place) {
				own.columns = append(own.columns, position)
			}
		}
		from, err := s.spread(input, own)
		if err != nil {
			return from, err
		}
		n.inputs[i], starts = from.Node, append(starts, starts[i]+from.tasks())
		for _, c := range from.crews {
			if last := len(crews) - 1; last >= 0 && c.shuffles == nil && crews[last].shuffles == nil && !c.follows && !crews[last].follows {
				crews[last] = crews[last].beside(c)
				crews[last].tasks += c.tasks
			} else {
				crews = append(crews, c)
			}
		}
	}
	return share{s.inPlaceOf(n, starts[len(n.inputs)], func(ctx context.Context, want Request, sink exec.Sink) error {
		defer func(place int) { s.place = place }(s.place)
		after, _ := slices.BinarySearch(starts, s.place+1)
		s.place -= starts[after-1]
		return n.runInput(ctx, after-1, want, sink)
	}), crews}, nil
}

// spreadHead takes the first rows of each task, and then the first of those. After a sort, it needs only each task's least.
func (s *Spread) spreadHead(n *headNode, d demand) (share, error) {
	input, columns := n.Node, d.columns
	first := func(rows Node) Node { return &headNode{rows, n.rows, n.drain} }
	title := "take the first " + spec.Count(n.rows, "row")
	if sort, ok := input.(*step).Node.(*sortNode); ok && len(columns) > 0 && !sort.hasUntypedKeys() && float64(n.rows) < traitsOf(sort).rows/float64(s.cluster.Slots) {
		input, title = sort.Node, "sort, and "+title
		columns, _ = withKeys(columns, sort.keys)
		first = func(rows Node) Node {
			return &headNode{&sortNode{Node: rows, env: s.env, keys: sort.keys}, n.rows, n.drain}
		}
	}
	from, err := s.spread(input, demand{columns: columns, order: localOrder})
	if err != nil {
		return from, err
	}
	if from.tasks() > 1 {
		from = s.gather(from.with(first(from.Node)).then("%s", title), columns)
	}
	return from.with(first(from.Node)).then("%s", title), nil
}

// spreadOffers counts each task's rows first, since a row's number decides whether a sample is offered it.
func (s *Spread) spreadOffers(n *offerNode, d demand) (share, error) {
	from, err := s.spread(n.Node, demand{columns: d.columns[:len(d.columns)-1], order: localOrder})
	if n.Node = from.Node; err != nil {
		return from, err
	}
	n.counted, n.starts = survey(s, from.then("count the rows"), func(ctx context.Context) (int64, error) {
		count := new(exec.Count)
		err := from.Run(ctx, Request{}, count)
		return count.Rows(), err
	}, func(counts []int64) []int64 {
		starts := []int64{0}
		for i, count := range counts {
			starts = append(starts, starts[i]+count)
		}
		return starts
	})
	return from.hearing(n.counted).with(s.after(func() error {
		starts, err := n.starts()
		if err == nil {
			n.before, n.continued = starts[s.place], s.place < from.tasks()-1
		}
		return err
	}, n)).then("offer rows to the sample"), nil
}

func (s *Spread) spreadRedraw(n *redrawNode, d demand) (share, error) {
	from, err := s.alone(n, "draw with replacement, in one task", []*Node{&n.Node}, [][]int{d.columns})
	if err != nil {
		return from, err
	}
	return from.hearing(n.offers.counted).with(s.after(func() error {
		starts, err := n.offers.starts()
		if err == nil {
			n.offers.rows = starts[len(starts)-1]
		}
		return err
	}, n)), nil
}
