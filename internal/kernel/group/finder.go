package group

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
)

// Finder numbers the distinct keys of rows, in order of first appearance. It serves one goroutine.
type Finder struct {
	numbering
	encoder, decoder Encoder
	grid             grid
	groups           []uint32
	unknown, found   []uint32
	taker            gather.Taker
}

// NewFinder returns a finder that has seen no keys.
func NewFinder(pool *memory.Pool, hasher hash.Hasher) *Finder {
	// The grid is outside the budget, of which it takes at most a thousandth.
	return &Finder{numbering: numbering{pool: pool, hasher: hasher}, grid: grid{mostCells: int(min(4<<20, pool.Limit()/4096))}}
}

// Len returns the number of groups.
func (f *Finder) Len() int { return len(f.keys) }

// Release frees the finder.
func (f *Finder) Release() {
	f.release()
	f.grid.known = nil
}

// Size returns the bytes in use.
func (f *Finder) Size() int { return 32*len(f.keys) + len(f.text[0]) }

// Keys returns the keys of the groups from up to to, valid until the next call. Floats are canonical.
func (f *Finder) Keys(schema column.Schema, from, to int) []*column.Vector {
	return f.decoder.decode(schema, f.slice(from, to))
}

// Reset leaves no groups.
func (f *Finder) Reset() {
	f.reset()
	f.grid.known, f.grid.seen, f.grid.retry = f.grid.known[:0], 0, 0
}

// Find returns the group of each of n rows, valid until the next call.
func (f *Finder) Find(keys []*column.Vector, n int) ([]uint32, error) {
	f.groups = column.Resize(f.groups, n)
	cells := f.grid.locate(keys, n)
	if cells == nil {
		return f.groups, f.findValues(f.groups, keys)
	}
	if lookUp(f.groups, f.grid.known, cells) {
		return f.groups, nil
	}
	f.unknown = unknownRows(f.unknown, f.groups)
	f.found = column.Resize(f.found, len(f.unknown))
	if err := f.findValues(f.found, f.taker.Take(&column.Batch{Columns: keys}, f.unknown).Columns); err != nil {
		return nil, err
	}
	for i, row := range f.unknown {
		f.groups[row], f.grid.known[cells[row]] = f.found[i], f.found[i]+1
	}
	return f.groups, nil
}

func (f *Finder) findValues(groups []uint32, keys []*column.Vector) error {
	encoded, err := f.encoder.Encode(keys, len(groups))
	if err != nil {
		return err
	}
	return f.assign(groups, encoded)
}

// lookUp reports whether every cell was known. One that is not gives the group unknown.
func lookUp(groups, known, cells []uint32) bool {
	var all uint32
	for i, cell := range cells[:len(groups)] {
		group := known[cell] - 1
		groups[i], all = group, all|group
	}
	return all != unknown
}
