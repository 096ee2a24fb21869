package aggregate

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"sync/atomic"
	"unsafe"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
)

// Choice says which one of a set of rows is wanted.
type Choice struct {
	// By, if set, puts the rows in order of a further, last argument. Those in which that is null are left out.
	By *key.Order
	// Last takes the last of the rows that tie, in place of the first.
	Last bool
	// SkipNulls leaves out the rows whose first argument is null.
	SkipNulls bool
}

// Pick is the values of fields in the chosen row of a group: one value, or a struct of several.
// byText says that the order is that of untyped text, which only the whole column settles.
func Pick(fields column.Schema, choice Choice, byText bool) Function {
	var kinds *atomic.Uint32
	if byText {
		kinds = new(atomic.Uint32)
	}
	return Function{Type: valueType(fields), Kinds: kinds, Accumulator: func(pool *memory.Pool) Accumulator {
		usual := &picker{Choice: choice, blobs: blobs{pool: pool}, values: values{fields: fields}}
		if !byText {
			return usual
		}
		timed := *usual
		timed.By = &key.Order{Descending: choice.By.Descending, AsDateTimes: true}
		return &textPicker{kinds: kinds, both: [2]*picker{usual, &timed}}
	}}
}

// picker keeps the least of the rows' states. A state is bytes that sort as the choice does and end in the row's ordinal,
// then the row's record, and then the size of that.
type picker struct {
	Choice
	blobs
	values
	screen       screen
	rows, groups []uint32
	taker        gather.Taker
	state        []byte
}

func (p *picker) Size() int {
	return p.blobs.Size() + int(unsafe.Sizeof(leader{}))*len(p.screen.leaders)
}

func (p *picker) Reset() {
	p.blobs.Reset()
	p.screen.leaders = p.screen.leaders[:0]
}

func (p *picker) Release() {
	p.blobs.Release()
	memory.Free(p.pool, p.screen.leaders)
	p.screen.leaders = nil
}

// candidates returns the rows that may be chosen.
func (p *picker) candidates(groups []uint32, args []*column.Vector, ordinals []int64) (_ []uint32, err error) {
	by := args[len(args)-1]
	if p.rows = gather.Range(p.rows, 0, len(groups)); p.By != nil && by.Valid != nil || p.SkipNulls && args[0].Valid != nil {
		p.rows = slices.DeleteFunc(p.rows, func(row uint32) bool {
			return p.By != nil && by.IsNull(int(row)) || p.SkipNulls && args[0].IsNull(int(row))
		})
	}
	if p.By == nil || len(p.rows) == 0 {
		return p.rows, nil
	}
	p.screen.abbreviator.Order = *p.By
	return p.screen.pass(p.pool, p.rows, groups, by, ordinals, !p.Last)
}

func (p *picker) Add(groups []uint32, args []*column.Vector, ordinals []int64) error {
	candidates, err := p.candidates(groups, args, ordinals)
	if err != nil {
		return err
	}
	var records *column.Vector // made only once a row wins, which in most batches of large groups none does
	var flip uint64
	if p.Last {
		flip = ^flip
	}
	p.groups = p.groups[:0]
	for _, row := range candidates {
		p.groups = append(p.groups, groups[row])
	}
	p.prefetch(p.groups)
	for i, row := range candidates {
		if p.state = p.state[:0]; p.By != nil {
			p.state = p.By.Append(p.state, args[len(args)-1], int(row))
		}
		if p.state = binary.BigEndian.AppendUint64(p.state, uint64(ordinals[row])^flip); !p.wins(groups[row], p.state) {
			continue
		}
		if records == nil {
			values := &column.Batch{Columns: args[:len(p.fields)]}
			if len(candidates) < len(groups) {
				values = p.taker.Take(values, candidates)
			}
			if records, err = p.pack(values.Columns, len(candidates)); err != nil {
				return err
			}
		}
		record := records.Bytes(i)
		p.state = binary.LittleEndian.AppendUint32(append(p.state, record...), uint32(len(record)))
		if err := p.write(groups[row], 0, p.state); err != nil {
			return err
		}
	}
	return nil
}

func (p *picker) wins(group uint32, state []byte) bool {
	held := p.get(group)
	return len(state) > 0 && (len(held) == 0 || bytes.Compare(state, held) < 0)
}

func (p *picker) offer(group uint32, state []byte) error {
	if p.wins(group, state) {
		return p.write(group, 0, state)
	}
	return nil
}

