package write

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/hash"
)

// SparkParts finds the parts that Spark puts rows in. It serves one goroutine.
type SparkParts struct {
	Env    exec.Env
	device gpu.Partitioner
}

// Assign sets each of parts to one of n, by the hash of a row of keys.
func (s *SparkParts) Assign(ctx context.Context, parts []int32, keys []*column.Vector, n int) error {
	onDevice := exec.WorthATrip(s.Env, len(parts))
	for _, v := range keys {
		onDevice = onDevice && gpu.Hashes(v.Type)
	}
	if onDevice {
		if err := s.device.Assign(ctx, s.Env.Device, parts, keys, hash.SparkSeed, n); !s.Env.Device.FallsBack(err, "a hash partition") {
			return err
		}
	}
	hash.Spark(parts, keys, hash.SparkSeed)
	for i, h := range parts {
		parts[i] = int32(hash.Part(h, n))
	}
	return nil
}
