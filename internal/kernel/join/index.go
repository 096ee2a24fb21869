package join

import (
	"bytes"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// None stands for no row.
const None = math.MaxUint32

// Index is a hash table over a KeyStore. Rows with equal keys form a group, known by one of them, its leader.
// It is safe for concurrent use.
type Index struct {
	keys       *KeyStore
	hasher     hash.Hasher
	nullsEqual bool

	// A slot is 0, or the low half of a hash above a leader plus one. Collisions go to the next slot.
	slots []uint64
	table Table // if not nil, in place of slots
	// Only when some key repeats: members[starts[leader]:starts[leader+1]] is a group, in row order.
	starts, members []uint32
	// repeated marks the leaders of more than one row. It stays in cache, and spares the other keys two misses.
	repeated column.Bitmap
}

// slotCount keeps the table at most half full, and emptier while that costs no cache misses, since a collision costs a
// mispredicted branch.
func slotCount(rows int) int {
	const cacheSlots = 64 << 10
	return max(2*rows, min(8*rows, cacheSlots)) + 1
}

// NewIndex indexes keys on up to the given number of threads. Unless nullsEqual, it leaves out empty keys.
func NewIndex(ctx context.Context, keys *KeyStore, hasher hash.Hasher, nullsEqual bool, threads int) (*Index, error) {
	x := &Index{keys: keys, hasher: hasher, nullsEqual: nullsEqual}
	var err error
	if x.slots, err = memory.Zeros[uint64](keys.pool, slotCount(keys.Len())); err != nil {
		return nil, err
	}
	err = x.build(threads, func(followed []uint32) (bool, error) {
		var next atomic.Int64
		var repeats atomic.Bool
		together(min(threads, 1+keys.Len()/insertRows), func(int) {
			for ctx.Err() == nil {
				from := int(next.Add(insertRows) - insertRows)
				if from >= keys.Len() {
					return
				}
				if x.insertAll(from, min(from+insertRows, keys.Len()), followed) {
					repeats.Store(true)
				}
			}
		})
		return repeats.Load(), ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return x, nil
}

// together calls work for each number below n, all at once.
func together(n int, work func(worker int)) {
	var others sync.WaitGroup
	for worker := 1; worker < n; worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
}

const (
	// insertRows is how many rows a thread claims at once.
	insertRows = 32 << 10
	// lookahead is how many slots are fetched together. It divides a page of keys.
	lookahead = 256
)

func (x *Index) home(hash uint64) int { return int(hash >> 32 * uint64(len(x.slots)) >> 32) }

func (x *Index) after(slot int) int {
	if slot++; slot == len(x.slots) {
		return 0
	}
	return slot
}

func (x *Index) ignores(view *column.View) bool { return view.Len() == 0 && !x.nullsEqual }

func (x *Index) insertAll(from, to int, followed []uint32) (repeats bool) {
	var hashes [lookahead]uint64
	var addresses [lookahead]uintptr
	for ; from < to; from += lookahead {
		views := x.keys.views.Run(uint32(from), min(lookahead, to-from))
		x.hasher.Views(hashes[:], views, x.keys.text.List())
		for i := range views {
			addresses[i] = simd.Address(&x.slots[x.home(hashes[i])])
		}
		simd.Prefetch(addresses[:len(views)])
		for i := range views {
			if row := uint32(from + i); !x.ignores(&views[i]) {
				if leader := x.insert(row, &views[i], hashes[i]); leader != row {
					followed[row], repeats = leader+1, true
				}
			}
		}
	}
	return repeats
}

// insert returns the leader of row's key, which is row itself if the key is new.
func (x *Index) insert(row uint32, view *column.View, hash uint64) uint32 {
	for at := x.home(hash); ; at = x.after(at) {
		slot := atomic.LoadUint64(&x.slots[at])
		if slot == 0 {
			if atomic.CompareAndSwapUint64(&x.slots[at], 0, hash<<32|uint64(row+1)) {
				return row
			}
			slot = atomic.LoadUint64(&x.slots[at])
		}
		if leader := uint32(slot) - 1; uint32(slot>>32) == uint32(hash) && x.holds(leader, view, x.keys.text.List()) {
			return leader
		}
	}
}

// holds reports whether row's key is the one at view.
func (x *Index) holds(row uint32, view *column.View, buffers [][]byte) bool {
	held := x.keys.views.At(row)
	if held.Head != view.Head || view.IsInline() {
		return *held == *view
	}
	return bytes.Equal(held.Bytes(x.keys.text.List()), view.Bytes(buffers))
}

// Len returns the number of rows, indexed or not.
func (x *Index) Len() int { return x.keys.Len() }

// Unique reports whether no key repeats.
func (x *Index) Unique() bool { return x.starts == nil }

// Group returns the rows that share a leader's key, in order. The index must not be Unique.
func (x *Index) Group(leader uint32) []uint32 { return x.members[x.starts[leader]:x.starts[leader+1]] }

// Leaders sets the leader of each row.
func (x *Index) Leaders(leaders []uint32) {
	for leader := range uint32(x.Len()) {
		if x.Unique() {
			leaders[leader] = leader
			continue
		}
		for _, row := range x.Group(leader) {
			leaders[row] = leader
		}
	}
}

// LargestGroup returns the most rows that have one key.
func (x *Index) LargestGroup() (most int) {
	for leader := 1; leader < len(x.starts); leader++ {
		most = max(most, int(x.starts[leader]-x.starts[leader-1]))
	}
	return max(most, min(x.Len(), 1))
}

// Release frees the index, but not its keys.
func (x *Index) Release() {
	if x.table != nil {
		x.table.Release()
	}
	memory.Free(x.keys.pool, x.slots)
	memory.Free(x.keys.pool, x.starts)
	memory.Free(x.keys.pool, x.members)
	memory.Free(x.keys.pool, x.repeated)
	x.slots, x.starts, x.members, x.repeated = nil, nil, nil, nil
}
