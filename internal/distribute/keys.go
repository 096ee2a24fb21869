package distribute

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/exec/window"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
)

// This file distributes the verbs that need all the rows of one key in one task, and brings their rows back into order.

// keyed says how to share rows by their keys.
type keyed struct {
	columns, keys []int
	tasks         int
	numbered      bool
	// texts is untyped text that is ordered by time only if every cell of it is one, in whatever task.
	texts  []expr.Named
	assume func([]key.CellKinds)
	// kept, if not nil, returns the sink that leaves out rows. It is told where the keys are.
	kept func(keys []int, next exec.Sink) exec.Sink
}

// byKeys returns tasks that each have all the rows of some keys, in the order of the share. If they are numbered, their
// operator has a last column of ordinals.
func (s *Plan) byKeys(from share, k keyed) share {
	keys, kinds, kindsSide := key.ByBytes(column.Within(k.columns, k.keys)), make([]key.CellKinds, len(k.texts)), s.newSide()
	var parts []uint32
	r := route{columns: k.columns, numbered: k.numbered, tasks: k.tasks, extras: k.texts, stamps: dealt.hashes}
	r.look = func(next exec.Sink) exec.Sink {
		if next = hashing(sortKeysOf(keys), next); k.kept != nil {
			return k.kept(column.Within(k.columns, k.keys), next)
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
	sent := s.send(from.then("shuffle by key to %s", diag.Count(int64(k.tasks), "task")), r)
	to := sent.share()
	if k.texts != nil {
		to = s.assuming(to.hearing(sent.stages), kindsSide, k.assume)
	}
	if k.numbered {
		to.Operator = withOrdinals(to.Operator, 1)
	}
	return to
}

// assuming first gives assume what all tasks have told a side of the cells of some columns.
func (s *Plan) assuming(to share, side int, assume func([]key.CellKinds)) share {
	return to.with(s.after(func() error {
		byTask, err := heard[[]key.CellKinds](s, side)
		assume(allKinds(byTask))
		return err
	}, to.Operator))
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

// sortedByLast returns an operator without its last columns, which are ordinals, and in their order.
func (s *Plan) sortedByLast(node exec.Operator, ordinals int) exec.Operator {
	width := len(node.Schema()) - ordinals
	sorted := &sort.Sort{Unary: exec.Over(node), Env: s.env, Keys: key.ByBytes(column.Positions(width, width+ordinals))}
	return exec.OperatorFunc(node.Name(), node.Schema()[:width], sorted.Run)
}

// restore brings rows back into the order of a local run. Their last columns are ordinals, one for each of origins, which is
// how many tasks gave those. A row goes by the first that is not null, and then by the others.
func (s *Plan) restore(from share, columns []int, origins ...int) share {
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
	return from.with(s.sortedByLast(from.Operator, len(origins))).then("put the rows in order")
}

// eachKey runs a verb on the rows of each key, which it gives in the order that they came in. over returns its operator, given
// the input. If that has a last column of ordinals, so must the operator.
func (s *Plan) eachKey(from share, d demand, k keyed, title string, over func(input exec.Operator, numbered bool) exec.Operator) share {
	if k.tasks == 1 || len(k.keys) == 0 {
		to := s.gather(from, k.columns)
		if len(k.keys) == 0 {
			title += " in one task, since it has no keys"
		}
		return to.with(over(to.Operator, false)).then("%s", title)
	}
	k.numbered = d.order == localOrder
	to := s.byKeys(from, k)
	if to = to.with(over(to.Operator, k.numbered)).then("%s", title); k.numbered {
		return s.restore(to, d.columns, from.tasks())
	}
	return to
}

func (s *Plan) distributeWindow(n *window.Window, d demand) (share, error) {
	width := len(n.Input.Schema())
	if !slices.ContainsFunc(d.columns, func(c int) bool { return c >= width }) {
		return s.inPlace(n, d)
	}
	k := keyed{columns: n.Needs(d.columns), keys: n.By, texts: n.Texts(), assume: func(kinds []key.CellKinds) { n.Kinds = allKinds([][]key.CellKinds{kinds, n.Kinds}) }}
	if slices.ContainsFunc(n.Calls, givesRowNumbers) {
		return s.alone(n, "window in one task, since it gives the numbers of rows", []*exec.Operator{&n.Input}, [][]int{k.columns})
	}
	k.tasks = s.tasksFor(bytesOf(n.Input, len(k.columns)))
	from, err := s.distribute(n.Input, demand{columns: k.columns, order: localOrder})
	if err != nil {
		return from, err
	}
	return s.eachKey(from, d, k, "window", func(input exec.Operator, numbered bool) exec.Operator {
		if n.Input = input; !numbered {
			return n
		}
		n.ExpectedRows /= int64(k.tasks)
		ordinalLast := slices.Concat(column.Positions(0, width), column.Positions(width+1, len(n.Schema())), []int{width})
		return stream.NewProject(n, expr.ReferencesAt(n.Schema(), ordinalLast))
	}), nil
}
