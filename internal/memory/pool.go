package memory

import (
	"errors"
	"fmt"
	"math/bits"
	"sync"
	"unsafe"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/invariants"
)

const (
	// minBlock is small, since a reader of a wide table has a few blocks for each column.
	minBlock = 256
	// HugePage is the size from which blocks ask for huge pages, which spare most page faults and TLB misses.
	HugePage = 2 << 20
	// maxRecycled is the largest block kept for reuse. Larger ones are rare, and go back to the system.
	maxRecycled = 32 << 20
	// mostRoom bounds the addresses that a block takes beyond its size.
	mostRoom = 256 << 20
	poison   = 0xdb
)

// Pool lends blocks of memory to one run, and charges them to a budget. Blocks may hold no pointers.
// It is safe for concurrent use.
type Pool struct {
	budget *Budget

	mutex      sync.Mutex
	blocks     map[*byte]block  // every block, lent or idle, by its first byte
	idle       map[int][][]byte // by size
	held, peak int64
	charged    int64 // the part of held that is on Go's heap
}

// block is usable memory. If it is not on Go's heap, it is the start of its room to grow, which is within a mapping.
type block struct{ bytes, room, mapping []byte }

// NewPool returns an empty pool.
func NewPool(budget *Budget) *Pool {
	p := &Pool{budget: budget, blocks: map[*byte]block{}, idle: map[int][][]byte{}}
	budget.pools.Store(p, nil)
	return p
}

// Limit returns the size of the pool's budget.
func (p *Pool) Limit() int64 { return p.budget.limit }

// Room returns the bytes that the budget could still grant, counting this pool's idle blocks.
func (p *Pool) Room() int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	room := p.budget.limit - p.budget.Used()
	for size, idle := range p.idle {
		room += int64(size) * int64(len(idle))
	}
	return room
}

func blockSize(n int) int {
	if n > 2*HugePage {
		return (n + HugePage - 1) &^ (HugePage - 1)
	}
	return 1 << bits.Len(uint(max(n, minBlock)-1))
}

// Get lends n bytes of arbitrary contents, with perhaps more capacity. If the budget refuses, Refused(err) is true.
func (p *Pool) Get(n int) ([]byte, error) { return p.get(n, 0) }

func (p *Pool) get(n, room int) ([]byte, error) {
	if bytes := p.takeIdle(blockSize(n)); bytes != nil {
		return bytes[:n], nil
	}
	return p.allocate(n, room)
}

