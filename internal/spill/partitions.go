package spill

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/simd"
)

// Partitions is the sink that deals rows into parts. Each part keeps its rows' order.
type Partitions struct {
	env     exec.Env
	router  func() Route // for each worker
	lanes   []lane
	tickets atomic.Int64
	mutex   sync.Mutex
	parts   []Partition
	open    []exec.Consumer // of Unordered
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
	const laneParts = 32
	p := &Partitions{env: env, router: router, parts: make([]Partition, n)}
	for from := 0; from < n; from += laneParts {
		p.lanes = append(p.lanes, lane{NewStore(env), from, min(from+laneParts, n), new(atomic.Int32)})
	}
	return p
}

// OnDisk makes parts that have no rows yet take no memory. It returns p.
func (p *Partitions) OnDisk() *Partitions {
	for _, l := range p.lanes {
		l.DiskOnly = true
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

// Unordered returns a sink whose rows reach their parts in no order, and so in full blocks. Flush must follow.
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
	const leastBlock = 8 << 10
	if env.Settings.ForceSpills {
		return 3
	}
	return int(min(max(env.Pool.Limit()/int64(32*leastBlock*env.Settings.Threads), 16), 512))
}

// Part returns a part, once all rows have come. It is valid until Release.
func (p *Partitions) Part(i int) Partition {
	slices.SortStableFunc(p.parts[i], func(a, b partitionBlock) int { return cmp.Compare(a.ticket, b.ticket) })
	return p.parts[i]
}

// All returns the parts, whose blocks are in no order.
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
	return &partitioner{
		Partitions: p, route: p.router(), blocks: make([]openBlock, n),
		blockBytes: int(min(64<<10, 4<<20/int64(n), p.env.Pool.Limit()/int64(32*n*p.env.Settings.Threads))),
	}
}

type partitioner struct {
	*Partitions
	route      Route
	routes     []uint32
	packer     rows.Packer
	blocks     []openBlock
	blockBytes int
	records    []byte
	addresses  []uintptr
	ticket     int64
}

type openBlock struct {
	bytes []byte
	census
}

func (p *partitioner) Begin() { p.ticket = p.tickets.Add(1) }
func (p *partitioner) Close() {}

func (p *partitioner) Push(_ context.Context, batch *column.Batch) error {
	p.routes = column.Resize(p.routes, batch.Len)
	keys, err := p.route(p.routes, batch)
	if err != nil {
		return err
	}
	if _, err := p.packer.Load(batch.Columns, batch.Len); err != nil {
		return err
	}
	p.prefetch()
	for i, part := range p.routes {
		block, room := &p.blocks[part], 4+p.packer.Room(i)
		at := len(block.bytes)
		if at+room > cap(block.bytes) {
			block.bytes = slices.Grow(block.bytes, room)
		}
		block.bytes = block.bytes[:p.packer.Put(block.bytes[:cap(block.bytes)], at+4, i)]
		binary.LittleEndian.PutUint32(block.bytes[at:], uint32(len(block.bytes)-at))
		if block.rows++; keys != nil && keys[i] != 0 {
			block.add(census{keyed: 1, hash: keys[i]})
		}
		if len(block.bytes) >= p.blockBytes || block.rows == p.env.Settings.BatchRows {
			if err := p.save(block.bytes, int(part), int(part)+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// prefetch loads the ends of the blocks that the rows go to, since all the blocks together are larger than the cache.
func (p *partitioner) prefetch() {
	p.addresses = p.addresses[:0]
	for i := 0; i < len(p.blocks) && i < len(p.routes); i++ {
		if block := p.blocks[i].bytes; len(block) < cap(block) {
			end := simd.Address(&block[:cap(block)][len(block)])
			p.addresses = append(p.addresses, end, end+simd.CacheLine, end+2*simd.CacheLine, end+3*simd.CacheLine)
		}
	}
	simd.Prefetch(p.addresses)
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
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for part, offset := from, 0; part < to; part++ {
		block := &p.blocks[part]
		if block.rows > 0 {
			p.parts[part] = append(p.parts[part], partitionBlock{whole.Part(offset, len(block.bytes)), p.ticket, block.census})
		}
		if offset += len(block.bytes); cap(block.bytes) > 4*p.blockBytes { // one long row made it so
			block.bytes = nil
		}
		*block = openBlock{bytes: block.bytes[:0]}
	}
	return err
}
