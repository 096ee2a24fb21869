package profile

import (
	"bytes"
	"context"
	"encoding/binary"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/expr/aggregates"
	kernel "github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spill"
)

// This file is the second pass and the third.

// valueSchema is a number or a time: twice its series, plus one for a time; its value; and how many cells have it.
var valueSchema = column.Schema{{Type: column.Of(column.Int32)}, {Type: column.Of(column.Float64)}, exec.OrdinalField}

// summarise sets every series that has a cell.
func (r *run) summarise(ctx context.Context, distinct *aggregate.Groups) error {
	values := spill.NewBuffer(r.Env, valueSchema)
	defer values.Release()
	extreme := func(descending bool) kernel.Function {
		return kernel.Pick(column.Schema{keyField}, kernel.Choice{By: &key.Order{Descending: descending}}, false)
	}
	folded := aggregate.NewGroups(r.Env, column.Schema{keyField}, []kernel.Function{extreme(false), extreme(true)}, make([]aggregates.Label, 2))
	defer folded.Release()
	var mutex sync.Mutex
	var readers []*reader
	err := distinct.Emit(ctx, &exec.Sift{
		Next: values, Aside: folded.Feed(group.Rows{Keys: []int{0}, Args: map[int][]int{0: {1, 1}, 1: {1, 1}}}),
		Start: func(push, aside exec.Push) exec.Push {
			mutex.Lock()
			defer mutex.Unlock()
			readers = append(readers, &reader{run: r, push: push, aside: aside, series: make([]*series, len(r.groups.rows)*len(r.columns))})
			return readers[len(readers)-1].take
		},
	})
	if distinct.Release(); err != nil {
		return err
	}
	r.series = make([]*series, len(r.groups.rows)*len(r.columns))
	for _, w := range readers {
		for i, own := range w.series {
			if own != nil {
				column.Made(&r.series[i]).merge(own)
			}
		}
	}
	if err := folded.Emit(ctx, exec.SinkFunc(func(_ context.Context, batch *column.Batch) error {
		mutex.Lock()
		defer mutex.Unlock()
		r.noteCases(batch)
		return nil
	})); err != nil {
		return err
	}
	folded.Release()
	values.Seal()
	return r.measure(ctx, values)
}

// measure counts the values in fine ranges, and then sorts those of the few ranges in which a quartile lies.
func (r *run) measure(ctx context.Context, values *spill.Buffer) error {
	err := exec.ReadInOrder(ctx, values.Source(0, values.Len()), r.eachValue((*family).measure))
	if err != nil {
		return err
	}
	for _, s := range r.series {
		if s != nil {
			s.families[numbers].locate()
		}
	}
	sorter := sort.NewSorter(r.Env, valueSchema, []key.SortKey{{Position: 0}, {Position: 1}})
	defer sorter.Release()
	err = exec.Run(ctx, r.Env, values.Source(0, values.Len()), &exec.Transform{Next: sorter, Start: func(push exec.Push) exec.Push {
		var rows []uint32
		var taker gather.Taker
		return func(batch *column.Batch) error {
			rows = rows[:0]
			for row, values := 0, column.Values[float64](batch.Columns[1]); row < batch.Len; row++ {
				if owner := column.Values[int32](batch.Columns[0])[row]; r.series[owner/2].families[owner%2].isNearQuartile(values[row]) {
					rows = append(rows, uint32(row))
				}
			}
			if len(rows) == 0 {
				return nil
			}
			return push(taker.Take(batch, rows))
		}
	}})
	if values.Release(); err != nil {
		return err
	}
	return sorter.Emit(ctx, exec.InTurn(r.Env, r.eachValue((*family).fold)))
}

// reader takes one worker's distinct cells.
type reader struct {
	*run
	push, aside exec.Push
	series      []*series
	space       []byte

	owners []int32
	values []float64
	counts []int64
	cased  []uint32
	folded column.Builder
	taker  gather.Taker
}

func (w *reader) take(batch *column.Batch) error {
	keys, counts, firsts := batch.Columns[0], column.Values[int64](batch.Columns[1]), exec.RowNumbers(batch)
	w.owners, w.values, w.counts, w.cased = w.owners[:0], w.values[:0], w.counts[:0], w.cased[:0]
	// Long cells are copied again when workers' series merge, into the report, and into the result.
	const longCell, copies = 48, 4
	for row := range batch.Len {
		number, cell := splitKey(keys.Bytes(row))
		own := column.Made(&w.series[number])
		c := number % len(w.columns)
		seen := sighting{cell, counts[row], firsts[row]}
		if value, family, ok := own.add(seen, &w.input[w.columns[c]].Type, &w.space); ok {
			w.owners, w.values, w.counts = append(w.owners, int32(2*number+family)), append(w.values, value), append(w.counts, seen.count)
		} else if hasBothCases(w.letters[c].Load()) {
			w.cased = append(w.cased, uint32(row))
		}
		if len(cell) > longCell {
			more := max(own.heldBytes()-own.charged, 0)
			if own.charged += more; more > 0 {
				if err := w.groups.charge(int64(copies*more), len(w.groups.rows)); err != nil {
					return err
				}
			}
		}
	}
	if len(w.owners) > 0 {
		columns := []*column.Vector{vectorOf(column.Int32, w.owners), vectorOf(column.Float64, w.values), vectorOf(column.Int64, w.counts)}
		if err := w.push(&column.Batch{Len: len(w.owners), Columns: columns}); err != nil {
			return err
		}
	}
	if len(w.cased) == 0 {
		return nil
	}
	cased := w.taker.Take(batch, w.cased)
	w.folded.Start(keyField.Type, cased.Len)
	for row := range cased.Len {
		number, cell := splitKey(cased.Columns[0].Bytes(row))
		w.folded.SetAppended(row, appendFolded(binary.AppendUvarint(w.folded.Text(), uint64(number)), cell))
	}
	cased.Columns[0], cased.Columns[1] = w.folded.Finish(), cased.Columns[0]
	return w.aside(cased)
}

func appendFolded(dst, text []byte) []byte {
	for _, c := range string(text) {
		dst = utf8.AppendRune(dst, unicode.ToLower(c))
	}
	return dst
}

// noteCases takes the least and the greatest spelling of cells that are the same but for case.
func (r *run) noteCases(batch *column.Batch) {
	for row := range batch.Len {
		number, least := splitKey(batch.Columns[1].Bytes(row))
		_, greatest := splitKey(batch.Columns[2].Bytes(row))
		if s := r.series[number]; !bytes.Equal(least, greatest) && utf8.Valid(least) {
			if s.cased++; s.cased == 1 || string(least) < s.cases[0] {
				s.cases = [2]string{string(least), string(greatest)}
			}
		}
	}
}

// eachValue returns what gives each value of a batch, and its count, to a method of its family.
func (r *run) eachValue(take func(*family, float64, int64)) exec.Push {
	return func(batch *column.Batch) error {
		values, counts := column.Values[float64](batch.Columns[1]), column.Values[int64](batch.Columns[2])
		for row, owner := range column.Values[int32](batch.Columns[0]) {
			take(&r.series[owner/2].families[owner%2], values[row], counts[row])
		}
		return nil
	}
}