func (p *picker) Merge(groups []uint32, states *column.Vector) error {
	p.prefetch(groups)
	for i, group := range groups {
		if err := p.offer(group, states.Bytes(i)); err != nil {
			return err
		}
	}
	return nil
}

func (p *picker) Results(from, to int) (*column.Vector, error) {
	p.state, p.views = rows.AppendNulls(p.state[:0], len(p.fields)), p.views[:0]
	for group := from; group < to; group++ {
		state, start, size := p.get(uint32(group)), 0, len(p.fields)
		if len(state) > 0 {
			start, size = len(p.state), int(binary.LittleEndian.Uint32(state[len(state)-4:]))
			p.state = append(p.state, state[len(state)-4-size:][:size]...)
		}
		p.views = append(p.views, column.ViewOf(p.state[start:][:size], 0, start))
	}
	return p.unpack(p.state), nil
}

// textPicker picks in text order and, for as long as every cell has been a time, in order of time too.
// Its state is the group's company, the size of the first state, and then both.
type textPicker struct {
	kinds   *atomic.Uint32 // the key.CellKinds of every worker's cells
	both    [2]*picker
	company []column.Company // by group
	out     column.Builder
}

// StrayMark is the error of a choice that falls on a mark for a missing value which is text, from rows that otherwise have values.
type StrayMark struct{ Text string }

func (m *StrayMark) Error() string { return strconv.Quote(m.Text) + " " + column.MarkIsText }

// checkChosen takes the key of the row that was chosen from a company.
func checkChosen(company column.Company, by *key.Order, chosen []byte) error {
	if company.HasStrayMark() {
		if word, ok := by.WordOf(chosen); ok && column.MarkOf(word) != 0 {
			return &StrayMark{string(word)}
		}
	}
	return nil
}

func (t *textPicker) timed() bool { return key.CellKinds(t.kinds.Load()).AllDateTimes() }

func (t *textPicker) each(do func(*picker) error) error {
	if err := do(t.both[0]); err != nil {
		return err
	}
	return do(t.both[1])
}

func (t *textPicker) Grow(n int) error {
	t.company = append(t.company, make([]column.Company, max(n-len(t.company), 0))...)
	return t.each(func(p *picker) error { return p.Grow(n) })
}

func (t *textPicker) Size() int { return t.both[0].Size() + t.both[1].Size() + len(t.company) }

func (t *textPicker) Reset() {
	clear(t.company)
	t.both[0].Reset()
	t.both[1].Reset()
}

func (t *textPicker) Release() {
	t.both[0].Release()
	t.both[1].Release()
}

func (t *textPicker) Add(groups []uint32, args []*column.Vector, ordinals []int64) error {
	t.kinds.Or(uint32(key.CellKinds(t.kinds.Load()).With(args[len(args)-1])))
	column.Accompany(t.company, groups, args[len(args)-1])
	if !t.timed() {
		return t.both[0].Add(groups, args, ordinals)
	}
	return t.each(func(p *picker) error { return p.Add(groups, args, ordinals) })
}

func (t *textPicker) States(from, to int) *column.Vector {
	t.out.Start(column.Of(column.Binary), to-from)
	for i := range to - from {
		first, second := t.both[0].get(uint32(from+i)), t.both[1].get(uint32(from+i))
		t.out.SetAppended(i, append(append(binary.LittleEndian.AppendUint32(append(t.out.Text(), byte(t.company[from+i])), uint32(len(first))), first...), second...))
	}
	return t.out.Finish()
}

func (t *textPicker) Merge(groups []uint32, states *column.Vector) error {
	for i, group := range groups {
		state := states.Bytes(i)[1:]
		t.company[group] |= column.Company(states.Bytes(i)[0])
		end := 4 + binary.LittleEndian.Uint32(state)
		if err := t.both[0].offer(group, state[4:end]); err != nil {
			return err
		}
		if err := t.both[1].offer(group, state[end:]); err != nil {
			return err
		}
	}
	return nil
}

func (t *textPicker) Results(from, to int) (*column.Vector, error) {
	for group := from; group < to; group++ {
		if err := checkChosen(t.company[group], t.both[0].By, t.both[0].get(uint32(group))); err != nil {
			return nil, err
		}
	}
	if t.timed() {
		return t.both[1].Results(from, to)
	}
	return t.both[0].Results(from, to)
}
