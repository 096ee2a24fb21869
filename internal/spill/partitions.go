package spill

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
)

// Partitions is the sink that deals rows into parts, in no order. A worker's rows are in their parts once its morsel has ended.
type Partitions struct {
	env    exec.Env
	router func() Route // for each worker
	lanes  []lane
	mutex  sync.Mutex
	parts  []Partition
	open   []exec.Consumer // of Unordered
}

// lane is a store for consecutive parts. Once they have been read, its memory can serve whatever they become.
type lane struct {
	*Store
	from, to int
	done     *atomic.Int32
}

// Route sets the part of each row. For a join, it also returns what tells the rows' keys apart: 0 for a row that can match
// nothing, and otherwise a hash.
type Route func(parts []uint32, batch *column.Batch) (keys []uint64, err error)

// NewPartitions returns n empty parts, and calls router once for each worker.
func NewPartitions(env exec.Env, n int, router func() Route) *Partitions {
	return newPartitions(env, n, mostLaneParts, router)
}

const mostLaneParts = 32

func newPartitions(env exec.Env, n, laneParts int, router func() Route) *Partitions {
	p := &Partitions{env: env, router: router, parts: make([]Partition, n)}
	for from := 0; from < n; from += laneParts {
		p.lanes = append(p.lanes, lane{NewStore(env), from, min(from+laneParts, n), new(atomic.Int32)})
	}
	return p
}

// Len returns the number of parts.
func (p *Partitions) Len() int { return len(p.parts) }

func (p *Partitions) laneOf(part int) lane { return p.lanes[part/p.lanes[0].to] }

// Done says that a part will not be read again.
func (p *Partitions) Done(part int) {
	if l := p.laneOf(part); int(l.done.Add(1)) == l.to-l.from {
		l.Release()
	}
}

// Unordered returns a sink that ignores where morsels end, and so fills its blocks. Flush must follow.
func (p *Partitions) Unordered() exec.Sink { return unordered{p} }

type unordered struct{ *Partitions }

func (u unordered) Consumer() exec.Consumer {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.open = append(u.open, u.Partitions.Consumer())
	return exec.SinkFunc(u.open[len(u.open)-1].Push).Consumer()
}

// Flush ends the feeding of Unordered.
func (p *Partitions) Flush(ctx context.Context) error {
	defer func() { p.open = nil }()
	return exec.Parallel(ctx, p.env, len(p.open), func(i int) error { return p.open[i].End(ctx) })
}

// PartOf returns which of n parts has a hash.
func PartOf(hash uint64, n int) uint32 { return uint32(hash >> 32 * uint64(n) >> 32) }

// AffordableParts returns the most parts whose blocks are still worth writing.
func AffordableParts(env exec.Env) int {
	// Many threads make do with smaller blocks, and a larger share of the limit, since fewer parts would cost another pass.
	const goodBlock, leastBlock = 8 << 10, 4 << 10
	if env.Settings.ForceSpills {
		return 3
	}
	limit, threads := env.Pool.Limit(), env.Settings.Threads
	return int(min(max(min(limit/int64(32*goodBlock*min(threads, 2)), limit/int64(8*leastBlock*threads)), 16), 512))
}

// Workers returns how many threads may read spilled rows back, if each needs some bytes to do so in one pass, and all of them
// share a sixteenth of the limit. Fewer threads cost less than another pass, down to two.
func Workers(env exec.Env, bytes int64) int {
	return int(min(max(env.Pool.Limit()/16/max(bytes, 1), 2), int64(env.Settings.Threads)))
}

// Part returns a part, once all rows have come. It is valid until Release.
func (p *Partitions) Part(i int) Partition { return p.parts[i] }

// All returns the parts.
func (p *Partitions) All() []Partition { return p.parts }

// Release frees the parts.
func (p *Partitions) Release() {
	for _, l := range p.lanes {
		l.Release()
	}
}

// Consumer implements Sink.
func (p *Partitions) Consumer() exec.Consumer {
	n := len(p.parts)
	share := p.env.Pool.Limit() / int64(n*p.env.Settings.Threads)
	return &partitioner{Partitions: p, dealer: dealer{
		route: p.router(), blocks: make([]openBlock, n), blockRows: p.env.Settings.BatchRows,
		blockBytes: int(min(64<<10, 4<<20/int64(n), max(share/32, min(share/8, 4<<10)))),
	}}
}

type partitioner struct {
	exec.NoMorsels
	*Partitions
	dealer
	records []byte
}

func (p *partitioner) Close() {}

func (p *partitioner) Push(_ context.Context, batch *column.Batch) error {
	return p.deal(batch, func(part int) error { return p.save(p.blocks[part].bytes, part, part+1) })
}

// End stores each lane's blocks at once, for fewer system calls.
func (p *partitioner) End(context.Context) error {
	for _, l := range p.lanes {
		p.records = p.records[:0]
		for _, block := range p.blocks[l.from:l.to] {
			p.records = append(p.records, block.bytes...)
		}
		if err := p.save(p.records, l.from, l.to); err != nil {
			return err
		}
	}
	return nil
}

// save takes the blocks of some parts of one lane, given their bytes one after another.
func (p *partitioner) save(records []byte, from, to int) error {
	if len(records) == 0 {
		return nil
	}
	whole, err := p.laneOf(from).Put(records)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	entries := 0
	for part, offset := from, 0; part < to; part++ {
		block := &p.blocks[part]
		if block.rows > 0 {
			p.parts[part], entries = append(p.parts[part], partitionBlock{whole.Part(offset, len(block.bytes)), block.census}), entries+1
		}
		offset += len(block.bytes)
		block.empty(4 * p.blockBytes)
	}
	p.mutex.Unlock()
	p.laneOf(from).index(entries * partitionEntry)
	return nil
}
