package memory

import "math/bits"

// Allocator hands out memory of arbitrary contents, aligned to 16 bytes where its size allows.
type Allocator interface {
	Alloc(n int) ([]byte, error)
}

// Heap allocates on Go's heap, outside any budget. It serves what is handed to callers, and dictionaries.
type Heap struct{ Allocated int }

// Alloc implements Allocator.
func (h *Heap) Alloc(n int) ([]byte, error) {
	h.Allocated += n
	return make([]byte, n), nil
}

// Arena carves allocations from a pool's blocks, and returns them all at once. It serves one goroutine.
type Arena struct {
	pool            *Pool
	blocks          [][]byte
	free            []byte
	size, allocated int
	latest          []byte // free, as it was before the latest allocation
}

// NewArena returns an empty arena.
func NewArena(pool *Pool) *Arena { return &Arena{pool: pool} }

// Alloc implements Allocator.
func (a *Arena) Alloc(n int) ([]byte, error) {
	padded := (n + 15) &^ 15
	if padded > len(a.free) {
		// Blocks double up to a huge page, so that a small arena stays small. Under a small limit, the unused ends of several must not fill it.
		block, err := a.pool.Get(max(padded, min(a.size, a.largest())))
		if err != nil {
			return nil, err
		}
		a.blocks, a.free = append(a.blocks, block), block[:cap(block)]
		a.size += cap(block)
	}
	bytes := a.free[:n:n]
	a.allocated += padded
	a.latest, a.free = a.free, a.free[padded:]
	return bytes, nil
}

func (a *Arena) largest() int {
	return min(HugePage, 1<<(bits.Len64(uint64(a.pool.Limit()/32|1))-1))
}

// Shrink keeps only the first n bytes of the latest allocation.
func (a *Arena) Shrink(n int) { a.free = a.latest[(n+15)&^15:] }

// Allocated returns the bytes that have been asked for.
func (a *Arena) Allocated() int { return a.allocated }

// Size returns the bytes that the arena holds.
func (a *Arena) Size() int { return a.size }

// Release returns everything to the pool, and leaves the arena empty.
func (a *Arena) Release() {
	for _, block := range a.blocks {
		a.pool.Put(block)
	}
	*a = Arena{pool: a.pool, blocks: a.blocks[:0]}
}
