package distribute

import (
	"cmp"
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/exchange"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/expr"
)

// This file moves rows from the tasks of one share to those of another.

// Everyone is the partition of a block that is broadcast.
const Everyone = -1

// An ordinal that holds across tasks is the number of a task, and then the row's within that task.
const ordinalRowBits = 44

func (s *Plan) firstOrdinal() int64 { return int64(s.number) << ordinalRowBits }

// enumerate returns the step that adds such ordinals to the rows of the running task.
func (s *Plan) enumerate(next exec.Sink) exec.Sink {
	return exec.NewEnumerate(s.env, next).From(s.firstOrdinal())
}

// newSide returns the number under which one kind of block is sent.
func (s *Plan) newSide() int {
	s.sides++
	return s.sides - 1
}

// route says where rows go.
type route struct {
	columns []int
	// numbered adds each row's ordinal, which tells its place in the share.
	numbered bool
	// tasks is how many get rows, or 0 for a broadcast.
	tasks int
	// If fan is not nil, rows are dealt into so many stripes, and it returns the tasks that get one.
	stripes int
	fan     func(stripe int) []int

	// extras are worked out for deal's sake, and come after the columns.
	extras []expr.Named
	// look, if not nil, returns a sink that works in parallel on the columns and the extras, and may add more.
	look func(next exec.Sink) exec.Sink
	// deal gets the rows in turn. Without one, they all go to the first task.
	deal func(rows dealt) error
	// stamps, if not nil, returns a number for each row that is the same in every attempt that deals it alike.
	stamps func(rows dealt) []uint64
	// begin and end, if not nil, come before and after the rows.
	begin, end func() error
	// spare asks for a second side, to which deal can send rows too.
	spare bool
}

// tasksOf returns the partitions that get the rows which are dealt to a part.
func (r route) tasksOf(part int) []int {
	switch {
	case r.tasks == 0:
		return []int{Everyone}
	case r.fan != nil:
		return r.fan(part)
	}
	return []int{part}
}

// dealt is a batch on its way.
type dealt struct {
	seen *column.Batch // as look gave it
	sent *column.Batch // the route's columns, and then the ordinals
	// first is the ordinal of its first row.
	first      int64
	out, spare *outlet
}

// delivery is the rows that a route brings.
type delivery struct {
	stages []int
	tasks  int
	// rows and spare have the sender's columns. If the route is numbered, the column after their last has the ordinals.
	rows, spare exec.Operator
	spareSide   int
}

// share returns the tasks that get the rows by shuffle.
func (d delivery) share() share {
	return share{d.rows, []taskSet{{tasks: d.tasks, shuffles: d.stages}}}
}

// send ends a share in stages that send its rows.
func (s *Plan) send(from share, r route) delivery {
	layout, schema := slices.Clip(r.columns), from.Schema().Select(r.columns)
	if r.numbered {
		layout, schema = append(layout, len(from.Schema())), append(schema, exec.OrdinalField)
	}
	sides := []int{s.newSide()}
	if r.spare {
		sides = append(sides, s.newSide())
	}
	d := delivery{tasks: r.tasks, spareSide: sides[len(sides)-1]}
	receiptSide := s.newSide()
	d.stages = s.seal(from, Stage{Partitions: r.tasks, open: doing(func(ctx context.Context) error {
		return s.sendRows(ctx, from, r, schema, sides, receiptSide)
	})})
	if r.tasks > 0 { // a broadcast is taken from one attempt
		s.shuffles = append(s.shuffles, shuffle{receiptSide, d.stages})
	}
	received := func(side int) exec.Operator {
		return s.inPlaceOf(from.Operator, max(r.tasks, 1), func(ctx context.Context, want exec.Request, sink exec.Sink) error {
			if slices.ContainsFunc(want.Columns, func(position int) bool { return !slices.Contains(layout, position) }) {
				return diag.Errorf(diag.InternalError, "internal error: a column of %s was not sent", from.Name())
			}
			return exec.Run(ctx, s.env, s.task.Inbox.Source(side, schema, column.Within(layout, want.Columns)), sink)
		})
	}
	d.rows, d.spare = received(sides[0]), received(d.spareSide)
	return d
}

