package spill

import (
	"context"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
)

// OrderedPartitions is the sink that deals rows into parts, each of which keeps its rows' order.
//
// Workers deal a hand of rows at a time, and the hands are copied, in order, into one block for each part. So the size of the
// blocks depends on neither the morsels nor the threads. Whichever worker is free writes those that are full.
//
// Feed it, call Flush, read the parts, and in any case Release.
type OrderedPartitions struct {
	*Partitions
	blockBytes, handBytes int
	order                 *exec.Sequencer[[]openBlock]
	filling               []openBlock // by part, in the pool's memory
	rows, bytes           atomic.Int64

	queue sync.Mutex
	full  []fullBlock
	spare [][]openBlock // hands
}

// fullBlock has its place in a part, and waits to be stored.
type fullBlock struct {
	bytes       []byte
	part, index int
}

// The blocks that are open at once take up to an eighth of the memory that is left, and are no smaller than is worth a system call.
const (
	openShare  = 8
	leastBlock = 16 << 10
	mostBlock  = 64 << 10
)

// blockSize returns the size for n blocks that are open at once. With its padding, it is one that the pool lends without waste.
func blockSize(env exec.Env, n int) int {
	if env.Settings.ForceSpills {
		return 128
	}
	size := min(max(env.Pool.Room()/int64(openShare*n), leastBlock), mostBlock)
	return 1<<(bits.Len64(uint64(size))-1) - Padding
}

// MostOrderedParts returns how many parts can have blocks of a good size in some room.
func MostOrderedParts(room int64) int { return int(min(max(room/(openShare*2*leastBlock), 4), 512)) }

// roomy reports whether memory can be spared for blocks whose reader will itself need much.
func roomy(env exec.Env) bool { return env.Pool.Limit() >= int64(env.Settings.Threads)*64<<20 }

// NewOrderedPartitions returns n empty parts, and calls router once for each worker.
func NewOrderedPartitions(env exec.Env, n int, router func() Route) *OrderedPartitions {
	laneParts := min(max(n/8, 8), mostLaneParts) // so that most of the disk that they take serves again for what they become
	p := &OrderedPartitions{
		Partitions: newPartitions(env, n, laneParts, router), blockBytes: blockSize(env, n), handBytes: exec.BatchBytes(env) / 2, filling: make([]openBlock, n),
	}
	p.order = exec.NewSequencer(exec.WaitingRoom(env, 2<<20), p.collect)
	for _, l := range p.lanes {
		l.DiskOnly = l.DiskOnly || !roomy(env)
	}
	return p
}

// Taken returns about the rows so far, and their bytes.
func (p *OrderedPartitions) Taken() (rows, bytes int64) { return p.rows.Load(), p.bytes.Load() }

// collect adds a hand to the parts. It serves one goroutine at a time.
func (p *OrderedPartitions) collect(hand []openBlock) (err error) {
	var rows, bytes int
	for part := range hand {
		from, to := &hand[part], &p.filling[part]
		if from.rows == 0 {
			continue
		}
		if len(to.bytes)+len(from.bytes) > p.blockBytes {
			p.seal(part)
		}
		if to.bytes == nil {
			if to.bytes, err = p.env.Pool.Grow(nil, max(p.blockBytes, len(from.bytes))); err != nil {
				return err
			}
		}
		to.bytes, rows, bytes = append(to.bytes, from.bytes...), rows+from.rows, bytes+len(from.bytes)
		if to.add(from.census); len(to.bytes) >= p.blockBytes {
			p.seal(part)
		}
		from.empty(4 * p.handBytes / len(hand))
	}
	p.rows.Add(int64(rows))
	p.bytes.Add(int64(bytes))
	p.queue.Lock()
	defer p.queue.Unlock()
	p.spare = append(p.spare, hand)
	return nil
}

// seal gives the block that a part is filling its place, unless it is empty.
func (p *OrderedPartitions) seal(part int) {
	if block := p.filling[part]; block.rows > 0 {
		p.queue.Lock()
		defer p.queue.Unlock()
		p.full = append(p.full, fullBlock{block.bytes, part, len(p.parts[part])})
		p.parts[part], p.filling[part] = append(p.parts[part], partitionBlock{census: block.census}), openBlock{}
	}
}

// storeFull stores blocks until none waits.
func (p *OrderedPartitions) storeFull() (err error) {
	p.queue.Lock()
	defer p.queue.Unlock()
	for len(p.full) > 0 && err == nil {
		full := p.full[len(p.full)-1]
		p.full = p.full[:len(p.full)-1]
		p.queue.Unlock()
		var stored Block
		stored, err = p.laneOf(full.part).Put(full.bytes)
		p.laneOf(full.part).index(partitionEntry)
		p.env.Pool.Put(full.bytes)
		p.queue.Lock()
		p.parts[full.part][full.index].Block = stored
	}
	return err
}

func (p *OrderedPartitions) newHand() []openBlock {
	p.queue.Lock()
	defer p.queue.Unlock()
	n := len(p.spare)
	if n == 0 {
		return make([]openBlock, len(p.filling))
	}
	hand := p.spare[n-1]
	p.spare = p.spare[:n-1]
	return hand
}

// Flush ends the feeding.
func (p *OrderedPartitions) Flush() error {
	for part := range p.filling {
		p.seal(part)
	}
	p.spare = nil
	err := p.storeFull()
	for _, l := range p.lanes {
		if err == nil && l.file != nil {
			err = l.file.flush()
		}
	}
	return err
}

// Release frees the parts. It may be called again.
func (p *OrderedPartitions) Release() {
	for _, block := range p.filling {
		p.env.Pool.Put(block.bytes)
	}
	for _, block := range p.full {
		p.env.Pool.Put(block.bytes)
	}
	p.filling, p.full = nil, nil
	p.Partitions.Release()
}

// Consumer implements Sink.
func (p *OrderedPartitions) Consumer() exec.Consumer {
	return &orderedDealer{to: p, dealer: dealer{route: p.router(), blocks: p.newHand(), blockBytes: p.blockBytes / 4, blockRows: math.MaxInt}}
}

type orderedDealer struct {
	dealer
	to     *OrderedPartitions
	ticket int
}

func (d *orderedDealer) Begin() { d.ticket = d.to.order.Ticket() }
func (d *orderedDealer) Close() {}

func (d *orderedDealer) Push(ctx context.Context, batch *column.Batch) error {
	err := d.deal(batch, func(int) error { return d.submit(ctx, false) })
	if err != nil || d.held() < d.to.handBytes {
		return err
	}
	return d.submit(ctx, false)
}

func (d *orderedDealer) End(ctx context.Context) error { return d.submit(ctx, true) }

func (d *orderedDealer) held() (bytes int) {
	for i := range d.blocks {
		bytes += len(d.blocks[i].bytes)
	}
	return bytes
}

func (d *orderedDealer) submit(ctx context.Context, last bool) error {
	const blockHeader = 64
	// Half of a hand's memory may be unused.
	if err := d.to.order.Put(ctx, d.ticket, d.blocks, 2*d.held()+blockHeader*len(d.blocks), last); err != nil {
		return err
	}
	d.blocks = d.to.newHand()
	return d.to.storeFull()
}
