package plan

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// This file spreads the verbs that need all the rows of one key in one task, and brings their rows back into order.

// keyed says how to share rows by their keys.
type keyed struct {
	columns, keys []int
	tasks         int
	numbered      bool
	// texts is untyped text that is ordered by time only if every cell of it is one, in whatever task.
	texts  []expr.Named
	assume func([]key.CellKinds)
	// kept, if not nil, returns the stage that leaves out rows. It is told where the keys are.
	kept func(keys []int, next exec.Sink) exec.Sink
}

// byKeys returns tasks that each have all the rows of some keys, in the order of the share. If they are numbered, their
// node has a last column of ordinals.
func (s *Spread) byKeys(from share, k keyed) share {
	keys, kinds, kindsSide := partitionKeys(within(k.columns, k.keys)), make([]key.CellKinds, len(k.texts)), s.newSide()
	var parts []uint32
	r := route{columns: k.columns, numbered: k.numbered, tasks: k.tasks, extras: k.texts, stamps: dealt.hashes}
	r.look = func(next exec.Sink) exec.Sink {
		if next = hashing(sortKeysOf(keys), next); k.kept != nil {
			return k.kept(within(k.columns, k.keys), next)
		}
		return next
	}
	r.deal = func(rows dealt) error {
		for i := range kinds {
			kinds[i] = kinds[i].With(rows.seen.Columns[len(k.columns)+i])
		}
		parts = parts[:0]
		for _, hash := range rows.hashes() {
			parts = append(parts, taskOf(hash, k.tasks))
		}
		return rows.out.Add(rows.sent, nil, parts)
	}
	if k.texts != nil {
		r.end = func() error { return s.tell(kindsSide, Everyone, kinds) }
	}
	sent := s.send(from.then("shuffle by key to %s", spec.Count(int64(k.tasks), "task")), r)
	to := sent.share()
	if k.texts != nil {
		to = s.assuming(to.hearing(sent.stages), kindsSide, k.assume)
	}
	if k.numbered {
		to.Node = s.withOrdinals(to.Node, 1)
	}
	return to
}

// assuming first gives assume what all tasks have told a side of the cells of some columns.
func (s *Spread) assuming(to share, side int, assume func([]key.CellKinds)) share {
	return to.with(s.after(func() error {
		byTask, err := heard[[]key.CellKinds](s, side)
		assume(allKinds(byTask))
		return err
	}, to.Node))
}

func allKinds(byTask [][]key.CellKinds) (all []key.CellKinds) {
	for _, own := range byTask {
		if all == nil {
			all = make([]key.CellKinds, len(own))
		}
		for i, kinds := range own {
			all[i] |= kinds
		}
	}
	return all
}

// sortKeysOf returns what hashing needs for keys that are equal when they tie.
func sortKeysOf(keys []key.SortKey) func() func(*column.Batch) (func(int) []byte, error) {
	return func() func(*column.Batch) (func(int) []byte, error) {
		var bytes []byte
		return func(batch *column.Batch) (func(int) []byte, error) {
			return func(row int) []byte {
				bytes = bytes[:0]
				for _, k := range keys {
					bytes = k.Append(bytes, batch.Columns[k.Position], row)
				}
				return bytes
			}, nil
		}
	}
}

// sortedByLast returns a node without its last columns, which are ordinals, and in their order.
func (s *Spread) sortedByLast(node Node, ordinals int) Node {
	width := len(node.Schema()) - ordinals
	sort := &sortNode{Node: node, env: s.env}
	for position := width; position < width+ordinals; position++ {
		sort.keys = append(sort.keys, key.SortKey{Position: position})
	}
	sorted := s.inPlaceOf(node, 1, sort.Run)
	sorted.Node.(*madeNode).schema = node.Schema()[:width]
	return sorted
}

