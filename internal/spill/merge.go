package spill

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/radix"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
)

// rank is a row's place in a merge: by its ordinal, and then by its arrival. No two rows have the same, so a merge can be
// cut anywhere, even among the rows of one ordinal.
type rank struct {
	ordinal    uint64
	block, row int32
}

func (a rank) compare(b rank) int {
	if a.ordinal != b.ordinal {
		return cmp.Compare(a.ordinal, b.ordinal)
	}
	return cmp.Or(cmp.Compare(a.block, b.block), cmp.Compare(a.row, b.row))
}

func (b *runBlock) rank(ordinal uint64, row int) rank {
	return rank{ordinal, int32(b.number), int32(row)}
}
func (b *runBlock) firstRank() rank { return b.rank(b.marks[0].ordinal, 0) }
func (b *runBlock) lastRank() rank  { return b.rank(b.last, b.rows-1) }

// merger is a source whose morsels are ranges of ranks, of about equal weight. The ranges that a block reaches into share one
// copy of it, so each block is read once, however many the threads.
type merger struct {
	*Runs
	cuts         []rank      // the start of the next range, and of each later one, and then the end
	unread, held []*runBlock // by their first ranks; by their numbers
}

func (r *Runs) merge(ctx context.Context, blocks []*runBlock, sink exec.Sink) error {
	m := &merger{Runs: r, cuts: r.cutsOf(blocks), unread: slices.Clone(blocks)}
	slices.SortFunc(m.unread, func(a, b *runBlock) int { return a.firstRank().compare(b.firstRank()) })
	return exec.Run(ctx, r.env, m, sink)
}

func (r *Runs) cutsOf(blocks []*runBlock) (cuts []rank) {
	type weighted struct {
		rank
		weight int32
	}
	var marks []weighted
	for _, b := range blocks {
		for _, m := range b.marks {
			marks = append(marks, weighted{b.rank(m.ordinal, int(m.row)), m.weight})
		}
	}
	slices.SortFunc(marks, func(a, b weighted) int { return a.compare(b.rank) })
	rangeWeight := min(2*exec.BatchBytes(r.env), 16*r.blockBytes)
	weight := rangeWeight
	for _, m := range marks {
		if weight >= rangeWeight {
			cuts, weight = append(cuts, m.rank), 0
		}
		weight += int(m.weight)
	}
	return append(cuts, rank{ordinal: math.MaxUint64})
}

// loadedRun is a block in memory, for as long as it has users.
type loadedRun struct {
	users    atomic.Int32
	once     sync.Once
	err      error
	arena    *memory.Arena
	bytes    []byte
	ordinals []uint64
	offsets  []uint32 // of each record, and of their end
}

func (b *runBlock) load() error {
	l := b.loaded
	l.once.Do(func() {
		var room []byte
		if room, l.err = l.arena.Alloc(b.Size + Padding + 12*b.rows + 4); l.err != nil {
			return
		}
		l.ordinals, room = column.As[uint64](room[:8*b.rows]), room[8*b.rows:]
		l.offsets, room = column.As[uint32](room[:4*b.rows+4]), room[4*b.rows+4:]
		if l.bytes, l.err = b.loadInto(room); l.err != nil {
			return
		}
		steps, offset, ordinal := l.bytes[b.cells:], uint64(0), uint64(0)
		for row := range l.ordinals {
			size, n := binary.Uvarint(steps)
			step, m := binary.Uvarint(steps[n:])
			steps, ordinal = steps[n+m:], ordinal+step
			l.ordinals[row], l.offsets[row], offset = ordinal, uint32(offset), offset+size
		}
		l.offsets[b.rows] = uint32(offset)
	})
	return l.err
}

func (b *runBlock) leave() {
	if b.loaded.users.Add(-1) == 0 {
		b.loaded.arena.Release()
		b.loaded = nil
	}
}

// before returns how many of a loaded block's rows come before a rank.
func (b *runBlock) before(bound rank) int {
	ordinals := b.loaded.ordinals
	return sort.Search(b.rows, func(row int) bool { return b.rank(ordinals[row], row).compare(bound) >= 0 })
}

func (m *merger) Reader() format.Reader {
	return &rangeMerger{merger: m, unpacker: rows.NewUnpacker(m.schema)}
}

