// Package group finds the rows that have equal keys, and keeps aggregates for them.
//
// Unlike a join's, a group's key can be null, which is not the same as empty text. NaN equals NaN, and -0 equals 0.
package group

import (
	"bytes"
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// numbering gives each distinct byte string the next number.
type numbering struct {
	pool   *memory.Pool
	hasher hash.Hasher
	// A slot is 0, or the high half of a hash above a number plus one. Collisions go to the next slot.
	slots     []uint64
	keys      []column.View
	text      [1][]byte
	hashes    []uint64
	addresses []uintptr
}

// cachedSlots is the size up to which the slots are assumed to stay in cache. It is also their least.
const cachedSlots = 32 << 10

func (n *numbering) reset() {
	n.keys, n.text[0] = n.keys[:0], n.text[0][:0]
	clear(n.slots)
}

func (n *numbering) release() {
	memory.Free(n.pool, n.slots)
	memory.Free(n.pool, n.keys)
	memory.Free(n.pool, n.text[0])
	n.slots, n.keys, n.text[0] = nil, nil, nil
}

func (n *numbering) home(slot uint64) int { return int(slot >> 32 * uint64(len(n.slots)) >> 32) }

// reserve makes room for keys, as if all were new, and keeps the slots at most half full.
func (n *numbering) reserve(keys *column.Vector) error {
	long := 0
	for _, view := range keys.Views() {
		long += view.Len() & ((column.MaxInline - view.Len()) >> 63)
	}
	if len(n.text[0])+long > math.MaxInt32 {
		return diag.Errorf(diag.DataError, "the keys of a batch of groups take more than 2GB")
	}
	if err := memory.Grow(n.pool, &n.text[0], long); err != nil {
		return err
	}
	if err := memory.Grow(n.pool, &n.keys, keys.Len); err != nil {
		return err
	}
	wanted := 2 * (len(n.keys) + keys.Len)
	if wanted <= len(n.slots) {
		return nil
	}
	grown, err := memory.Zeros[uint64](n.pool, max(2*wanted, min(8*wanted, cachedSlots)))
	if err != nil {
		return err
	}
	old := n.slots
	n.slots = grown
	for _, slot := range old {
		if slot != 0 {
			at := n.home(slot)
			for grown[at] != 0 {
				at = n.after(at)
			}
			grown[at] = slot
		}
	}
	memory.Free(n.pool, old)
	return nil
}

func (n *numbering) after(at int) int {
	if at++; at == len(n.slots) {
		return 0
	}
	return at
}

// assign sets the number of each of keys, which are flat binary without nulls.
func (n *numbering) assign(numbers []uint32, keys *column.Vector) error {
	if err := n.reserve(keys); err != nil {
		return err
	}
	views := keys.Views()
	n.hashes = column.Resize(n.hashes, len(views))
	if n.hasher.Views(n.hashes, views, keys.Buffers); len(n.slots) > cachedSlots {
		n.prefetch()
	}
	for i, hash := range n.hashes {
		for at := n.home(hash); ; at = n.after(at) {
			slot := n.slots[at]
			if slot == 0 {
				numbers[i], n.slots[at] = uint32(len(n.keys)), hash>>32<<32|uint64(len(n.keys)+1)
				n.keep(&views[i], keys.Buffers)
				break
			}
			if slot>>32 == hash>>32 && (views[i].IsInline() && n.keys[uint32(slot)-1] == views[i] || n.holds(uint32(slot)-1, &views[i], keys.Buffers)) {
				numbers[i] = uint32(slot) - 1
				break
			}
		}
	}
	return nil
}

// prefetch loads the slots that the hashes lead to, and then the keys that those lead to.
func (n *numbering) prefetch() {
	n.addresses = column.Resize(n.addresses, len(n.hashes))
	for i, hash := range n.hashes {
		n.addresses[i] = simd.Address(&n.slots[n.home(hash)])
	}
	simd.Prefetch(n.addresses)
	keys := n.keys[:cap(n.keys)]
	for i, hash := range n.hashes {
		n.addresses[i] = simd.Address(&keys[max(uint32(n.slots[n.home(hash)]), 1)-1])
	}
	simd.Prefetch(n.addresses)
}

func (n *numbering) holds(number uint32, view *column.View, buffers [][]byte) bool {
	held := &n.keys[number]
	if held.Head != view.Head || view.IsInline() {
		return *held == *view
	}
	return bytes.Equal(held.Bytes(n.text[:]), view.Bytes(buffers))
}

// keep adds a key for which there is room.
func (n *numbering) keep(view *column.View, buffers [][]byte) {
	if view.IsInline() {
		n.keys = append(n.keys, *view)
	} else {
		n.keys, n.text[0] = append(n.keys, view.Moved(0, len(n.text[0]))), append(n.text[0], view.Bytes(buffers)...)
	}
}

// slice returns the keys with the numbers from up to to.
func (n *numbering) slice(from, to int) *column.Vector {
	return &column.Vector{Type: column.Of(column.Binary), Len: to - from, Data: column.AsBytes(n.keys[from:to]), Buffers: n.text[:]}
}
