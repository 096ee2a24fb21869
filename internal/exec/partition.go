package exec

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/rows"
)

// Partitions is the sink that spools rows into parts. Each part keeps its rows' order.
type Partitions struct {
	env     Env
	router  func() route // for each worker
	shelf   *shelf
	tickets atomic.Int64
	mutex   sync.Mutex
	parts   []Spool
}

// route sets the part of each row. For a join, it also returns what tells the rows' keys apart: 0 for a row that can match
// nothing, and otherwise a hash.
type route func(parts []uint32, batch *column.Batch) (keys []uint64, err error)

// Spool is rows on a shelf, in order.
type Spool []spoolBlock

// spoolBlock is records, each after its size in four bytes.
type spoolBlock struct {
	shelved
	shelf  *shelf
	ticket int64
	census
}

// census counts some rows, and tells whether they have more than one key.
type census struct {
	rows, keyed int    // keyed leaves out those that can match nothing
	hash        uint64 // of one key
	mixed       bool
}

func (c *census) add(other census) {
	c.mixed = c.mixed || other.mixed || c.keyed > 0 && other.keyed > 0 && c.hash != other.hash
	if c.rows, c.keyed = c.rows+other.rows, c.keyed+other.keyed; other.keyed > 0 {
		c.hash = other.hash
	}
}

func newPartitions(env Env, n int, router func() route) *Partitions {
	return &Partitions{env: env, router: router, shelf: newShelf(env), parts: make([]Spool, n)}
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
				return nil, side.keyError(batch, err)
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
	p.shelf.diskOnly = true // the memory is wanted for holding a part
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

// newHashPartitions returns parts for batches whose first column is their key, as flat binary.
func newHashPartitions(env Env) *Partitions {
	const mostParts = 256 // of ten million groups, a part then stays in cache
	n, hasher := min(affordableParts(env), mostParts), hash.New()
	return newPartitions(env, n, func() route {
		var hashes []uint64
		return func(parts []uint32, batch *column.Batch) ([]uint64, error) {
			hashes = column.Resize(hashes, batch.Len)
			hasher.Views(hashes, batch.Columns[0].Views(), batch.Columns[0].Buffers)
			for i, hash := range hashes {
				parts[i] = partOf(hash, n)
			}
			return nil, nil
		}
	})
}

// Part returns a part, once all rows have come. It is valid until Release.
func (p *Partitions) Part(i int) Spool {
	slices.SortStableFunc(p.parts[i], func(a, b spoolBlock) int { return cmp.Compare(a.ticket, b.ticket) })
	return p.parts[i]
}

// Release frees the parts.
func (p *Partitions) Release() { p.shelf.release() }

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

// End shelves every part's block at once, for fewer system calls.
func (p *partitioner) End(context.Context) error {
	p.records = p.records[:0]
	for _, block := range p.blocks {
		p.records = append(p.records, block.bytes...)
	}
	return p.shelve(p.records, 0, len(p.blocks))
}

// shelve takes the blocks of some parts, given their bytes one after another.
func (p *partitioner) shelve(records []byte, from, to int) error {
	if len(records) == 0 {
		return nil
	}
	whole, err := p.shelf.put(records)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for part, offset := from, 0; part < to; part++ {
		block := &p.blocks[part]
		if block.rows > 0 {
			p.parts[part] = append(p.parts[part], spoolBlock{whole.part(offset, len(block.bytes)), p.shelf, p.ticket, block.census})
		}
		if offset += len(block.bytes); cap(block.bytes) > 4*p.blockBytes { // one long row made it so
			block.bytes = nil
		}
		*block = openBlock{bytes: block.bytes[:0]}
	}
	return err
}

func (s Spool) census() (total census) {
	for _, b := range s {
		total.add(b.census)
	}
	return total
}

// Rows returns the number of rows.
func (s Spool) Rows() int { return s.census().rows }

// Splits reports whether the rows have more than one key, so that partitioning can part them.
func (s Spool) Splits() bool { return s.census().mixed }

// Repeats reports, of a spool that does not split, whether its one key is in several rows.
func (s Spool) Repeats() bool { return s.census().keyed > 1 }

// Split cuts the spool into pieces that can each be held in about the given bytes. There is always at least one.
func (s Spool) Split(allowance int64, extraPerRow int) []Spool {
	pieces, size := []Spool{nil}, int64(0)
	for _, b := range s {
		// Half as much again allows for long keys, which are held twice.
		cost := int64(b.size + b.size/2 + b.rows*(HeldPerRow+extraPerRow))
		if size += cost; size > allowance && size > cost {
			pieces, size = append(pieces, nil), cost
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], b)
	}
	return pieces
}

// Source returns the rows, which have the given schema. With numbered, a last column counts them from 0.
func (s Spool) Source(env Env, schema column.Schema, numbered bool) format.Source {
	const morselBlocks = 8
	firstRows := make([]int, len(s)+1)
	for i, b := range s {
		firstRows[i+1] = firstRows[i] + b.rows
	}
	return &numberSource{n: len(s), step: morselBlocks, open: func() readNumbers {
		reader := newBlockReader(env, schema)
		var numbers column.Builder
		return func(from, to int, push Push) error {
			defer reader.arena.Release()
			for i := from; i < to; i++ {
				batch, err := reader.read(s[i].shelf, s[i].shelved)
				if err != nil {
					return err
				}
				if numbered {
					batch.Columns = append(slices.Clip(batch.Columns), countFrom(&numbers, int64(firstRows[i]), batch.Len))
				}
				if err := push(batch); err != nil {
					return err
				}
			}
			return nil
		}
	}}
}

func (s Spool) size() (bytes int64) {
	for _, b := range s {
		bytes += int64(b.size)
	}
	return bytes
}
