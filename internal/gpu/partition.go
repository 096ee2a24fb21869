package gpu

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// The ways in which partition.cu hashes a column: its Form.
const (
	asSignedInt = iota
	asUnsignedInt
	asUnsignedLong
	asScaledLong
	asFloat
	asDouble
	asNarrowDecimal
	asWideDecimal
	asUnsignedDecimal
	asBytes
)

// Hashes reports whether a Partitioner takes columns of a type.
func Hashes(t column.Type) bool { return !t.Kind.IsNested() && t.Kind != column.UUID }

// hashForm returns partition_hash's form, times and over.
func hashForm(t column.Type) (form, times, over int) {
	const micros, nanos = 1_000_000, 1_000_000_000
	switch t.Kind {
	case column.Bool, column.Uint8, column.Uint16:
		form = asUnsignedInt
	case column.Uint32:
		form = asUnsignedLong
	case column.Uint64:
		form = asUnsignedDecimal
	case column.Int64:
		form = asScaledLong
	case column.Time:
		return asScaledLong, int(nanos / t.Unit.PerSecond()), 1
	case column.Timestamp, column.Duration:
		return asScaledLong, int(max(micros/t.Unit.PerSecond(), 1)), int(max(t.Unit.PerSecond()/micros, 1))
	case column.Float32:
		form = asFloat
	case column.Float64:
		form = asDouble
	case column.Decimal:
		if form = asWideDecimal; t.Precision <= 18 {
			form = asNarrowDecimal
		}
	case column.Text, column.String, column.Binary:
		form = asBytes
	default:
		form = asSignedInt
	}
	return form, 1, 1
}

// Partitioner finds the parts that Spark puts rows in. It serves one goroutine, and its zero value is ready to use.
type Partitioner struct {
	flat   column.Builder
	writer keyWriter
}

// Assign sets each of parts to hash.Part of hash.Spark, for n parts and columns whose types it Hashes.
func (p *Partitioner) Assign(ctx context.Context, device *cuda.Device, parts []int32, columns []*column.Vector, seed int32, n int) error {
	return device.Do(func(q *cuda.Queue) error {
		hashes := cuda.Make[int32](q, len(parts))
		q.ForEach("partition_seed", hashes.Len, hashes, hashes.Len, int(seed))
		for _, v := range columns {
			if err := ctx.Err(); err != nil {
				return err
			}
			v = gather.Flatten(&p.flat, v)
			form, times, over := hashForm(v.Type)
			q.ForEach("partition_hash", hashes.Len, hashes, hashes.Len, p.upload(q, v), uploadValidity(q, v), v.Width(), form, times, over)
		}
		q.ForEach("partition_choose", hashes.Len, hashes, hashes.Len, n)
		cuda.Download(q, parts, hashes)
		return nil
	})
}

func (p *Partitioner) upload(q *cuda.Queue, v *column.Vector) cuda.Buffer {
	if !v.Type.Kind.HasViews() {
		return uploadValues(q, v)
	}
	views := cuda.Make[column.View](q, v.Len)
	p.writer.write(q, views, v.Views(), v.Buffers)
	return views
}
