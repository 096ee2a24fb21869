package sort

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/radix"
)

// TopN is a Sorter that gives only its first rows, and keeps little more than those.
//
// Workers share a cutoff, which n rows are known to come before or at. Nearly every row is dropped by comparing the
// abbreviation of its first key with the cutoff's. Each worker keeps the others as candidates, and prunes them whenever they
// have doubled. The sorter gets what is left at the end, or all that passes the cutoff if n rows are too many to keep.
//
// Untyped text goes by time only if its last cell is a time too. Until a cell rules that out, rows are kept for either order.
type TopN struct {
	*Sorter
	n         int64
	allowance int // the bytes of a worker's candidates

	mutex     sync.Mutex
	cutoffs   map[timedKeys]cutoff
	selectors []*selector // that are idle
}

// timedKeys has a bit for each key that goes by time.
type timedKeys uint64

// cutoff is where the first n rows surely end, under one order.
type cutoff struct {
	word  uint64 // of the first key
	key   []byte // a whole sort key, which may lag behind word; nil at first
	value []byte // that key's first value, as an end of a format.Bound; nil for a null
}

// NewTopN returns an empty sort that gives at most n rows. It needs at least one key.
func NewTopN(env exec.Env, schema column.Schema, keys []key.SortKey, n int64) *TopN {
	t := &TopN{Sorter: NewSorter(env, schema, keys), n: n, cutoffs: map[timedKeys]cutoff{}}
	if t.allowance = int(min(256<<20, env.Pool.Limit()/int64(64*env.Settings.Threads))); env.Settings.ForceSpills {
		t.allowance = 1 << 10
	}
	return t
}

// timed returns the keys that may yet go by time, and whether they are few enough to keep rows for every outcome.
func (t *TopN) timed() (timed timedKeys, few bool) {
	const most = 3
	for i := range t.keys {
		if t.isTimed(i) {
			timed |= 1 << i
		}
	}
	return timed, len(t.keys) <= 64 && bits.OnesCount64(uint64(timed)) <= most
}

// tighten returns an order's cutoff, after taking from c whatever is better.
func (t *TopN) tighten(timed timedKeys, c cutoff) cutoff {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if old, ok := t.cutoffs[timed]; ok {
		if c.word = min(c.word, old.word); c.key == nil || old.key != nil && bytes.Compare(old.key, c.key) < 0 {
			c.key, c.value = old.key, old.value
		}
	}
	t.cutoffs[timed] = c
	return c
}

// Bound returns, if there is one yet, a bound on the first key outside which no more rows are wanted. It only ever
// narrows, and may be called at any time. There is none if nulls come first, since a bound lets them be left out, nor while
// every cell of an untyped key must be seen.
func (t *TopN) Bound() (format.Bound, bool) {
	first := t.keys[0]
	kind := t.schema[first.Position].Type
	if timed, few := t.timed(); timed != 0 || !few || first.NullsFirst || kind.Untyped() || kind.Kind.IsNested() {
		return format.Bound{}, false
	}
	value := t.tighten(0, cutoff{word: math.MaxUint64}).value
	if first.Descending {
		return format.Bound{Column: first.Position, Low: value}, value != nil
	}
	return format.Bound{Column: first.Position, High: value}, value != nil
}

// filter returns what lets a scan leave out the rows beyond the cutoff, given the first key's position. No key may be untyped.
func (t *TopN) filter(position int) format.Filter {
	ends := func() (low, high []byte) {
		bound, _ := t.Bound()
		return bound.Low, bound.High
	}
	return format.Filter{Columns: []int{position}, Range: ends, Test: &format.Test{Start: func() format.Select {
		var rows []uint32
		first := key.Abbreviator{Order: t.keys[0].Order}
		return func(batch *column.Batch) ([]uint32, error) {
			rows = atMost(rows[:0], first.Words(batch.Columns[0]), t.tighten(0, cutoff{word: math.MaxUint64}).word)
			return rows, nil
		}
	}}}
}

// Consumer implements exec.Sink.
func (t *TopN) Consumer() exec.Consumer {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if n := len(t.selectors); n > 0 {
		s := t.selectors[n-1]
		t.selectors = t.selectors[:n-1]
		return s
	}
	return &selector{runMaker: t.runMaker(), top: t, candidates: gather.NewBatchAppender(t.schema), spare: gather.NewBatchAppender(t.schema)}
}

// Emit pushes the first rows into sink.
func (t *TopN) Emit(ctx context.Context, sink exec.Sink) error {
	err := exec.Parallel(ctx, t.env, len(t.selectors), func(i int) error { return t.selectors[i].handOver() })
	if t.closeSelectors(); err != nil {
		return err
	}
	limit := exec.NewLimit(t.n, false, sink)
	if err := t.Sorter.Emit(ctx, limit); !errors.Is(err, limit) {
		return err
	}
	return nil
}