// restore brings rows back into the order of a local run. Their last columns are ordinals, one for each of origins, which is
// how many tasks gave those. A row goes by the first that is not null, and then by the others.
func (s *Spread) restore(from share, columns []int, origins ...int) share {
	width, tasks := len(from.Schema())-len(origins), from.tasks()
	if tasks > 1 {
		var parts []uint32
		var all int64
		for _, n := range origins {
			all += int64(n)
		}
		r := route{columns: slices.Concat(columns, column.Positions(width, width+len(origins))), tasks: tasks}
		r.deal = func(rows dealt) error {
			parts = parts[:0]
			for row := range rows.sent.Len {
				c, before := 0, 0
				for ordinals := rows.sent.Columns[len(columns):]; ordinals[c].IsNull(row); c++ {
					before += origins[c]
				}
				v, at := rows.sent.Columns[len(columns)+c].Entry(row)
				parts = append(parts, uint32((int64(before)+v.Int(at)>>ordinalRowBits)*int64(tasks)/all))
			}
			return rows.out.Add(rows.sent, nil, parts)
		}
		from = s.send(from.then("shuffle back into order"), r).share()
	}
	return from.with(s.sortedByLast(from.Node, len(origins))).then("put the rows in order")
}

// eachKey runs a verb on the rows of each key, which it gives in the order that they came in. over returns its node, given
// the input. If that has a last column of ordinals, so must the node.
func (s *Spread) eachKey(from share, d demand, k keyed, title string, over func(input Node, numbered bool) Node) share {
	if k.tasks == 1 || len(k.keys) == 0 {
		to := s.gather(from, k.columns)
		if len(k.keys) == 0 {
			title += " in one task, since it has no keys"
		}
		return to.with(over(to.Node, false)).then("%s", title)
	}
	k.numbered = d.order == localOrder
	to := s.byKeys(from, k)
	if to = to.with(over(to.Node, k.numbered)).then("%s", title); k.numbered {
		return s.restore(to, d.columns, from.tasks())
	}
	return to
}

func (s *Spread) spreadDedup(n *dedupNode, d demand) (share, error) {
	k := keyed{columns: ascending(slices.Concat(d.columns, n.keys)), keys: n.keys}
	k.tasks = s.tasksFor(bytesOf(n.Node, len(k.columns)))
	// Which row stays matters unless all that are wanted of it are the cells of its key.
	wanted := demand{columns: k.columns, order: d.order}
	if n.keep != spec.KeepNone && slices.ContainsFunc(d.columns, func(c int) bool {
		return !slices.Contains(n.keys, c) || n.Schema()[c].Type.Contains(column.Kind.IsFloat)
	}) {
		wanted.order = localOrder
	}
	from, err := s.spread(n.Node, wanted)
	if err != nil {
		return from, err
	}
	over := func(input Node, _ bool) Node {
		own := *n
		own.Node = input
		return &own
	}
	if n.keep != spec.KeepNone && from.tasks() > 1 {
		from = from.with(over(from.Node, false)).then("dedup each task's own rows")
	}
	return s.eachKey(from, d, k, "dedup", over), nil
}

func (s *Spread) spreadWindow(n *windowNode, d demand) (share, error) {
	width := len(n.Node.Schema())
	if !slices.ContainsFunc(d.columns, func(c int) bool { return c >= width }) {
		from, err := s.spread(n.Node, d)
		n.Node = from.Node
		return from.with(n), err
	}
	k := keyed{columns: s.needs(n, &n.Node, d.columns), assume: func(kinds []key.CellKinds) { n.kinds = kinds }}
	if n.numbers != nil {
		return s.alone(n, "window in one task, since it gives the numbers of rows", []*Node{&n.Node}, [][]int{k.columns})
	}
	for _, by := range n.spec.Partition {
		position, _ := n.operands[by.Position-1].Column()
		k.keys = append(k.keys, position)
	}
	window := n.newWindow()
	for _, position := range window.Texts() {
		k.texts = append(k.texts, n.operands[position-1])
	}
	window.Release()
	k.tasks = s.tasksFor(bytesOf(n.Node, len(k.columns)))
	from, err := s.spread(n.Node, demand{columns: k.columns, order: localOrder})
	if err != nil {
		return from, err
	}
	return s.eachKey(from, d, k, "window", func(input Node, numbered bool) Node {
		if n.Node = input; !numbered {
			return n
		}
		n.schema = slices.Concat(input.Schema(), n.schema[width:])
		ordinalLast := slices.Concat(column.Positions(0, width), column.Positions(width+1, len(n.schema)), []int{width})
		return newComputeNode(n, pickNamed(references(n.schema, 0), ordinalLast), 0)
	}), nil
}
