package exec

import "github.com/tenon/tenon/internal/column"

// HashRows returns a hash of each row, valid until the next call. It serves one goroutine.
type HashRows func(*column.Batch) ([]uint64, error)

// PartsFor returns how many parts some rows need for a hash table of each to stay in cache, as far as memory allows.
func PartsFor(env Env, rows int64) int {
	const cachedRows = 64 << 10
	if env.Settings.ForceSpills {
		return affordableParts(env)
	}
	return int(min(1+rows/cachedRows, int64(affordableParts(env))))
}

// NewHashedPartitions returns n empty parts that go by the hashes that each worker's function gives.
func NewHashedPartitions(env Env, n int, hasher func() HashRows) *Partitions {
	return newPartitions(env, n, func() route {
		hashRows := hasher()
		return func(parts []uint32, batch *column.Batch) ([]uint64, error) {
			hashes, err := hashRows(batch)
			for i, hash := range hashes {
				parts[i] = partOf(hash, n)
			}
			return nil, err
		}
	})
}
