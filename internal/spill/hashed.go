package spill

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/hash"
)

// HashRows returns a hash of each row, valid until the next call. It serves one goroutine.
type HashRows func(*column.Batch) ([]uint64, error)

// PartsFor returns how many parts some rows need for a hash table of each to stay in cache, as far as memory allows.
func PartsFor(env exec.Env, rows int64) int {
	const cachedRows = 64 << 10
	if env.Settings.ForceSpills {
		return AffordableParts(env)
	}
	return int(min(1+rows/cachedRows, int64(AffordableParts(env))))
}

// NewHashedPartitions returns n empty parts that go by the hashes that each worker's function gives.
func NewHashedPartitions(env exec.Env, n int, hasher func() HashRows) *Partitions {
	return NewPartitions(env, n, func() Route {
		hashRows := hasher()
		return func(parts []uint32, batch *column.Batch) ([]uint64, error) {
			hashes, err := hashRows(batch)
			for i, hash := range hashes {
				parts[i] = PartOf(hash, n)
			}
			return nil, err
		}
	})
}

// NewKeyedPartitions returns n parts that go by the hash of the keys, as flat binary, that each worker's function gives.
func NewKeyedPartitions(env exec.Env, n int, keysOf func() func(*column.Batch) (*column.Vector, error)) *Partitions {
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
