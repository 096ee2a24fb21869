package join

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	kernel "github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/memory"
)

// Search narrows the rows with equal keys by their points: to a range of them, or, with AsOf, to the closest.
type Search struct {
	// Probe and Build are the columns of points, in the probe's batches and in the payload, as kernel.Ranges lists them.
	Probe, Build []int
	AsOf         *kernel.AsOf
}

// searcher is a Search whose index has been made.
type searcher struct {
	matcher func() kernel.Matcher
	release func()
}

func (s *Search) index(ctx context.Context, h *BuildSide) (searcher, error) {
	pool := h.env.Pool
	points, usable, err := h.points(ctx, s.Build)
	defer memory.Free(pool, points)
	defer memory.Free(pool, usable)
	if err != nil {
		return searcher{}, err
	}
	ordered, err := kernel.NewOrdered(ctx, h.index, points[:h.Len()], usable, h.env.Settings.Threads)
	if err != nil {
		return searcher{}, err
	}
	if s.AsOf != nil {
		return searcher{func() kernel.Matcher { return ordered.AsOfMatcher(*s.AsOf) }, ordered.Release}, nil
	}
	var seconds []column.Point
	if len(s.Build) > 1 {
		seconds = points[h.Len():]
	}
	ranges, err := kernel.NewRanges(ordered, len(s.Probe) > len(s.Build), seconds)
	if err != nil {
		return searcher{}, err
	}
	return searcher{ranges.Matcher, ranges.Release}, nil
}

// points returns columns of the payload one after another, and the rows that are null in none.
func (h *BuildSide) points(ctx context.Context, columns []int) (points []column.Point, usable column.Bitmap, err error) {
	n := h.Len()
	if points, err = memory.Zeros[column.Point](h.env.Pool, n*len(columns)); err != nil {
		return nil, nil, err
	}
	if usable, err = memory.Zeros[uint64](h.env.Pool, column.BitmapWords(n)); err != nil {
		return points, nil, err
	}
	usable = usable.Filled(n)
	const chunk = 64 * column.BatchRows // whole words of usable, so that workers share none
	return points, usable, exec.Parallel(ctx, h.env, (n+chunk-1)/chunk, func(part int) error {
		unpacker, end := h.rows.Unpacker(), min((part+1)*chunk, n)
		var positions []uint32
		for from := part * chunk; from < end; from += len(positions) {
			positions = gather.Range(positions, from, min(from+column.BatchRows, end))
			payload := unpacker.Unpack(positions, nil, slices.Max(columns)+1)
			for i, c := range columns {
				copy(points[i*n+from:], column.Values[column.Point](payload[c]))
				for row := range payload[c].Valid.Zeros(len(positions)) {
					usable.Clear(from + row)
				}
			}
		}
		return nil
	})
}
