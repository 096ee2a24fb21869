package exec

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/simd"
)

// Partitions is the sink that spools rows into parts. Each part keeps its rows' order.
type Partitions struct {
	env     Env
	router  func() route // for each worker
	lanes   []lane
	tickets atomic.Int64
	mutex   sync.Mutex
	parts   []Spool
	open    []Consumer // of Unordered
}

// lane is a shelf for consecutive parts. Once they have been read, its memory can serve whatever they become.
type lane struct {
	*shelf
	from, to int
	done     *atomic.Int32
}

// route sets the part of each row. For a join, it also returns what tells the rows' keys apart: 0 for a row that can match
// nothing, and otherwise a hash.
type route func(parts []uint32, batch *column.Batch) (keys []uint64, err error)

func newPartitions(env Env, n int, router func() route) *Partitions {
	const laneParts = 32
	p := &Partitions{env: env, router: router, parts: make([]Spool, n)}
	for from := 0; from < n; from += laneParts {
		p.lanes = append(p.lanes, lane{newShelf(env), from, min(from+laneParts, n), new(atomic.Int32)})
	}
	return p
}

func (p *Partitions) laneOf(part int) lane { return p.lanes[part/p.lanes[0].to] }

// done says that a part will not be read again.
func (p *Partitions) done(part int) {
	if l := p.laneOf(part); int(l.done.Add(1)) == l.to-l.from {
		l.release()
	}
}

// Unordered returns a sink whose rows reach their parts in no order, and so in full blocks. Flush must follow.
func (p *Partitions) Unordered() Sink { return unordered{p} }

type unordered struct{ *Partitions }

func (u unordered) Consumer() Consumer {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.open = append(u.open, u.Partitions.Consumer())
	return withinMorsel{consumer: u.open[len(u.open)-1]}
}

// Flush ends the feeding of Unordered.
func (p *Partitions) Flush(ctx context.Context) error {
	defer func() { p.open = nil }()
	return Parallel(ctx, p.env, len(p.open), func(i int) error { return p.open[i].End(ctx) })
}

func partOf(hash uint64, n int) uint32 { return uint32(hash >> 32 * uint64(n) >> 32) }

// NewPartitions returns n empty parts for a side of a join. Sides that are to be joined must have the same hasher.
func NewPartitions(env Env, side *Side, hasher hash.Hasher, n int) *Partitions {
	emptyMatches := key.EmptyMatches(side.Rules, side.NullsEqual)
	p := newPartitions(env, n, func() route {
		encoder := key.NewEncoder(side.Rules, side.NullsEqual)
		var picked []*column.Vector
		var hashes []uint64
		return func(parts []uint32, batch *column.Batch) ([]uint64, error) {
			picked, hashes = column.Pick(picked, batch.Columns, side.Keys), column.Resize(hashes, batch.Len)
			keys, err := encoder.Encode(picked)
			if err != nil {
				return nil, side.KeyError(batch, err)
			}
			hasher.Views(hashes, keys.Views, keys.Buffers)
			for i, hash := range hashes {
				if parts[i], hashes[i] = partOf(hash, n), hash|1; keys.Views[i].Len() == 0 && !emptyMatches {
					parts[i], hashes[i] = uint32(i%n), 0 // any part will do, and they may be many
				}
			}
			return hashes, nil
		}
	})
	for _, l := range p.lanes {
		l.diskOnly = true // the memory is wanted for holding a part
	}
	return p
}

// affordableParts returns the most parts whose blocks are still worth writing.
func affordableParts(env Env) int {
	const leastBlock = 8 << 10
	if env.Settings.ForceSpills {
		return 3
	}
	return int(min(max(env.Pool.Limit()/int64(32*leastBlock*env.Settings.Threads), 16), 512))
}

// newHashPartitions returns n parts that go by the hash of the keys, as flat binary, that each worker's function gives.
func newHashPartitions(env Env, n int, keysOf func() func(*column.Batch) (*column.Vector, error)) *Partitions {
	hasher := hash.New()
	return NewHashedPartitions(env, n, func() HashRows {
		keysOf, hashes := keysOf(), []uint64(nil)
		return func(batch *column.Batch) ([]uint64, error) {
			keys, err := keysOf(batch)
			if err != nil {
				return nil, err
			}
			hashes = column.Resize(hashes, batch.Len)
			hasher.Views(hashes, keys.Views(), keys.Buffers)
			return hashes, nil
		}
	})
}

// Part returns a part, once all rows have come. It is valid until Release.
func (p *Partitions) Part(i int) Spool {
	slices.SortStableFunc(p.parts[i], func(a, b spoolBlock) int { return cmp.Compare(a.ticket, b.ticket) })
	return p.parts[i]
}

// Release frees the parts.
func (p *Partitions) Release() {
	for _, l := range p.lanes {
		l.release()
	}
}

// Consumer implements Sink.
func (p *Partitions) Consumer() Consumer {
	n := len(p.parts)
	return &partitioner{
		Partitions: p, route: p.router(), blocks: make([]openBlock, n),
		blockBytes: int(min(64<<10, 4<<20/int64(n), p.env.Pool.Limit()/int64(32*n*p.env.Settings.Threads))),
	}
}

type partitioner struct {
	*Partitions
	route      route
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
			if err := p.shelve(block.bytes, int(part), int(part)+1); err != nil {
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

// End shelves each lane's blocks at once, for fewer system calls.
func (p *partitioner) End(context.Context) error {
	for _, l := range p.lanes {
		p.records = p.records[:0]
		for _, block := range p.blocks[l.from:l.to] {
			p.records = append(p.records, block.bytes...)
		}
		if err := p.shelve(p.records, l.from, l.to); err != nil {
			return err
		}
	}
	return nil
}

// shelve takes the blocks of some parts of one lane, given their bytes one after another.
func (p *partitioner) shelve(records []byte, from, to int) error {
	if len(records) == 0 {
		return nil
	}
	shelf := p.laneOf(from).shelf
	whole, err := shelf.put(records)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for part, offset := from, 0; part < to; part++ {
		block := &p.blocks[part]
		if block.rows > 0 {
			p.parts[part] = append(p.parts[part], spoolBlock{whole.part(offset, len(block.bytes)), shelf, p.ticket, block.census})
		}
		if offset += len(block.bytes); cap(block.bytes) > 4*p.blockBytes { // one long row made it so
			block.bytes = nil
		}
		*block = openBlock{bytes: block.bytes[:0]}
	}
	return err
}
