// Package join finds the rows of two tables that belong together.
//
// The build side is held, and its rows are numbered in order. The probe side passes by a batch at a time.
package join

import (
	"iter"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// MaxBuildRows is the most rows that a build side can number.
const MaxBuildRows = 1<<31 - 1

// KeyStore holds the build side's keys. Keepers copy them in any order; Append then numbers them.
type KeyStore struct {
	pool  *memory.Pool
	views memory.Paged[column.View]
	text  memory.Blocks
}

// NewKeyStore returns an empty store.
func NewKeyStore(pool *memory.Pool) *KeyStore { return &KeyStore{pool: pool} }

// Len returns the number of rows.
func (s *KeyStore) Len() int { return s.views.Len() }

// Append gives kept keys the next row numbers, as memory.Paged does. It serves one goroutine at a time.
func (s *KeyStore) Append(views []column.View, later *memory.Copies) error {
	return s.views.Append(s.pool, views, later)
}

// Runs yields the keys in order, many at a time, without counting the empty ones.
func (s *KeyStore) Runs() iter.Seq[key.Keys] {
	const runRows = 64 << 10
	return func(yield func(key.Keys) bool) {
		for from := 0; from < s.Len(); from += runRows {
			if !yield(key.Keys{Views: s.views.Run(uint32(from), min(runRows, s.Len()-from)), Buffers: s.text.List()}) {
				return
			}
		}
	}
}

// Release frees the store.
func (s *KeyStore) Release() {
	s.views.Release(s.pool)
	s.text.Release(s.pool)
}

// Keeper copies keys into a store. It serves one goroutine.
type Keeper struct{ writer *memory.BlockWriter }

// Keeper returns a new keeper.
func (s *KeyStore) Keeper() Keeper { return Keeper{s.text.Writer(s.pool)} }

// Size returns the bytes of long keys that the keeper has taken.
func (k Keeper) Size() int { return k.writer.Size() }

// Keep appends to views a copy of keys that lasts as long as the store.
func (k Keeper) Keep(views []column.View, keys key.Keys) ([]column.View, error) {
	start := len(views)
	views = append(views, keys.Views...)
	for i := start; i < len(views); i++ {
		if view := &views[i]; !view.IsInline() {
			if err := k.writer.Reserve(view.Len()); err != nil {
				return nil, err
			}
			offset := len(k.writer.Filled)
			k.writer.Filled = append(k.writer.Filled, view.Bytes(keys.Buffers)...)
			*view = view.Moved(k.writer.Number, offset)
		}
	}
	return views, nil
}
