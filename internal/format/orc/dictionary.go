package orc

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
)

// maxEntries bounds a dictionary, which a reader must hold whole.
const maxEntries = 1 << 17

// dictionary numbers the distinct texts of a column in a stripe.
type dictionary struct {
	pool    *memory.Pool
	hasher  hash.Hasher
	slots   []uint32 // 0, or a code plus one
	entries [][]byte // by code; they point into the vectors
	codes   []uint32 // of the valid rows; from the pool
	recoded []uint32 // like slots, for each entry of the dictionary that the latest rows came with
	order   []uint32
}

// build numbers the given count of valid rows, and reports whether they repeat enough, and there is memory enough.
func (d *dictionary) build(vectors []*column.Vector, values int) bool {
	const trial = 4096 // so many values that hardly repeat end the attempt
	limit := min(values/3, maxEntries)
	if d.codes = d.codes[:0]; limit == 0 || memory.Grow(d.pool, &d.codes, values) != nil {
		return false
	}
	d.slots, d.entries = column.Resize(d.slots, 2<<bits.Len(uint(limit))), d.entries[:0]
	clear(d.slots)
	var source *column.Vector
	for _, v := range vectors {
		if v.Dict != nil && v.Dict != source {
			source, d.recoded = v.Dict, column.Resize(d.recoded, v.Dict.Len)
			clear(d.recoded)
		}
		if !d.add(v, limit) || len(d.codes) >= trial && 64*len(d.entries) > 63*len(d.codes) {
			return false
		}
	}
	return true
}

func (d *dictionary) add(v *column.Vector, limit int) bool {
	for i := 0; i < v.Len && len(d.entries) <= limit; i++ {
		switch {
		case v.IsNull(i):
		case v.Dict == nil:
			d.codes = append(d.codes, d.find(v, i)-1)
		default:
			entry := v.Codes()[i]
			if d.recoded[entry] == 0 {
				d.recoded[entry] = d.find(v.Dict, int(entry))
			}
			d.codes = append(d.codes, d.recoded[entry]-1)
		}
	}
	return len(d.entries) <= limit
}

// find returns one more than the code of a row's text, which it adds if it is new.
func (d *dictionary) find(v *column.Vector, row int) uint32 {
	view := &v.Views()[row]
	text, at := view.Bytes(v.Buffers), d.hasher.Words(view.Head, view.Tail)
	if !view.IsInline() {
		at = d.hasher.Bytes(text)
	}
	for ; ; at++ {
		slot := &d.slots[at&uint64(len(d.slots)-1)]
		if *slot == 0 {
			d.entries = append(d.entries, text)
			*slot = uint32(len(d.entries))
		}
		if bytes.Equal(d.entries[*slot-1], text) {
			return *slot
		}
	}
}

// sorted returns the codes in the order of their texts, in which ORC stores them.
func (d *dictionary) sorted() []uint32 {
	d.order = gather.Range(d.order, 0, len(d.entries))
	slices.SortFunc(d.order, func(a, b uint32) int { return bytes.Compare(d.entries[a], d.entries[b]) })
	return d.order
}

func (d *dictionary) close() { memory.Free(d.pool, d.codes) }
