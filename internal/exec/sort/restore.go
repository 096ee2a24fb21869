package sort

import (
	"context"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spill"
)

// Restore is the sink that brings rows back into order, by the ordinals that follow their own columns.
//
// Feed it, call Emit, and in any case Release.
type Restore interface {
	exec.Sink
	Emit(context.Context, exec.Sink) error
	Release()
}

// NewRestore returns the sink for batches that have the given schema, and then ordinals.
//
// With a number, which all rows have passed, each row has one ordinal from it that no other has, and leaves with its row
// number in that place. Without, ordinals may repeat, be in two columns and still be in the making, so the rows are sorted,
// stably, and leave without them. They go by the first that is not null: those that have the first, then the others.
func NewRestore(env exec.Env, schema column.Schema, number *exec.Number) Restore {
	if number != nil {
		return newPlacement(env, schema, number)
	}
	s := NewSorter(env, schema, nil)
	s.ordinals = true
	return s
}

// placement compares nothing: it deals rows into ranges of their numbers, and then puts each in its place in its range.
type placement struct {
	env    exec.Env
	schema column.Schema
	number *exec.Number
	shift  int // a range has so many bits of rows
	ranges *spill.Partitions
}

func newPlacement(env exec.Env, schema column.Schema, number *exec.Number) *placement {
	// A range of this size stays in cache, and makes a morsel that is worth a row group.
	leastShift := bits.Len(uint(env.Settings.RowGroupRows-1)) - 1
	total := number.Total()
	leastShift = min(leastShift, bits.Len64(uint64(total)))
	r := &placement{env: env, schema: schema, number: number, shift: max(bits.Len64(uint64(total)/uint64(spill.AffordableParts(env))), leastShift)}
	r.ranges = spill.NewPartitions(env, int(total>>r.shift)+1, func() spill.Route {
		return func(parts []uint32, batch *column.Batch) ([]uint64, error) {
			for i, row := range column.Values[int64](batch.Columns[0]) {
				parts[i] = uint32(row >> r.shift)
			}
			return nil, nil
		}
	})
	return r
}

func (r *placement) Consumer() exec.Consumer {
	last := len(r.schema)
	return r.number.Renumber([]int{last}, exec.Pick(append([]int{last}, r.schema.Positions()...), r.ranges.Unordered())).Consumer()
}

func (r *placement) Emit(ctx context.Context, sink exec.Sink) error {
	if err := r.ranges.Flush(ctx); err != nil {
		return err
	}
	copies := r.largeCopies()
	if err := r.env.Pool.Charge(copies); err != nil {
		return err
	}
	defer func() { _ = r.env.Pool.Charge(-copies) }() // which cannot fail
	numbered := slices.Concat(column.Schema{{Type: column.Of(column.Int64)}}, r.schema)
	sink = exec.Pick(append(column.Positions(1, len(numbered)), 0), sink)
	var largest int64
	for _, partition := range r.ranges.All() {
		largest = max(largest, partition.Size()+8<<r.shift)
	}
	// The ranges that are held at once share an eighth of the limit, and fewer threads cost less than a sort.
	env := r.env
	if env.Settings.Threads = spill.Workers(env, (largest+1)/2); largest > min(env.Pool.Limit()/int64(8*env.Settings.Threads), 1<<30) {
		return r.sort(ctx, numbered, sink)
	}
	return exec.Run(ctx, env, exec.Ranges(0, r.ranges.Len(), 1, func() exec.ReadRange {
		p := &placer{placement: r, arena: memory.NewArena(r.env.Pool), unpacker: rows.NewUnpacker(numbered)}
		return func(part, _ int, push exec.Push) error {
			defer r.ranges.Done(part)
			return p.read(r.ranges.All()[part], push)
		}
	}), sink)
}

// largeCopies returns the bytes of Go's heap that it takes to pass on rows too large for any batch, such as a group's list.
func (r *placement) largeCopies() int64 {
	const (
		copies    = 11       // packed, unpacked and encoded, with the collector's slack
		uncharged = 16 << 20 // as ordinary batches are
	)
	var large []int
	ordinary := exec.BatchBytes(r.env)
	for _, partition := range r.ranges.All() {
		for _, b := range partition {
			if b.Size > ordinary {
				large = append(large, b.Size)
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
func (r *placement) sort(ctx context.Context, numbered column.Schema, sink exec.Sink) error {
	sorter := NewSorter(r.env, numbered, []key.SortKey{{Position: 0}})
	defer sorter.Release()
	if err := exec.Run(ctx, r.env, slices.Concat(r.ranges.All()...).Source(r.env, numbered, false), sorter); err != nil {
		return err
	}
	r.Release()
	return sorter.Emit(ctx, sink)
}

func (r *placement) Release() { r.ranges.Release() }

// placer is one worker's memory for putting a range in order.
type placer struct {
	*placement
	arena    *memory.Arena
	unpacker *rows.Unpacker
	blocks   [][]byte
	present  column.Bitmap
	taken    []rows.Place
	widest   int // of the range's records
}

func (p *placer) read(partition spill.Partition, push exec.Push) error {
	if len(partition) == 0 {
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
	for number, b := range partition {
		block, err := b.Load(p.arena)
		if err != nil {
			return err
		}
		p.blocks = append(p.blocks, block)
		for at := 0; at < b.Size; at += spill.RecordSize(block[at:]) {
			row := int(rows.Word(block[at+4:])) & (len(places) - 1)
			places[row] = rows.PlaceOf(number, at+4)
			p.present.Set(row)
			p.widest = max(p.widest, spill.RecordSize(block[at:]))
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

func (p *placer) flush(push exec.Push) error {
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
	room := exec.BatchBytes(p.env)
	if p.widest*len(places) <= room {
		return len(places)
	}
	for ; n < len(places) && room > 0; n++ {
		room -= spill.RecordSize(p.blocks[places[n]>>32][uint32(places[n])-4:])
	}
	return n
}