func (s *Plan) sendRows(ctx context.Context, from exec.Operator, r route, schema column.Schema, sides []int, receiptSide int) error {
	if r.begin != nil {
		if err := r.begin(); err != nil {
			return err
		}
	}
	var outs []*outlet
	for _, side := range sides {
		outs = append(outs, s.newOutlet(r, side, schema))
		defer outs[len(outs)-1].Release()
	}
	rows := dealt{sent: new(column.Batch), first: s.firstOrdinal(), out: outs[0], spare: outs[len(outs)-1]}
	var ordinals column.Builder
	sink := exec.InTurn(s.env, func(batch *column.Batch) error {
		rows.seen, rows.sent.Len, rows.sent.Columns = batch, batch.Len, append(rows.sent.Columns[:0], batch.Columns[:len(r.columns)]...)
		if r.numbered {
			v := ordinals.Start(exec.OrdinalField.Type, batch.Len)
			for row, values := 0, column.Values[int64](v); row < batch.Len; row++ {
				values[row] = rows.first + int64(row)
			}
			rows.sent.Columns = append(rows.sent.Columns, v)
		}
		defer func() { rows.first += int64(batch.Len) }()
		if r.deal == nil {
			return rows.out.Add(rows.sent, nil, nil)
		}
		if r.stamps != nil {
			stamps := r.stamps(rows)
			rows.out.stamps, rows.spare.stamps = stamps, stamps
		}
		return r.deal(rows)
	})
	if r.look != nil {
		sink = r.look(sink)
	}
	seen := r.seen(from)
	err := seen.Run(ctx, exec.Request{Columns: seen.Schema().Positions()}, sink)
	for i := 0; i < len(outs) && err == nil; i++ {
		if err = outs[i].Flush(); err == nil && r.tasks > 0 {
			err = s.sendReceipts(r, receiptSide, outs[i])
		}
	}
	if err == nil && r.end != nil {
		err = r.end()
	}
	return err
}

// seen returns the operator of the route's columns and extras.
func (r route) seen(from exec.Operator) *stream.Project {
	return stream.NewProject(from, slices.Concat(expr.ReferencesAt(from.Schema(), r.columns), r.extras))
}

func (s *Plan) newOutlet(r route, side int, schema column.Schema) *outlet {
	parts := max(cmp.Or(r.stripes, r.tasks), 1)
	scatter := exchange.NewScatter(s.env, schema, parts, s.cluster.BlockBytes, func(part int, block [][]byte) (err error) {
		tasks := r.tasksOf(part)
		for i := 0; i < len(tasks) && err == nil; i++ {
			err = s.task.Send(side, tasks[i], block...)
		}
		return err
	})
	return &outlet{Scatter: scatter, sums: make([]uint64, parts)}
}

// gather brings a share's rows to one task, in the order of the tasks that had them.
func (s *Plan) gather(from share, columns []int) share {
	if from.tasks() == 1 {
		return from
	}
	return s.send(from.then("send all rows to one task"), route{columns: columns, tasks: 1}).share()
}

// hashing returns the sink that adds a last column of hashes, which are the same in every process. Each worker's keysOf
// gives the function that returns a row's key. The hash of an empty key is emptyHash.
func hashing(keysOf func() func(*column.Batch) (keyOf func(row int) []byte, err error), next exec.Sink) exec.Sink {
	return &exec.Transform{Next: next, Start: func(push exec.Push) exec.Push {
		keysOf := keysOf()
		var b column.Builder
		var out column.Batch
		return func(batch *column.Batch) error {
			keyOf, err := keysOf(batch)
			if err != nil {
				return err
			}
			v := b.Start(column.Of(column.Uint64), batch.Len)
			for row, hashes := 0, column.Values[uint64](v); row < batch.Len; row++ {
				hashes[row] = xxhash.Sum64(keyOf(row))
			}
			out.Len, out.Columns = batch.Len, append(append(out.Columns[:0], batch.Columns...), v)
			return push(&out)
		}
	}}
}

var emptyHash = xxhash.Sum64(nil)

// hashes returns those that hashing added.
func (d dealt) hashes() []uint64 { return column.Values[uint64](d.seen.Columns[len(d.seen.Columns)-1]) }

func taskOf(hash uint64, tasks int) uint32 { return uint32(hash >> 32 * uint64(tasks) >> 32) }
