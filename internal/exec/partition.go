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

// Partitions is the sink that spools a side of a join into parts, by the hash of its keys. Each part keeps its rows' order.
type Partitions struct {
	env     Env
	side    *Side
	hasher  hash.Hasher
	shelf   *shelf
	tickets atomic.Int64
	mutex   sync.Mutex
	parts   []Spool
}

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

// NewPartitions returns n empty parts. Sides that are to be joined must have the same hasher.
func NewPartitions(env Env, side *Side, hasher hash.Hasher, n int) *Partitions {
	p := &Partitions{env: env, side: side, hasher: hasher, shelf: newShelf(env), parts: make([]Spool, n)}
	p.shelf.diskOnly = true // the memory is wanted for holding a part
	return p
}

// newStatePartitions returns parts for batches whose first column is their key, as binary. They stay in memory if they can.
func newStatePartitions(env Env, schema column.Schema) *Partitions {
	// A part of ten million groups then stays in cache. With less memory, each part's block must still be worth writing.
	const mostParts, leastBlock = 256, 8 << 10
	n := int(min(max(env.Pool.Limit()/int64(32*leastBlock*env.Settings.Threads), 16), mostParts))
	if env.Settings.ForceSpills {
		n = 3
	}
	rules, _ := key.Bind(schema[0].Type, schema[0].Type, key.Options{})
	p := NewPartitions(env, &Side{Schema: schema, Keys: []int{0}, Rules: rules[:1], NullsEqual: true}, hash.New(), n)
	p.shelf.diskOnly = env.Settings.ForceSpills
	return p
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
		Partitions: p, encoder: key.NewEncoder(p.side.Rules, p.side.NullsEqual), blocks: make([][]byte, n), counts: make([]census, n),
		blockBytes: int(min(64<<10, 4<<20/int64(n), p.env.Pool.Limit()/int64(32*n*p.env.Settings.Threads))),
	}
}

type partitioner struct {
	*Partitions
	encoder         *key.Encoder
	packer          rows.Packer
	picked          []*column.Vector
	hashes          []uint64
	record, records []byte
	blocks          [][]byte
	counts          []census
	blockBytes      int
	ticket          int64
}

func (p *partitioner) Begin() { p.ticket = p.tickets.Add(1) }
func (p *partitioner) Close() {}

func (p *partitioner) Push(ctx context.Context, batch *column.Batch) error {
	p.picked = column.Pick(p.picked, batch.Columns, p.side.Keys)
	keys, err := p.encoder.Encode(p.picked)
	if err != nil {
		return p.side.keyError(batch, err)
	}
	size, err := p.packer.Load(batch.Columns, batch.Len)
	if err != nil {
		return err
	}
	p.hashes, p.record = column.Resize(p.hashes, batch.Len), column.Resize(p.record, size+4)
	p.hasher.Views(p.hashes, keys.Views, keys.Buffers)
	emptyMatches := key.EmptyMatches(p.side.Rules, p.side.NullsEqual)
	for i, hash := range p.hashes {
		part, row := int(hash>>32*uint64(len(p.blocks))>>32), census{rows: 1, keyed: 1, hash: hash}
		if keys.Views[i].Len() == 0 && !emptyMatches { // any part will do, and they may be many
			part, row.keyed = i%len(p.blocks), 0
		}
		end := p.packer.Put(p.record, 4, i)
		binary.LittleEndian.PutUint32(p.record, uint32(end))
		p.blocks[part] = append(p.blocks[part], p.record[:end]...)
		if p.counts[part].add(row); len(p.blocks[part]) >= p.blockBytes || p.counts[part].rows == p.env.Settings.BatchRows {
			if err := p.End(ctx); err != nil {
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
		p.records = append(p.records, block...)
	}
	if len(p.records) == 0 {
		return nil
	}
	whole, err := p.shelf.put(p.records)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	offset := 0
	for part, block := range p.blocks {
		if len(block) > 0 {
			p.parts[part] = append(p.parts[part], spoolBlock{whole.part(offset, len(block)), p.shelf, p.ticket, p.counts[part]})
		}
		p.blocks[part], p.counts[part], offset = block[:0], census{}, offset+len(block)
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
