package gpu

import (
	"context"
	"errors"
	"iter"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/join"
)

// spanPairs is pairs.cu's SPAN: the candidates of one warp.
const spanPairs = 32 * cuda.WarpThreads

// candidates is the numbered pairs of some probe rows with the rows of their groups.
type candidates struct {
	table   *JoinTable
	leaders cuda.Array[uint32]
	offsets cuda.Array[uint64]
	total   int
}

func (t *JoinTable) count(q *cuda.Queue, leaders cuda.Array[uint32], keepUnmatched bool) (candidates, error) {
	offsets := cuda.Make[uint64](q, leaders.Len+1)
	cuda.Fill(q, offsets.Slice(leaders.Len, offsets.Len), 0)
	q.ForEach("pairs_count", leaders.Len, leaders, leaders.Len, t.starts, keepUnmatched, offsets)
	sumBefore(q, offsets)
	total, err := cuda.Read(q, offsets, leaders.Len)
	return candidates{t, leaders, offsets, int(total)}, err
}

// window is some consecutive candidates, and which of them are kept.
type window struct {
	candidates
	first, len int
	bits       cuda.Array[uint32]
	before     cuda.Array[uint64]
	unsettled  cuda.Array[uint32]
}

// window returns room for up to size candidates.
func (c candidates) window(q *cuda.Queue, size int) *window {
	spans := (size + spanPairs - 1) / spanPairs
	return &window{
		candidates: c, bits: cuda.Make[uint32](q, spans*spanPairs/cuda.WarpThreads), before: cuda.Make[uint64](q, spans+1), unsettled: cuda.Make[uint32](q, 1),
	}
}

func (w *window) spans() int { return (w.len + spanPairs - 1) / spanPairs }

func (w *window) launch(q *cuda.Queue, kernel string, args ...any) {
	q.ForEach(kernel, w.spans()*cuda.WarpThreads, append([]any{w.offsets, w.leaders, w.leaders.Len, w.table.starts, w.table.members, w.first, w.len}, args...)...)
}

// try moves the window, and returns how many of its candidates are kept, and whether all of those are known to meet the
// condition. The zero Condition keeps all.
func (w *window) try(q *cuda.Queue, first, size int, c *Condition, probe cuda.Array[expr.Value]) (kept int, settled bool, err error) {
	w.first, w.len = first, size
	before := w.before.Slice(0, w.spans()+1)
	cuda.Fill(q, before.Slice(w.spans(), before.Len), 0)
	w.launch(q, "pairs_try", c.steps, c.steps.Len, probe, c.build, w.table.table.keys.Len, c.constants, w.bits, before, cuda.Fill(q, w.unsettled, 0))
	q.Scoped(func() {
		sumBefore(q, before)
		var unsettled [1]uint32
		var total uint64
		cuda.Download(q, unsettled[:], w.unsettled)
		total, err = cuda.Read(q, before, w.spans())
		kept, settled = int(total), unsettled[0] == 0
	})
	return kept, settled, err
}

// write fills two arrays of one length with the rows of the kept candidates, after skipping some.
func (w *window) write(q *cuda.Queue, skipped int, probe, build cuda.Array[uint32]) {
	w.launch(q, "pairs_write", w.bits, w.before, skipped, probe.Len, probe, build)
}

// Matcher is the twin of join.Pairer, and also drops the pairs that fail a condition. It serves one goroutine.
type Matcher struct {
	table         *JoinTable
	condition     *Condition
	operands      *operandWriter
	keepUnmatched bool
	// How many candidates a launch tries, and how many pairs come back at once.
	windowPairs, tripPairs int

	probe, build []uint32
	pairs        join.Pairs
	matched      column.Bitmap
}

// Matcher returns a matcher for batches of about the given rows. It has a condition, or may keep unmatched rows, but not both.
func (t *JoinTable) Matcher(condition *Condition, keepUnmatched bool, batchRows int) *Matcher {
	m := &Matcher{table: t, condition: new(Condition), operands: new(operandWriter), keepUnmatched: keepUnmatched}
	if m.windowPairs, m.tripPairs = 2048*batchRows, 16*batchRows; condition != nil {
		m.condition, m.operands = condition, newOperandWriter(condition.program.Operands[ProbeInput], condition.probeLayout)
	}
	return m
}

var errEnough = errors.New("no more pairs are wanted")

// Pairs yields what join.Matcher's Candidates would, less pairs that fail the condition, whose probe columns are in tested.
// Once the last has been taken, *err says whether it failed.
func (m *Matcher) Pairs(ctx context.Context, leaders []uint32, tested *column.Batch, limit int, err *error) iter.Seq[*join.Pairs] {
	return func(yield func(*join.Pairs) bool) {
		if failed := m.table.device.Do(func(q *cuda.Queue) error { return m.run(ctx, q, leaders, tested, limit, yield) }); !errors.Is(failed, errEnough) {
			*err = failed
		}
	}
}

func (m *Matcher) run(ctx context.Context, q *cuda.Queue, leaders []uint32, tested *column.Batch, limit int, yield func(*join.Pairs) bool) error {
	all, err := m.table.count(q, cuda.Upload(q, leaders), m.keepUnmatched)
	if err != nil || all.total == 0 {
		return err
	}
	operands := m.operands.array(q, len(leaders))
	if operands.Len > 0 {
		m.operands.write(q, operands, 0, tested)
	}
	w, room := all.window(q, min(all.total, m.windowPairs)), min(all.total, m.tripPairs)
	probe, build := cuda.Make[uint32](q, room), cuda.Make[uint32](q, room)
	for first := 0; first < all.total; first += m.windowPairs {
		if err := ctx.Err(); err != nil {
			return err
		}
		kept, settled, err := w.try(q, first, min(m.windowPairs, all.total-first), m.condition, operands)
		if err != nil {
			return err
		}
		for done := 0; done < kept; done += room {
			n := min(room, kept-done)
			m.probe, m.build = column.Resize(m.probe, n), column.Resize(m.build, n)
			w.write(q, done, probe.Slice(0, n), build.Slice(0, n))
			cuda.Download(q, m.probe, probe)
			cuda.Download(q, m.build, build)
			if err := q.Wait(); err != nil {
				return err
			}
			if !m.handOver(limit, settled && m.condition.program != nil, yield) {
				return errEnough
			}
		}
	}
	return nil
}

func (m *Matcher) handOver(limit int, settled bool, yield func(*join.Pairs) bool) bool {
	for from := 0; from < len(m.probe); from += limit {
		to := min(from+limit, len(m.probe))
		if m.pairs = (join.Pairs{Probe: m.probe[from:to], Build: m.build[from:to], Settled: settled}); m.keepUnmatched {
			m.matched = m.pairs.MarkUnmatched(m.matched)
		}
		if !yield(&m.pairs) {
			return false
		}
	}
	return true
}
