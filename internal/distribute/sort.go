package distribute

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
)

// distributeSort samples the keys, cuts them into ranges of about equal size, and has a task sort each. A key ends in its row's
// ordinal, so that rows that tie stay in order, and any number of them can be shared out.
func (s *Plan) distributeSort(n *sort.Sort, d demand) (share, error) {
	if d.order != localOrder && n.Top == 0 {
		from, err := s.distribute(n.Input, d)
		return from.then("no sort, since nothing after it depends on the order"), err
	}
	columns := n.Needs(d.columns)
	tasks := s.tasksFor(bytesOf(n.Input, len(columns)))
	from, err := s.distribute(n.Input, demand{columns: columns, order: localOrder})
	if err != nil {
		return from, err
	}
	if tasks == 1 {
		to := s.gather(from, columns)
		n.Input = to.Operator
		return to.with(n).then("sort"), nil
	}
	r := route{columns: columns, tasks: tasks, stamps: positionStamps()}
	for _, k := range n.Keys {
		r.extras = append(r.extras, expr.Named{Name: n.Schema()[k.Position].Name, Expr: expr.Reference(k.Position, n.Schema()[k.Position]).Ordered()})
	}
	const samplesPerRange = 64 // which makes few ranges a quarter larger than the others
	most := min(max(2*samplesPerRange*tasks/from.tasks(), 16), 8192)
	stages, found := survey(s, from.then("sample the keys"),
		func(ctx context.Context) (keySample, error) {
			return s.sampleKeys(ctx, stream.NewProject(from.Operator, r.extras), n.Keys, n.Kinds, most)
		},
		func(samples []keySample) keyRanges { return cutRanges(samples, tasks) })
	dealer := &rangeDealer{keys: slices.Clone(n.Keys)}
	r.deal, r.begin = dealer.deal, func() (err error) {
		dealer.keyRanges, err = found()
		for i, kinds := range dealer.Kinds {
			dealer.keys[i].Position, dealer.keys[i].AsDateTimes = len(columns)+i, kinds != 0 && kinds.AllDateTimes()
		}
		return err
	}
	to := s.send(from.hearing(stages).then("shuffle by range to %s", diag.Count(int64(tasks), "task")), r).share()
	if n.Input = to.Operator; !hasUntypedKeys(n) {
		return to.with(n).then("sort"), nil
	}
	return to.hearing(stages).with(s.after(func() error {
		ranges, err := found()
		n.Kinds = ranges.Kinds
		return err
	}, n)).then("sort"), nil
}

func hasUntypedKeys(n *sort.Sort) bool {
	return slices.ContainsFunc(n.Keys, func(k key.SortKey) bool { return n.Schema()[k.Position].Type.Untyped() })
}

// keySample is the keys of every Stride-th row of a task.
type keySample struct {
	Stride int64
	Rows   []sampledRow
	Kinds  []key.CellKinds // by key, of all its cells if it is untyped text
}

// sampledRow has the bytes of each key as they are ordered in text and, for as long as its cells have been times, as those.
type sampledRow struct {
	Ordinal      int64
	Usual, Timed [][]byte
}

// sampleKeys keeps up to most rows of an operator whose columns are the keys.
func (s *Plan) sampleKeys(ctx context.Context, node exec.Operator, keys []key.SortKey, known []key.CellKinds, most int) (keySample, error) {
	sample, seen := keySample{Stride: 1, Kinds: make([]key.CellKinds, len(keys))}, int64(0)
	copy(sample.Kinds, known)
	err := node.Run(ctx, exec.Request{Columns: node.Schema().Positions()}, exec.InTurn(s.env, func(batch *column.Batch) error {
		for i, v := range batch.Columns {
			if node.Schema()[i].Type.Kind == column.Text {
				sample.Kinds[i] = sample.Kinds[i].With(v)
			}
		}
		for next := int64(len(sample.Rows)) * sample.Stride; next < seen+int64(batch.Len); next = int64(len(sample.Rows)) * sample.Stride {
			row := sampledRow{Ordinal: s.firstOrdinal() + next}
			for i, k := range keys {
				row.Usual = append(row.Usual, k.Append(nil, batch.Columns[i], int(next-seen)))
				k.AsDateTimes = sample.Kinds[i].AllDateTimes()
				row.Timed = append(row.Timed, k.Append(nil, batch.Columns[i], int(next-seen)))
			}
			if sample.Rows = append(sample.Rows, row); len(sample.Rows) > most {
				sample.Rows = slices.DeleteFunc(sample.Rows, func(r sampledRow) bool { return (r.Ordinal-s.firstOrdinal())/sample.Stride%2 == 1 })
				sample.Stride *= 2
			}
		}
		seen += int64(batch.Len)
		return nil
	}))
	return sample, err
}

