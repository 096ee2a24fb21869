package parquet

import (
	"bytes"
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/hash"
)

// maxDictionaryBytes bounds a dictionary's page, which a reader must hold whole.
const maxDictionaryBytes = 8 << 20

// dictionary numbers the distinct values of a column chunk in order of first appearance.
type dictionary struct {
	hasher hash.Hasher
	slots  []uint32      // a code plus one, or 0
	keys   []column.View // by code: text, or the bits of a value
	text   [1][]byte
	isText bool
	limit  int

	// Rows that come with a dictionary are looked up once for each entry. recoded holds a code plus one, or 0.
	source  *column.Vector
	recoded []uint32

	scratch []column.View
	entries column.Builder
}

func (d *dictionary) reset(t column.Type, limit int) {
	const initialSlots = 4096
	d.slots = column.Resize(d.slots, initialSlots)
	clear(d.slots)
	d.keys, d.text[0], d.isText, d.limit, d.source = d.keys[:0], d.text[0][:0], t.Kind.HasViews(), limit, nil
}

func (d *dictionary) full() bool { return len(d.keys) > d.limit || len(d.text[0]) > maxDictionaryBytes }

// keyAt returns the key of a flat vector's row.
func keyAt(v *column.Vector, i int) column.View {
	switch v.Width() {
	case 16:
		return v.Views()[i]
	case 8:
		return column.View{Head: column.Values[uint64](v)[i]}
	case 4:
		return column.View{Head: uint64(column.Values[uint32](v)[i])}
	case 2:
		return column.View{Head: uint64(column.Values[uint16](v)[i])}
	}
	return column.View{Head: uint64(v.Data[i])}
}

func (d *dictionary) keysOf(v *column.Vector) []column.View {
	if v.Width() == 16 {
		return v.Views()
	}
	d.scratch = column.Resize(d.scratch, v.Len)
	switch v.Width() {
	case 8:
		widenKeys(d.scratch, column.Values[uint64](v))
	case 4:
		widenKeys(d.scratch, column.Values[uint32](v))
	case 2:
		widenKeys(d.scratch, column.Values[uint16](v))
	default:
		widenKeys(d.scratch, column.Values[uint8](v))
	}
	return d.scratch
}

func widenKeys[T uint8 | uint16 | uint32 | uint64](keys []column.View, values []T) {
	for i, value := range values[:len(keys)] {
		keys[i] = column.View{Head: uint64(value)}
	}
}

// encode sets the code of each row of v, which has no nulls.
func (d *dictionary) encode(codes []uint32, v *column.Vector) {
	if v.Dict != nil {
		d.recode(codes, v)
		return
	}
	for i, key := range d.keysOf(v) {
		if !d.isText || key.IsInline() { // the usual case, without a call
			if slot := d.slots[d.hasher.Words(key.Head, key.Tail)&uint64(len(d.slots)-1)]; slot != 0 && d.keys[slot-1] == key {
				codes[i] = slot - 1
				continue
			}
		}
		codes[i] = d.code(key, v.Buffers)
	}
}

func (d *dictionary) recode(codes []uint32, v *column.Vector) {
	if v.Dict != d.source {
		d.source, d.recoded = v.Dict, column.Resize(d.recoded, v.Dict.Len)
		clear(d.recoded)
	}
	recoded := d.recoded
	for i, entry := range v.Codes() {
		if recoded[entry] == 0 {
			recoded[entry] = 1 + d.code(keyAt(v.Dict, int(entry)), v.Dict.Buffers)
		}
		codes[i] = recoded[entry] - 1
	}
}

func (d *dictionary) hash(key *column.View, buffers [][]byte) uint64 {
	if d.isText && !key.IsInline() {
		return d.hasher.Bytes(key.Bytes(buffers))
	}
	return d.hasher.Words(key.Head, key.Tail)
}

// code returns the code of key, which it adds if it is new.
func (d *dictionary) code(key column.View, buffers [][]byte) uint32 {
	long, mask := d.isText && !key.IsInline(), uint64(len(d.slots)-1)
	at := d.hash(&key, buffers) & mask
	for ; d.slots[at] != 0; at = (at + 1) & mask {
		held := &d.keys[d.slots[at]-1]
		if !long && *held == key || long && held.Head == key.Head && bytes.Equal(held.Bytes(d.text[:]), key.Bytes(buffers)) {
			return d.slots[at] - 1
		}
	}
	if long {
		offset := len(d.text[0])
		d.text[0] = append(d.text[0], key.Bytes(buffers)...)
		key = key.Moved(0, offset)
	}
	d.keys = append(d.keys, key)
	if d.slots[at] = uint32(len(d.keys)); 4*len(d.keys) > len(d.slots) {
		d.grow()
	}
	return uint32(len(d.keys) - 1)
}

func (d *dictionary) grow() {
	d.slots = column.Resize(d.slots, 4*len(d.slots))
	clear(d.slots)
	mask := uint64(len(d.slots) - 1)
	for code := range d.keys {
		at := d.hash(&d.keys[code], d.text[:]) & mask
		for d.slots[at] != 0 {
			at = (at + 1) & mask
		}
		d.slots[at] = uint32(code + 1)
	}
}

// values returns the entries, valid until the next reset.
func (d *dictionary) values(t column.Type) *column.Vector {
	v := d.entries.Start(t, len(d.keys))
	if v.Width() == 16 {
		copy(v.Views(), d.keys)
		v.Buffers = d.text[:]
		return v
	}
	for i, key := range d.keys {
		d.entries.SetInt(i, int64(key.Head))
	}
	return v
}

// looksRepetitive guesses from a sample whether each value occurs at least twice, on average. A wrong guess costs only
// time or bytes. The sample is spread over all rows, so that values that come round in cycles are seen to repeat.
func (d *dictionary) looksRepetitive(vectors []*column.Vector, rows int) bool {
	// If each value occurs r times, a sample of k holds about k*k*(r-1)/(2*rows) equal pairs: here 8 for each repeat.
	stride := rows / (1 + 4*int(math.Sqrt(float64(rows))))
	if stride < 4 {
		return true
	}
	d.reset(vectors[0].Type, rows)
	sampled, at, random := 0, 0, uint64(rows)
	for _, v := range vectors {
		for ; at < v.Len; at += 1 + int(random>>33)%(2*stride-1) {
			random = random*6364136223846793005 + 1442695040888963407
			if !v.IsNull(at) {
				flat, row := v.Entry(at)
				d.code(keyAt(flat, row), flat.Buffers)
				sampled++
			}
		}
		at -= v.Len
	}
	return 2*rows*(sampled-len(d.keys)) > sampled*sampled
}