// rangeMerger merges one worker's ranges.
type rangeMerger struct {
	*merger
	from, to       rank
	fresh, reached []*runBlock // the blocks that begin in the range, and all that reach into it
	ahead          []*runBlock // those that have come near enough to prefetch
	spans          [][2]int    // of the rows of each that are in the range
	entries        []radix.Entry
	records        [][]byte
	places         []rows.Place
	unpacker       *rows.Unpacker
	ordinals       column.Builder
}

func (m *rangeMerger) Claim(context.Context) (bool, error) {
	if len(m.cuts) < 2 {
		return false, nil
	}
	m.from, m.to, m.cuts = m.cuts[0], m.cuts[1], m.cuts[1:]
	n := sort.Search(len(m.unread), func(i int) bool { return m.unread[i].firstRank().compare(m.to) >= 0 })
	m.fresh, m.unread = m.unread[:n], m.unread[n:]
	m.ahead = m.unread[min(max(prefetchBlocks-n, 0), len(m.unread)):min(prefetchBlocks, len(m.unread))]
	for _, b := range m.fresh {
		b.loaded = &loadedRun{arena: memory.NewArena(m.env.Pool)}
		b.loaded.users.Store(1)
		at, _ := slices.BinarySearchFunc(m.held, b.number, func(b *runBlock, number int) int { return b.number - number })
		m.held = slices.Insert(m.held, at, b)
	}
	// The last range that a block reaches into takes over the hold that the merger has had on it.
	m.reached, m.held = append(m.reached[:0], m.held...), m.held[:0]
	for _, b := range m.reached {
		if b.lastRank().compare(m.to) >= 0 {
			b.loaded.users.Add(1)
			m.held = append(m.held, b)
		}
	}
	return true, nil
}

func (m *rangeMerger) Read(push exec.Push) error {
	defer func() {
		for _, b := range m.reached {
			b.leave()
		}
		memory.Free(m.env.Pool, m.entries)
		m.entries = nil
	}()
	for _, b := range m.ahead {
		b.prefetch()
	}
	if err := m.gather(); err != nil {
		return err
	}
	m.unpacker.SetBlocks(m.records)
	for rest := m.entries; len(rest) > 0; rest = rest[len(m.places):] {
		m.places = m.places[:0]
		v := m.ordinals.Start(exec.OrdinalField.Type, min(len(rest), m.env.Settings.BatchRows))
		ordinals := column.Values[uint64](v)
		for i, room := 0, exec.BatchBytes(m.env); i < v.Len && room > 0; i++ {
			block, row := int(rest[i].Ref>>32), uint32(rest[i].Ref)
			l := m.reached[block].loaded
			m.places, ordinals[i] = append(m.places, rows.PlaceOf(block, int(l.offsets[row]))), l.ordinals[row]
			room -= int(l.offsets[row+1] - l.offsets[row])
		}
		m.unpacker.Prefetch(m.places)
		columns := append(slices.Clip(m.unpacker.UnpackAt(m.places)), v.Slice(0, len(m.places)))
		if err := push(&column.Batch{Len: len(m.places), Columns: columns}); err != nil {
			return err
		}
	}
	return nil
}

// gather lists the range's rows, in order. It first loads the blocks that no earlier range will.
func (m *rangeMerger) gather() error {
	for _, b := range m.fresh {
		if err := b.load(); err != nil {
			return err
		}
	}
	m.records, m.spans = m.records[:0], m.spans[:0]
	n := 0
	for _, b := range m.reached {
		if err := b.load(); err != nil {
			return err
		}
		from, to := b.before(m.from), b.before(m.to)
		m.records, m.spans, n = append(m.records, b.loaded.bytes), append(m.spans, [2]int{from, to}), n+to-from
	}
	if err := memory.Grow(m.env.Pool, &m.entries, 2*n); err != nil { // half is the sort's
		return err
	}
	var lows uint32
	for i, span := range m.spans {
		for row, ordinals := span[0], m.reached[i].loaded.ordinals; row < span[1]; row++ {
			m.entries, lows = append(m.entries, radix.Entry{Word: ordinals[row], Ref: uint64(i)<<32 | uint64(row)}), lows|uint32(ordinals[row])
		}
	}
	// An ordinal is a morsel's number and a row's within that, with unused bits between them. Without those, one pass sorts most rows.
	shift := bits.Len32(lows)
	for i := range m.entries {
		word := &m.entries[i].Word
		*word = (*word>>32-m.from.ordinal>>32)<<shift | *word&math.MaxUint32
	}
	radix.Sort(m.entries, m.entries[n:2*n], func([]radix.Entry, int) bool { return false })
	return nil
}

func (*rangeMerger) Close() {}