func (p *Pool) takeIdle(size int) []byte {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	idle := p.idle[size]
	if len(idle) == 0 {
		return nil
	}
	p.idle[size] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// getZeroed is Get for memory that must start as zeros.
func (p *Pool) getZeroed(n int) ([]byte, error) {
	if bytes := p.takeIdle(blockSize(n)); bytes != nil {
		clear(bytes[:n])
		return bytes[:n], nil
	}
	return p.allocate(n, 0)
}

func (p *Pool) allocate(n, room int) ([]byte, error) {
	size := blockSize(n)
	if err := p.reserve(int64(size)); err != nil {
		return nil, err
	}
	b, err := newBlock(size, max(size, room))
	if err != nil {
		p.budget.release(int64(size))
		return nil, diag.Errorf(diag.MemoryError, "the system refused %s of memory: %v", FormatSize(int64(size)), err)
	}
	p.hold(b, size)
	return b.bytes[:n], nil
}

// hold notes a block, of which some bytes are new.
func (p *Pool) hold(b block, added int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.blocks[&b.bytes[0]] = b
	p.held += int64(added)
	p.peak = max(p.peak, p.held)
}

func (p *Pool) reserve(size int64) error {
	if p.budget.reserve(size) {
		return nil
	}
	return diag.Errorf(diag.MemoryError, "the work needs more than its memory limit of %s: it holds %s, and asks for %s more",
		FormatSize(p.budget.limit), FormatSize(p.budget.Used()), FormatSize(size)).Hintf("try %v, or fewer %v", opt.MemoryLimit.Is(FormatSize(2*(p.budget.Used()+size))), opt.Threads)
}

// Charge counts bytes that are on Go's heap against the budget, until a negative charge takes them off or the pool closes.
func (p *Pool) Charge(size int64) error {
	if size < 0 {
		p.budget.release(-size)
	} else if err := p.reserve(size); err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.held, p.charged = p.held+size, p.charged+size
	p.peak = max(p.peak, p.held)
	return nil
}

// Refused reports whether err is a refusal of memory.
func Refused(err error) bool {
	refusal, ok := errors.AsType[*diag.Error](err)
	return ok && refusal.Kind == diag.MemoryError
}

// Put takes back a block, which may have any length but must start where it did. Nil is ignored.
func (p *Pool) Put(bytes []byte) {
	if cap(bytes) == 0 {
		return
	}
	if b, kept := p.keep(bytes); !kept {
		p.free(b) // which takes too long to hold up others
	}
}

// keep makes a block idle, or else forgets it.
func (p *Pool) keep(bytes []byte) (_ block, kept bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	b, ok := p.blocks[unsafe.SliceData(bytes)]
	if !ok {
		panic("memory: the block is not from this pool")
	}
	if len(b.bytes) > maxRecycled {
		return p.forget(b), false
	}
	if invariants.Enabled {
		p.poison(b)
	}
	p.idle[len(b.bytes)] = append(p.idle[len(b.bytes)], b.bytes)
	return b, true
}

func (p *Pool) poison(b block) {
	for _, idle := range p.idle[len(b.bytes)] {
		if &idle[0] == &b.bytes[0] {
			panic("memory: the block was returned twice")
		}
	}
	for i := range b.bytes {
		b.bytes[i] = poison
	}
}

// Grow returns bytes, which is nil or from the pool, with room for at least extra more.
// If it fails, bytes stays the caller's.
func (p *Pool) Grow(bytes []byte, extra int) ([]byte, error) {
	if cap(bytes)-len(bytes) >= extra {
		return bytes, nil
	}
	p.mutex.Lock()
	b := p.blocks[unsafe.SliceData(bytes)]
	p.mutex.Unlock()
	if size := max(blockSize(len(bytes)+extra), len(b.bytes)); size <= len(b.room) {
		added := size - len(b.bytes)
		if err := p.reserve(int64(added)); err != nil {
			return bytes, err
		}
		b.bytes = b.room[:size:size]
		p.hold(b, added)
		return b.bytes[:len(bytes)], nil
	}
	// A large block gets room to grow in place, since the system takes longer to clear new pages than we do to fill them.
	size, room := max(len(bytes)+extra, cap(bytes)+cap(bytes)/2), 0
	if blockSize(size) >= HugePage {
		room = min(16*blockSize(size), mostRoom)
	}
	grown, err := p.get(size, room)
	if err != nil {
		return bytes, err
	}
	grown = grown[:copy(grown, bytes)]
	p.Put(bytes)
	return grown, nil
}

// Peak returns the most memory that the pool has held at once.
func (p *Pool) Peak() int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.peak
}

// Close frees every block, returned or not, so that a run that fails need not unwind. Nothing may use them afterwards.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	clear(p.idle)
	for _, b := range p.blocks {
		p.free(p.forget(b))
	}
	p.budget.release(p.charged)
	p.charged = 0
	p.budget.pools.Delete(p)
}

// Reopen makes a pool that has been closed as a new one is.
func (p *Pool) Reopen() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.held, p.peak = 0, 0
	p.budget.pools.Store(p, nil)
}

// AssertIdle panics if any block has not been returned.
func (p *Pool) AssertIdle() {
	if p.freeIdle(); len(p.blocks) > 0 {
		panic(fmt.Sprintf("memory: %d blocks of %d bytes in all were not returned", len(p.blocks), p.held))
	}
}

func (p *Pool) freeIdle() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, idle := range p.idle {
		for _, bytes := range idle {
			p.free(p.forget(p.blocks[&bytes[0]]))
		}
	}
	clear(p.idle)
}

func (p *Pool) forget(b block) block {
	delete(p.blocks, &b.bytes[0])
	p.held -= int64(len(b.bytes))
	return b
}

func (p *Pool) free(b block) {
	p.budget.release(int64(len(b.bytes)))
	b.unmap()
}
