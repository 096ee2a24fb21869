package parquet

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/hash"
)

// maxDictionaryBytes bounds a dictionary's page, which a reader must hold whole.
const maxDictionaryBytes = 8 << 20

// dictionary numbers the distinct values of a column chunk in order of first appearance.
type dictionary struct {
	hasher hash.Hasher
	slots  []uint64 // 0, or the low half of a hash above a code plus one
	spare  []uint64
	keys   []column.View // by code: text, or the bits of a value
	text   [1][]byte
	isText bool
	limit  int

	// Rows that come with a dictionary are looked up once for each entry. recoded holds a code plus one, or 0.
	source  *column.Vector
	recoded []uint32

	scratch []column.View
	hashes  []uint64
	counts  []uint8
	entries column.Builder
}

// reset empties the dictionary, and makes room for about expected entries.
func (d *dictionary) reset(t column.Type, expected, limit int) {
	const minSlots = 1024
	d.slots = column.Resize(d.slots, 1<<bits.Len(uint(max(3*expected, minSlots-1))))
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
	keys := d.keysOf(v)
	d.hashes = column.Resize(d.hashes, len(keys))
	if d.isText {
		d.hasher.Views(d.hashes, keys, v.Buffers)
	} else {
		for i, key := range keys {
			d.hashes[i] = d.hasher.Words(key.Head, key.Tail)
		}
	}
	mask := uint64(len(d.slots) - 1)
	for i, hash := range d.hashes { // a loop of its own, so that its cache misses overlap
		codes[i] = uint32(d.slots[hash&mask])
	}
	for i, key := range keys {
		if first := codes[i]; first != 0 && (!d.isText || key.IsInline()) && d.keys[first-1] == key {
			codes[i] = first - 1
		} else {
			codes[i] = d.find(key, v.Buffers, d.hashes[i])
		}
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
	return d.find(key, buffers, d.hash(&key, buffers))
}

func (d *dictionary) find(key column.View, buffers [][]byte, hash uint64) uint32 {
	long, mask := d.isText && !key.IsInline(), uint64(len(d.slots)-1)
	at := hash & mask
	for ; d.slots[at] != 0; at = (at + 1) & mask {
		if slot := d.slots[at]; uint32(slot>>32) == uint32(hash) {
			held := &d.keys[uint32(slot)-1]
			if !long && *held == key || long && held.Head == key.Head && bytes.Equal(held.Bytes(d.text[:]), key.Bytes(buffers)) {
				return uint32(slot) - 1
			}
		}
	}
	if long {
		offset := len(d.text[0])
		d.text[0] = append(d.text[0], key.Bytes(buffers)...)
		key = key.Moved(0, offset)
	}
	d.keys = append(d.keys, key)
	if d.slots[at] = hash<<32 | uint64(len(d.keys)); 2*len(d.keys) > len(d.slots) {
		d.grow()
	}
	return uint32(len(d.keys) - 1)
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots, d.spare = column.Resize(d.spare, 2*len(old)), old
	clear(d.slots)
	mask := uint64(len(d.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			at := slot >> 32 & mask
			for d.slots[at] != 0 {
				at = (at + 1) & mask
			}
			d.slots[at] = slot
		}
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

// estimate guesses how many distinct values the vectors hold. A wrong guess costs only time or bytes.
//
// Where the rows share a small dictionary, its size is the answer. Otherwise a sample is drawn from all over them, so
// that values that come round in cycles are seen to repeat, and Chao's estimator judges from the values seen once and
// twice how many were not seen.
func (d *dictionary) estimate(vectors []*column.Vector, rows int) int {
	if dict := vectors[0].Dict; dict != nil && dict == vectors[len(vectors)-1].Dict && dict.Len <= rows/4 {
		return dict.Len
	}
	stride := rows / (1 + 4*int(math.Sqrt(float64(rows))))
	if stride < 4 {
		return 0
	}
	d.reset(vectors[0].Type, rows/stride, rows)
	d.counts = d.counts[:0]
	at, random, values := 0, uint64(rows), 0
	for _, v := range vectors {
		for ; at < v.Len; at += 1 + int(random>>33)%(2*stride-1) {
			random = random*6364136223846793005 + 1442695040888963407
			if !v.IsNull(at) {
				flat, row := v.Entry(at)
				code := int(d.code(keyAt(flat, row), flat.Buffers))
				if code == len(d.counts) {
					d.counts = append(d.counts, 0)
				}
				d.counts[code] = min(d.counts[code]+1, 3)
			}
		}
		at, values = at-v.Len, values+v.Len-v.NullCount()
	}
	once, twice := bytes.Count(d.counts, []byte{1}), bytes.Count(d.counts, []byte{2})
	unseen := once * once / (2*twice + once/stride + 1) // the second term allows for the sample being a share of the rows
	// Values that are equally common would be seen three times about 2*twice*twice/(3*once) times. Far more than that
	// means a long tail of rare ones, which the estimator misses by about this factor.
	const longTail = 4
	if often := len(d.counts) - once - twice; (often-3)*once > 2*twice*twice {
		unseen *= longTail
	}
	return min(len(d.counts)+unseen, values)
}
