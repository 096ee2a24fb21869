package window

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
)

// This file has the lists, sets and distinct counts of frames.

// Gathering says which of a frame's values are wanted.
type Gathering struct {
	SkipNulls bool
	// Distinct takes only the first of equal values, though NullsApart or NaNsApart may say that those are never equal.
	Distinct, NullsApart, NaNsApart bool
}

func (g Gathering) skips(v *column.Vector, row int) bool { return g.SkipNulls && v.IsNull(row) }

// merges reports whether a row counts as one with those that equal it.
func (g Gathering) merges(v *column.Vector, row int) bool {
	return g.Distinct && !key.Apart(v, row, g.NullsApart, g.NaNsApart)
}

// List is the frame's values, in order.
func List(value Column, g Gathering) Function {
	return collecting(column.ListOf(value.Type), value.Position, frameRows, func(f *Frame) collection {
		return &listed{Gathering: g, onlyGrows: f.Edges[0].Unbounded, values: column.NewAppender(value.Type)}
	})
}

// CountDistinct is the length of List.
func CountDistinct(value Column, g Gathering) Function {
	return collecting(column.Of(column.Int64), value.Position, frameRows, func(*Frame) collection { return &counted{Gathering: g} })
}

// valueMap has a number for each different value that it has been asked about.
type valueMap struct {
	slots   map[string]int
	numbers []int
	key     []byte
	bytes   int
}

func (m *valueMap) reset() {
	const cheapToClear = 64 // clearing takes as long as the map has ever been
	if len(m.numbers) > cheapToClear {
		m.slots = nil
	}
	clear(m.slots)
	m.numbers, m.bytes = m.numbers[:0], 0
}

// at returns the number of a row's value, which starts as 0. The pointer is valid until the next call.
func (m *valueMap) at(v *column.Vector, row int) *int {
	const entrySize = 56
	m.key = key.Order{ByBytes: true}.Append(m.key[:0], v, row)
	slot, known := m.slots[string(m.key)]
	if !known {
		if m.slots == nil {
			m.slots = map[string]int{}
		}
		slot, m.numbers, m.bytes = len(m.numbers), append(m.numbers, 0), m.bytes+len(m.key)+entrySize
		m.slots[string(m.key)] = slot
	}
	return &m.numbers[slot]
}

type counted struct {
	Gathering
	occurrences valueMap
	n           int
}

func (c *counted) reset() {
	c.occurrences.reset()
	c.n = 0
}

func (c *counted) add(v *column.Vector, row int)    { c.change(v, row, 1) }
func (c *counted) remove(v *column.Vector, row int) { c.change(v, row, -1) }
func (c *counted) size() int                        { return c.occurrences.bytes }

func (c *counted) change(v *column.Vector, row, by int) {
	switch {
	case c.skips(v, row):
	case !c.merges(v, row):
		c.n += by
	default:
		n := c.occurrences.at(v, row)
		c.n += min(*n+by, 1) - min(*n, 1)
		*n += by
	}
}

func (c *counted) write(out *column.Appender) int {
	out.Word(uint64(c.n))
	return 0
}

// listed holds the values that have been added, and which of them make the list. When the first of equal values leaves,
// the next one enters the list, at its own place.
type listed struct {
	Gathering
	onlyGrows bool // no value leaves, so a repeat need not be held
	values    *column.Appender
	entries   []listEntry // of each value
	shown     []int       // ascending positions in values
	removed   int         // how many of the first values have left
	latest    valueMap    // one more than the last position of each value
	bytes     int
}

type listEntry struct {
	size int
	next int // the position of the next equal value, or 0
}

func (l *listed) reset() {
	l.values.Reset()
	l.latest.reset()
	l.entries, l.shown, l.removed, l.bytes = l.entries[:0], l.shown[:0], 0, 0
}

func (l *listed) add(v *column.Vector, row int) {
	if l.skips(v, row) {
		return
	}
	position, repeats := len(l.entries), false
	if l.merges(v, row) {
		latest := l.latest.at(v, row)
		if repeats = *latest > l.removed; repeats {
			if l.onlyGrows {
				return
			}
			l.entries[*latest-1].next = position
		}
		*latest = position + 1
	}
	if !repeats {
		l.shown = append(l.shown, position)
	}
	size := v.Type.Kind.Width() + v.Extent(row)
	l.values.Row(v, row)
	l.entries, l.bytes = append(l.entries, listEntry{size: size}), l.bytes+size
}

func (l *listed) remove(v *column.Vector, row int) {
	if l.skips(v, row) {
		return
	}
	l.shown = l.shown[1:]
	if next := l.entries[l.removed].next; next != 0 {
		at, _ := slices.BinarySearch(l.shown, next)
		l.shown = slices.Insert(l.shown, at, next)
	}
	l.removed++
}

func (l *listed) size() int {
	const entrySize = 24
	return l.bytes + entrySize*len(l.entries) + l.latest.bytes
}

func (l *listed) write(out *column.Appender) (size int) {
	values := l.values.Finish()
	for _, position := range l.shown {
		out.Child(0).Row(values, position)
		size += l.entries[position].size
	}
	out.Close()
	return size
}
