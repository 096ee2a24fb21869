// Package bloom rules out most of the rows whose keys are not among a join's build side's, for far less than a probe costs.
package bloom

import (
	"iter"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// Part is a column of the probe side's key.
type Part struct {
	Index int // among the key's parts
	Type  column.Type
}

// Filter has a set of the build side's values for some parts of a key. To test each part by itself spares putting keys together.
// It is safe for concurrent use.
type Filter struct {
	pool   *memory.Pool
	rules  []key.Rule
	parts  []Part
	sets   []set
	hasher hash.Hasher
}

// New returns the filter of n keys, for a probe side that has the given rules. Release must follow, unless it fails.
func New(pool *memory.Pool, keys iter.Seq[key.Keys], n int, rules []key.Rule, parts []Part) (*Filter, error) {
	f := &Filter{pool: pool, rules: rules, parts: parts, hasher: hash.New()}
	for _, p := range parts {
		least, greatest := int64(math.MinInt64), int64(math.MaxInt64)
		if f.hasIntegers(p) {
			least, greatest = greatest, least
			f.eachWord(keys, p, func(word uint64) { least, greatest = min(least, int64(word)), max(greatest, int64(word)) })
		}
		s, err := newSet(pool, n, uint64(least), uint64(max(greatest, least)-least))
		if err != nil {
			f.Release()
			return nil, err
		}
		f.eachWord(keys, p, s.add)
		f.sets = append(f.sets, s)
	}
	return f, nil
}

func (f *Filter) hasIntegers(p Part) bool { return f.rules[p.Index].KeepsIntegers(p.Type) }

// eachWord gives a part's values as its set holds them: integers as they are, and anything else as a hash.
func (f *Filter) eachWord(keys iter.Seq[key.Keys], p Part, visit func(uint64)) {
	integers, encoder := f.hasIntegers(p), key.NewEncoder(f.rules, false)
	for run := range keys {
		for i := range run.Views {
			part, view := encoder.PartOf(run.Views[i].Bytes(run.Buffers), p.Index), run.Views[i]
			if len(part) != view.Len() {
				view = column.ViewOf(part, 0, 0)
			}
			switch value, isInteger := key.Integer(view); {
			case integers && isInteger:
				visit(uint64(value))
			case integers || view.Len() == 0:
			case view.IsInline():
				visit(f.hasher.Words(view.Head, view.Tail))
			default:
				visit(f.hasher.Bytes(part))
			}
		}
	}
}

// Release frees the filter.
func (f *Filter) Release() {
	for i := range f.sets {
		f.sets[i].release(f.pool)
	}
}

// Tester searches a filter. It serves one goroutine.
type Tester struct {
	filter      *Filter
	encoder     *key.Encoder
	flat        column.Builder
	hashes      []uint64
	rows, empty []uint32
	// passes has a 1 for each entry of dict that may match.
	dict   *column.Vector
	passes []uint8
}

// Tester returns a new tester.
func (f *Filter) Tester() *Tester { return &Tester{filter: f, encoder: key.NewEncoder(f.rules, false)} }

// Select returns the rows that may match, ascending, of a batch that has a column for each part. They are valid until the next call.
// A row with an empty part is always among them, since it is for the join to match it or to count it.
func (t *Tester) Select(batch *column.Batch) ([]uint32, error) {
	if v := batch.Columns[0]; len(batch.Columns) == 1 && v.Dict != nil && (v.Dict == t.dict || v.Dict.Len <= 4*v.Len) {
		return t.selectCodes(v)
	}
	return t.selectValues(batch.Len, batch.Columns...)
}

// selectCodes tests each entry of a dictionary once.
func (t *Tester) selectCodes(v *column.Vector) ([]uint32, error) {
	if v.Dict != t.dict {
		entries, err := t.selectValues(v.Dict.Len, v.Dict)
		if err != nil {
			return nil, err
		}
		t.dict, t.passes = v.Dict, column.Resize(t.passes, v.Dict.Len)
		clear(t.passes)
		for _, entry := range entries {
			t.passes[entry] = 1
		}
	}
	t.rows = column.Resize(t.rows, v.Len)
	rows, passes, n := t.rows, t.passes, 0
	if v.Valid == nil {
		for row, code := range v.Codes() {
			rows[n] = uint32(row)
			n += int(passes[code])
		}
		return rows[:n], nil
	}
	for row, code := range v.Codes() {
		rows[n] = uint32(row)
		n += int(passes[code]) | int(^v.Valid[row/64]>>(row%64)&1)
	}
	return rows[:n], nil
}

func (t *Tester) selectValues(n int, parts ...*column.Vector) ([]uint32, error) {
	t.rows, t.empty = gather.Range(t.rows, 0, n), t.empty[:0]
	for i, v := range parts {
		if p := t.filter.parts[i]; t.filter.hasIntegers(p) {
			t.keepIntegers(&t.filter.sets[i], v)
		} else if err := t.keepEncoded(&t.filter.sets[i], p.Index, v); err != nil {
			return nil, err
		}
	}
	if len(t.empty) > 0 {
		t.rows = append(t.rows, t.empty...)
		slices.Sort(t.rows)
		t.rows = slices.Compact(t.rows)
	}
	return t.rows, nil
}

func (t *Tester) keepIntegers(s *set, v *column.Vector) {
	for row := range v.Valid.Zeros(v.Len) {
		t.empty = append(t.empty, uint32(row))
	}
	if v = gather.Flatten(&t.flat, v); v.Width() == 4 {
		t.rows = keep(s, t.rows, column.Values[int32](v))
	} else {
		t.rows = keep(s, t.rows, column.Values[int64](v))
	}
}

func (t *Tester) keepEncoded(s *set, index int, v *column.Vector) error {
	v, err := t.encoder.EncodePart(index, v)
	if err != nil {
		return err
	}
	for row, view := range v.Views() {
		if view.Len() == 0 {
			t.empty = append(t.empty, uint32(row))
		}
	}
	t.hashes = column.Resize(t.hashes, v.Len)
	t.filter.hasher.Views(t.hashes, v.Views(), v.Buffers)
	t.rows = keep(s, t.rows, t.hashes)
	return nil
}