func (t *TopN) closeSelectors() {
	for _, s := range t.selectors {
		s.runMaker.Close()
	}
	t.selectors = nil
}

// Release frees the sort.
func (t *TopN) Release() {
	t.closeSelectors()
	t.Sorter.Release()
}

// selector is one worker of a TopN.
type selector struct {
	*runMaker
	top    *TopN
	orders []*order // that may yet be the true one, the most timed first

	candidates, spare *gather.BatchAppender // nil once they have been handed over
	ordinals          []uint64              // of the candidates
	pruned            int                   // how many the latest pruning left

	rows   []uint32
	taker  gather.Taker
	ranker radix.Sorter
}

func (s *selector) Close() {
	s.top.mutex.Lock()
	defer s.top.mutex.Unlock()
	s.top.selectors = append(s.top.selectors, s)
}

func (s *selector) Push(_ context.Context, batch *column.Batch) error {
	plain, err := s.admit(batch)
	if err != nil || s.top.n == 0 {
		return err
	}
	timed, few := s.top.timed()
	if !few {
		return s.addKeyed(batch, plain)
	}
	s.allowOrders(timed)
	if s.choose(func(o *order) []uint32 { return o.sift(s.top, plain, s.arrivals) }); len(s.rows) == 0 {
		return nil
	}
	if s.arrivals = keep(s.arrivals, s.rows); s.candidates == nil {
		return s.add(s.taker.Take(batch, s.rows))
	}
	s.candidates.Take(batch, s.rows)
	s.ordinals = append(s.ordinals, s.arrivals...)
	due := 2 * min(max(s.top.n, int64(s.pruned)), math.MaxInt64/2)
	if s.pruned == 0 && s.top.n <= int64(exec.MorselBatches*s.env.Settings.BatchRows) { // for a Bound, since rows in order never double
		due = s.top.n
	}
	if int64(len(s.ordinals)) < due && s.size() <= s.top.allowance {
		return nil
	}
	if err := s.prune(); err != nil || s.size() <= s.top.allowance/2 {
		return err
	}
	return s.handOver()
}

// size returns the bytes that the candidates take while they are pruned.
func (s *selector) size() int {
	const perRow = 64 // an ordinal, a usual key, and its entries in a sort
	return s.candidates.Size() + perRow*len(s.ordinals)
}

// allowOrders leaves an order for each subset of the keys that may yet go by time.
func (s *selector) allowOrders(timed timedKeys) {
	if s.orders == nil {
		for subset := timed; ; subset = (subset - 1) & timed {
			if s.orders = append(s.orders, newOrder(s.keys, subset)); subset == 0 {
				break
			}
		}
	}
	s.orders = slices.DeleteFunc(s.orders, func(o *order) bool { return o.timed&^timed != 0 })
}

// choose sets rows to those that any order wants, ascending.
func (s *selector) choose(wanted func(*order) []uint32) {
	s.rows = s.rows[:0]
	for _, o := range s.orders {
		s.rows = append(s.rows, wanted(o)...)
	}
	if !slices.IsSorted(s.rows) {
		slices.Sort(s.rows)
	}
	s.rows = slices.Compact(s.rows)
}

// keep moves the values at ascending positions to the front, and returns them.
func keep(values []uint64, positions []uint32) []uint64 {
	for i, position := range positions {
		values[i] = values[position]
	}
	return values[:len(positions)]
}

// prune leaves the first n candidates of each order, and offers the last of them as its cutoff.
func (s *selector) prune() error {
	if int64(len(s.ordinals)) < s.top.n {
		return nil
	}
	all := s.candidates.Batch()
	plain, err := s.respell(all)
	if err != nil {
		return err
	}
	s.choose(func(o *order) []uint32 {
		s.made.Of(plain, o.keys, s.ordinals)
		s.ranker.Add(s.made.Bytes, s.made.Ends)
		first := s.ranker.Sort()[:s.top.n]
		last := int(first[len(first)-1])
		c := cutoff{word: math.MaxUint64, key: o.appendKey(nil, plain, last, s.ordinals[last])}
		if v := plain.Columns[o.keys[0].Position]; !v.IsNull(last) {
			c.value = key.Order{}.Append(nil, v, last)
		}
		s.top.tighten(o.timed, c)
		return first
	})
	s.spare.Reset()
	s.spare.Take(all, s.rows)
	s.candidates, s.spare, s.ordinals, s.pruned = s.spare, s.candidates, keep(s.ordinals, s.rows), len(s.rows)
	return nil
}

// handOver gives the candidates to the sorter, for good.
func (s *selector) handOver() (err error) {
	for from, step := 0, s.env.Settings.BatchRows; from < len(s.ordinals) && err == nil; from += step {
		to := min(from+step, len(s.ordinals))
		s.arrivals = append(s.arrivals[:0], s.ordinals[from:to]...)
		err = s.add(s.candidates.Batch().Slice(from, to))
	}
	s.candidates, s.spare, s.ordinals = nil, nil, nil
	return err
}
