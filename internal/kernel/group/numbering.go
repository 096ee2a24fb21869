// Package group finds the rows that have equal keys, and keeps aggregates for them.
//
// Unlike a join's, a group's key can be null, which is not the same as empty text. NaN equals NaN, and -0 equals 0.
package group

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// numbering gives each distinct byte string the next number.
type numbering struct {
	pool   *memory.Pool
	hasher hash.Hasher
	// A slot is 0, or the high half of a hash above a number plus one. A key is in the first slot that was free,
	// from the start of its bucket on.
	slots         []uint64
	keys          []column.View
	text          [1][]byte
	hashes        []uint64
	ahead         simd.Lookahead
	rows, offsets []uint32
	// mostlyNew says that the last keys were, so that to look for the next ones first would be wasted.
	mostlyNew bool
}

const (
	bucketSlots = 4
	prefixBytes = 4              // of a long string, in its view
	unknown     = math.MaxUint32 // in place of a number
)

// cachedSlots is the size up to which slots are plentiful, since they stay in cache.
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

func (n *numbering) home(slot uint64) int {
	return int(slot>>32*uint64(len(n.slots))>>32) &^ (bucketSlots - 1)
}

// reserve makes room for the keys of some rows, as if all were new, and keeps the slots at most half full.
func (n *numbering) reserve(views []column.View, rows []uint32) error {
	long := 0
	for _, row := range rows {
		size := views[row].Len()
		long += size & ((column.MaxInline - size) >> 63)
	}
	if len(n.text[0])+long > math.MaxInt32 {
		return diag.Errorf(diag.DataError, "the keys of a batch of groups take more than 2GB")
	}
	if err := memory.Grow(n.pool, &n.text[0], long); err != nil {
		return err
	}
	if err := memory.Grow(n.pool, &n.keys, len(rows)); err != nil {
		return err
	}
	wanted := 2 * (len(n.keys) + len(rows))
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
	views, before := keys.Views(), len(n.keys)
	n.hashes = column.Resize(n.hashes, len(views))
	n.hasher.Views(n.hashes, views, keys.Buffers)
	for i, slots := 0, uint64(len(n.slots)); i < len(views); i++ {
		numbers[i] = uint32(n.hashes[i]>>32*slots>>32) &^ (bucketSlots - 1)
	}
	simd.Aim(&n.ahead, n.slots, numbers[:len(views)])
	if n.mostlyNew || before == 0 {
		n.rows = gather.Range(n.rows, 0, len(views))
	} else {
		for from, to := range n.ahead.Rows(len(views)) {
			guess(numbers[from:to], n.hashes[from:], n.slots)
		}
		n.verify(numbers, views, keys.Buffers)
		n.rows, n.ahead.Addresses = unknownRows(n.rows, numbers), n.ahead.Addresses[:0]
	}
	if err := n.reserve(views, n.rows); err != nil {
		return err
	}
	for from, to := range n.ahead.Rows(len(n.rows)) {
		n.insert(numbers, n.rows[from:to], views, keys.Buffers)
	}
	n.mostlyNew = 4*(len(n.keys)-before) > 3*len(views)
	return nil
}

// insert finds or adds the keys of some rows, for which there is room.
func (n *numbering) insert(numbers, rows []uint32, views []column.View, buffers [][]byte) {
	for _, i := range rows {
		for hash, at := n.hashes[i], n.home(n.hashes[i]); ; at = n.after(at) {
			slot := n.slots[at]
			if slot == 0 {
				numbers[i], n.slots[at] = uint32(len(n.keys)), hash>>32<<32|uint64(len(n.keys)+1)
				n.keep(&views[i], buffers)
				break
			}
			if slot>>32 == hash>>32 && n.holds(uint32(slot)-1, &views[i], buffers) {
				numbers[i] = uint32(slot) - 1
				break
			}
		}
	}
}

// guess replaces each bucket by the number that its row's hash has there, or else 0. Like the comparisons that follow, it has no
// branch to mispredict, so that its cache misses overlap.
func guess(buckets []uint32, hashes, slots []uint64) {
	for i, hash := range hashes[:len(buckets)] {
		bucket, tag := (*[bucketSlots]uint64)(slots[buckets[i]:]), hash>>32<<32
		found := min(bucket[0]^tag, bucket[1]^tag, bucket[2]^tag, bucket[3]^tag) - 1
		if found >= unknown {
			found = 0
		}
		buckets[i] = uint32(found)
	}
}

func isZero(word uint64) uint64 {
	_, borrow := bits.Sub64(word, 1, 0)
	return borrow
}

// verify makes each number unknown that is not its key's.
func (n *numbering) verify(numbers []uint32, views []column.View, buffers [][]byte) {
	for from, to := range simd.Aim(&n.ahead, n.keys, numbers).Rows(len(numbers)) {
		compareViews(numbers[from:to], views[from:], n.keys)
	}
	if len(n.text[0]) == 0 {
		return
	}
	n.rows, n.offsets = column.Resize(n.rows, len(numbers)), column.Resize(n.offsets, len(numbers))
	long := 0
	for i, view := range views[:len(numbers)] {
		n.rows[long] = uint32(i)
		long += int(uint32(column.MaxInline-view.Len()) &^ numbers[i] >> 31)
	}
	for i, row := range n.rows[:long] {
		n.offsets[i] = uint32(n.keys[numbers[row]].Tail>>32) + prefixBytes
	}
	for from, to := range simd.Aim(&n.ahead, n.text[0], n.offsets[:long]).Rows(long) {
		for i, row := range n.rows[from:to] {
			rest := buffers[views[row].Buffer()][views[row].Tail>>32:][prefixBytes:views[row].Len()]
			if !sameText(rest, n.text[0][n.offsets[from+i]:][:len(rest)]) {
				numbers[row] = unknown
			}
		}
	}
}

// compareViews compares all of a short key, and the length and prefix of a long one.
func compareViews(numbers []uint32, views, keys []column.View) {
	for i, view := range views[:len(numbers)] {
		held, isLong := keys[numbers[i]], uint64((column.MaxInline-view.Len())>>63)
		numbers[i] |= uint32(isZero((held.Head^view.Head)|(held.Tail^view.Tail)&^isLong) - 1)
	}
}

// sameText takes two strings of one length, which is over eight bytes.
func sameText(a, b []byte) bool {
	if len(a) > 24 {
		return bytes.Equal(a, b)
	}
	middle, last := len(a)/2-4, len(a)-8
	return (word(a)^word(b))|(word(a[middle:])^word(b[middle:]))|(word(a[last:])^word(b[last:])) == 0
}

// unknownRows returns the rows whose numbers are unknown, in the memory of rows.
func unknownRows(rows, numbers []uint32) []uint32 {
	rows = column.Resize(rows, len(numbers))
	count := 0
	for i, number := range numbers {
		rows[count] = uint32(i)
		count += int(number >> 31)
	}
	return rows[:count]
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

func word(text []byte) uint64 { return binary.LittleEndian.Uint64(text) }