// keyRanges has the least key of each range but the first.
type keyRanges struct {
	Starts [][]byte
	Kinds  []key.CellKinds
}

func cutRanges(samples []keySample, n int) (ranges keyRanges) {
	type weighted struct {
		key  []byte
		rows int64
	}
	var kinds [][]key.CellKinds
	for _, sample := range samples {
		kinds = append(kinds, sample.Kinds)
	}
	ranges.Kinds = allKinds(kinds)
	var keys []weighted
	var total, passed int64
	for _, sample := range samples {
		for _, row := range sample.Rows {
			for i, kinds := range ranges.Kinds {
				if kinds.AllDateTimes() {
					row.Usual[i] = row.Timed[i]
				}
			}
			keys = append(keys, weighted{binary.BigEndian.AppendUint64(slices.Concat(row.Usual...), uint64(row.Ordinal)), sample.Stride})
			total += sample.Stride
		}
	}
	slices.SortFunc(keys, func(a, b weighted) int { return bytes.Compare(a.key, b.key) })
	for _, k := range keys {
		if len(ranges.Starts) < n-1 && float64(passed) >= float64(total)*float64(len(ranges.Starts)+1)/float64(n) {
			ranges.Starts = append(ranges.Starts, k.key)
		}
		passed += k.rows
	}
	return ranges
}

// rangeDealer sends each row to the task of its key's range.
type rangeDealer struct {
	keyRanges
	keys     []key.SortKey
	made     key.SortKeys
	ordinals []uint64
	parts    []uint32
}

func (r *rangeDealer) deal(rows dealt) error {
	r.ordinals, r.parts = r.ordinals[:0], r.parts[:0]
	for row := range rows.seen.Len {
		r.ordinals = append(r.ordinals, uint64(rows.first)+uint64(row))
	}
	r.made.Of(rows.seen, r.keys, r.ordinals)
	start := 0
	for _, end := range r.made.Ends {
		part, isStart := slices.BinarySearchFunc(r.Starts, r.made.Bytes[start:end], bytes.Compare)
		if isStart {
			part++
		}
		r.parts, start = append(r.parts, uint32(part)), end
	}
	return rows.out.Add(rows.sent, nil, r.parts)
}

// distributeTop takes the first rows of each task, and then the first of those. Untyped text has no order until all of it has been
// seen, so it is sorted first.
func (s *Plan) distributeTop(n *sort.Sort, d demand) (share, error) {
	title, columns := "take the first "+diag.Count(n.Top, "row"), n.Needs(d.columns)
	first := func(rows exec.Operator) exec.Operator {
		return &sort.Sort{Unary: exec.Over(rows), Env: s.env, Keys: n.Keys, Top: n.Top, Kinds: n.Kinds}
	}
	if len(columns) > 0 && (hasUntypedKeys(n) || float64(n.Top) >= propertiesOf(n.Input).Rows/float64(s.cluster.Slots)) {
		from, err := s.distributeSort(n, d)
		if err != nil || from.tasks() == 1 {
			return from, err
		}
		to := s.gather(from, d.columns)
		return to.with(&stream.Limit{Unary: exec.Over(to.Operator), Rows: n.Top}).then("%s", title), nil
	}
	from, err := s.distribute(n.Input, demand{columns: columns, order: localOrder})
	if err != nil {
		return from, err
	}
	return s.firstOfFirst(from, columns, "sort, and "+title, first), nil
}
