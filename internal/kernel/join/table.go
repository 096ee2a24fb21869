package join

import (
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// Table is a hash table that is kept elsewhere, such as on a GPU, in place of an index's own slots.
type Table interface {
	// Searcher returns a function, for one goroutine, that sets leaders to those of keys, or to None.
	Searcher() func(leaders []uint32, keys key.Keys) error
	Release()
}

// NewIndexOver returns an index that searches table, and that releases it, even on failure. fill builds the table and
// reports whether any key repeats. If one does, it sets followed[row] to the row's leader plus one, or to 0 for a leader.
func NewIndexOver(keys *KeyStore, table Table, threads int, fill func(followed []uint32) (repeats bool, err error)) (*Index, error) {
	x := &Index{keys: keys, table: table}
	if err := x.build(threads, fill); err != nil {
		return nil, err
	}
	return x, nil
}

// build finds the groups, and releases the index if it fails.
func (x *Index) build(threads int, fill func(followed []uint32) (repeats bool, err error)) error {
	// A leader has 0, so that unique keys never touch these pages.
	followed, err := memory.Zeros[uint32](x.keys.pool, x.Len())
	defer memory.Free(x.keys.pool, followed)
	repeats := false
	if err == nil {
		repeats, err = fill(followed)
	}
	if err == nil && repeats {
		err = x.group(followed, threads)
	}
	if err != nil {
		x.Release()
	}
	return err
}

// Groups returns every group at once: that of a leader is members[starts[leader]:starts[leader+1]]. The index must not be Unique.
func (x *Index) Groups() (starts, members []uint32) { return x.starts, x.members }
