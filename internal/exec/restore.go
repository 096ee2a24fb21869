package exec

import (
	"context"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
)

// Restore is the sink that brings rows back into order when no two have the same ordinal. It compares nothing: it deals
// them into ranges of their numbers, and then puts each in its place in its range.
//
// Batches have an ordinal as their last column. Feed it, call Emit, and in any case Release.
type Restore struct {
	env    Env
	schema column.Schema
	number *Number
	shift  int // a range has so many bits of rows
	ranges *Partitions
}

// NewRestore returns the sink, once all rows have passed number.
func NewRestore(env Env, schema column.Schema, number *Number) *Restore {
	// A range of this size stays in cache, and makes a morsel that is worth a row group.
	leastShift := bits.Len(uint(env.Settings.RowGroupRows-1)) - 1
	total := number.total()
	r := &Restore{env: env, schema: schema, number: number, shift: max(bits.Len64(uint64(total)/uint64(affordableParts(env))), leastShift)}
	r.ranges = newPartitions(env, int(total>>r.shift)+1, func() route {
		return func(parts []uint32, batch *column.Batch) ([]uint64, error) {
			for i, row := range column.Values[int64](batch.Columns[0]) {
				parts[i] = uint32(row >> r.shift)
			}
			return nil, nil
		}
	})
	return r
}

// Consumer implements Sink.
func (r *Restore) Consumer() Consumer {
	last := len(r.schema)
	return r.number.Renumber([]int{last}, Pick(append([]int{last}, r.schema.Positions()...), r.ranges.Unordered())).Consumer()
}

// Emit pushes the rows in order, with their numbers in place of their ordinals.
func (r *Restore) Emit(ctx context.Context, sink Sink) error {
	if err := r.ranges.Flush(ctx); err != nil {
		return err
	}
	copies := r.largeCopies()
	if err := r.env.Pool.Charge(copies); err != nil {
		return err
	}
	defer func() { _ = r.env.Pool.Charge(-copies) }() // which cannot fail
	numbered := slices.Concat(column.Schema{{Type: column.Of(column.Int64)}}, r.schema)
	sink = Pick(append(column.Positions(1, len(numbered)), 0), sink)
	allowance := min(r.env.Pool.Limit()/int64(8*r.env.Settings.Threads), 1<<30)
	if slices.ContainsFunc(r.ranges.parts, func(s Spool) bool { return s.size()+8<<r.shift > allowance }) {
		return r.sort(ctx, numbered, sink)
	}
	return Run(ctx, r.env, &numberSource{n: len(r.ranges.parts), step: 1, open: func() readNumbers {
		p := &placer{Restore: r, arena: memory.NewArena(r.env.Pool), unpacker: rows.NewUnpacker(numbered)}
		return func(part, _ int, push Push) error {
			defer r.ranges.done(part)
			return p.read(r.ranges.parts[part], push)
		}
	}}, sink)
}

// largeCopies returns the bytes of Go's heap that it takes to pass on rows too large for any batch, such as a group's list.
func (r *Restore) largeCopies() int64 {
	const (
		copies    = 11       // packed, unpacked and encoded, with the collector's slack
		uncharged = 16 << 20 // as ordinary batches are
	)
	var large []int
	ordinary := batchBytes(r.env)
	for _, spool := range r.ranges.parts {
		for _, b := range spool {
			if b.size > ordinary {
				large = append(large, b.size)
			}
		}
	}
	slices.Sort(large)
	var atOnce int64
	for _, size := range large[max(len(large)-r.env.Settings.Threads, 0):] {
		atOnce += int64(size)
	}
	return max(copies*atOnce-uncharged, 0)
}

// sort is the slower way, for ranges that do not fit in memory.
func (r *Restore) sort(ctx context.Context, numbered column.Schema, sink Sink) error {
	sort := NewSort(r.env, numbered, []SortKey{{Position: 0}})
	defer sort.Release()
	if err := Run(ctx, r.env, slices.Concat(r.ranges.parts...).Source(r.env, numbered, false), sort); err != nil {
		return err
	}
	r.Release()
	return sort.Emit(ctx, sink)
}

// Release frees the rows.
func (r *Restore) Release() { r.ranges.Release() }

// placer is one worker's memory for putting a range in order.
type placer struct {
	*Restore
	arena    *memory.Arena
	unpacker *rows.Unpacker
	blocks   [][]byte
	present  column.Bitmap
	taken    []rows.Place
	widest   int // of the range's records
}

func (p *placer) read(spool Spool, push Push) error {
	if len(spool) == 0 {
		return nil
	}
	defer p.arena.Release()
	room, err := p.arena.Alloc(8 << p.shift)
	if err != nil {
		return err
	}
	places := column.As[rows.Place](room)
	p.blocks, p.present = p.blocks[:0], column.Resize(p.present, column.BitmapWords(len(places)))
	clear(p.present)
	p.widest = 0
	for number, b := range spool {
		block, err := b.shelf.get(b.shelved, p.arena)
		if err != nil {
			return err
		}
		p.blocks = append(p.blocks, block)
		for at := 0; at < b.size; at += recordSize(block[at:]) {
			row := int(rows.Word(block[at+4:])) & (len(places) - 1)
			places[row] = rows.PlaceOf(number, at+4)
			p.present.Set(row)
			p.widest = max(p.widest, recordSize(block[at:]))
		}
	}
	p.unpacker.SetBlocks(p.blocks)
	for w, word := range p.present {
		for ; word != 0; word &= word - 1 {
			if p.taken = append(p.taken, places[64*w+bits.TrailingZeros64(word)]); len(p.taken) == p.env.Settings.BatchRows {
				if err := p.flush(push); err != nil {
					return err
				}
			}
		}
	}
	return p.flush(push)
}

func (p *placer) flush(push Push) error {
	for rest := p.taken; len(rest) > 0; {
		places := rest[:p.fitting(rest)]
		p.unpacker.Prefetch(places)
		if err := push(&column.Batch{Len: len(places), Columns: p.unpacker.UnpackAt(places)}); err != nil {
			return err
		}
		rest = rest[len(places):]
	}
	p.taken = p.taken[:0]
	return nil
}

// fitting returns how many of the first records make a batch. It spares narrow ones a cache miss for their sizes.
func (p *placer) fitting(places []rows.Place) (n int) {
	room := batchBytes(p.env)
	if p.widest*len(places) <= room {
		return len(places)
	}
	for ; n < len(places) && room > 0; n++ {
		room -= recordSize(p.blocks[places[n]>>32][uint32(places[n])-4:])
	}
	return n
}
