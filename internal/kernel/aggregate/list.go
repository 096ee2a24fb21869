package aggregate

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// List is a group's values of fields in input order: single values, or structs of several.
// With skipNulls, it leaves out the rows whose first argument is null.
func List(fields column.Schema, skipNulls bool) Function {
	return Function{Type: column.ListOf(valueType(fields)), Accumulator: func(pool *memory.Pool) Accumulator {
		return &lister{blobs: blobs{pool: pool}, values: values{fields: fields}, skipNulls: skipNulls}
	}}
}

// Nth is a group's value at a position that counts from 0, or back from -1. It holds only the values up to there.
func Nth(field column.Field, position int, skipNulls bool) Function {
	return Function{Type: field.Type, Accumulator: func(pool *memory.Pool) Accumulator {
		l := lister{blobs: blobs{pool: pool}, values: values{fields: column.Schema{field}}, skipNulls: skipNulls}
		if l.keep = position + 1; position < 0 {
			l.keep, l.flip = -position, -1
		}
		return &nthPicker{lister: l}
	}}
}

// lister has a state that is entries in any order: an ordinal, the size of a record, and the record.
type lister struct {
	blobs
	values
	skipNulls bool
	keep      int   // if not 0, only so many of the first entries are wanted
	flip      int64 // inverts the ordinals, or is 0
	scratch   []byte
	entries   []entry
	charged   int64 // for results
}

const entryHeader = 12

// entry is where a record lies among the blobs' bytes.
type entry struct {
	ordinal     int64
	start, size int
}

func (l *lister) Add(groups []uint32, args []*column.Vector, ordinals []int64) error {
	records, err := l.pack(args, len(groups))
	var state []byte
	for i := 0; i < len(groups) && err == nil; i++ {
		if !l.skipNulls || !args[0].IsNull(i) {
			record := records.Bytes(i)
			state = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(state[:0], uint64(ordinals[i]^l.flip)), uint32(len(record)))
			state = append(state, record...)
			err = l.extend(groups[i], state)
		}
	}
	return err
}

func (l *lister) Merge(groups []uint32, states *column.Vector) (err error) {
	for i := 0; i < len(groups) && err == nil; i++ {
		err = l.extend(groups[i], states.Bytes(i))
	}
	return err
}

func (l *lister) extend(group uint32, state []byte) error {
	size := l.places[group].len
	doubles := bits.Len32(size+uint32(len(state))) > bits.Len32(size) // so that sorting takes a small share of the time
	if l.keep > 0 && doubles && len(l.sorted(group)) >= 2*l.keep {
		l.scratch = l.scratch[:0]
		for _, e := range l.entries[:l.keep] {
			l.scratch = append(l.scratch, l.bytes[e.start-entryHeader:e.start+e.size]...)
		}
		if err := l.write(group, 0, l.scratch); err != nil {
			return err
		}
	}
	return l.write(group, l.places[group].len, state)
}

// sorted sets entries to a group's, in order, and returns them.
func (l *lister) sorted(group uint32) []entry {
	l.entries = l.entries[:0]
	for p, at := l.places[group], int(l.places[group].start); at < int(p.start+p.len); {
		e := entry{int64(binary.LittleEndian.Uint64(l.bytes[at:])), at + entryHeader, int(binary.LittleEndian.Uint32(l.bytes[at+8:]))}
		l.entries, at = append(l.entries, e), e.start+e.size
	}
	slices.SortFunc(l.entries, func(a, b entry) int { return cmp.Compare(a.ordinal, b.ordinal) })
	return l.entries
}

func (l *lister) want(e entry) {
	l.views = append(l.views, column.ViewOf(l.bytes[e.start:][:e.size], 0, e.start))
}

func (l *lister) Results(from, to int) (*column.Vector, error) {
	if err := l.reserveResults(from, to); err != nil {
		return nil, err
	}
	lists := l.out.Start(column.ListOf(valueType(l.fields)), to-from)
	l.views = l.views[:0]
	for i := range lists.Len {
		column.Values[column.Span](lists)[i] = column.Span{Start: uint32(len(l.views)), Len: uint32(len(l.sorted(uint32(from + i))))}
		for _, e := range l.entries {
			l.want(e)
		}
	}
	lists.Children = append(lists.Children, l.unpack(l.bytes))
	return lists, nil
}

// reserveResults makes room for the elements of some groups' lists. A list is one cell, which no later stage can split,
// so a large one is charged for the copies that they make of it on Go's heap too.
func (l *lister) reserveResults(from, to int) error {
	const (
		elementSize = 48 // its entry, its view and its cursor
		fieldSize   = 16
		copies      = 4       // packed in two steps, dealt into a part, and encoded
		uncharged   = 4 << 20 // as any other batch is
	)
	elements, longest, bytes := 0, 0, 0
	for group := from; group < to; group++ {
		n := 0
		for state := l.get(uint32(group)); len(state) > 0; n++ {
			size := int(binary.LittleEndian.Uint32(state[8:]))
			state, bytes = state[entryHeader+size:], bytes+size
		}
		elements, longest = elements+n, max(longest, n)
	}
	// The collector lets the heap grow to twice what is live.
	if more := int64(2*(elements*(elementSize+fieldSize*len(l.fields))+copies*bytes)) - uncharged - l.charged; more > 0 {
		if err := l.pool.Charge(more); err != nil {
			return err
		}
		l.charged += more
	}
	l.views, l.entries = slices.Grow(l.views[:0], elements), slices.Grow(l.entries[:0], longest)
	return nil
}

func (l *lister) Release() {
	l.blobs.Release()
	_ = l.pool.Charge(-l.charged) // which cannot fail
	l.charged = 0
}

type nthPicker struct {
	lister
	rows    []uint32
	present column.Bitmap
}

func (n *nthPicker) Results(from, to int) (*column.Vector, error) {
	n.views, n.rows, n.present = n.views[:0], column.Resize(n.rows, to-from), n.present.Filled(to-from)
	for i := range n.rows {
		if entries := n.sorted(uint32(from + i)); len(entries) >= n.keep {
			n.rows[i] = uint32(len(n.views))
			n.want(entries[n.keep-1])
		} else {
			n.rows[i] = 0
			n.present.Clear(i)
		}
	}
	return gather.Take(&n.out, n.unpack(n.bytes), n.rows, n.present), nil
}
