package gpu

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/diag"
)

// Filter keeps some rows of batches, as selecting them and a gather.Taker do. It serves one goroutine, and its zero value
// is ready to use.
type Filter struct {
	builders []column.Builder
	batch    column.Batch
	origin   column.Origin
	rows     []uint32
}

// Locate implements column.Origin for the latest result.
func (f *Filter) Locate(row int) diag.Place { return f.origin.Locate(int(f.rows[row])) }

// Keep returns the rows of src in which truth, a flat vector of bools, is true. They are valid until the next call, and
// share src's buffers, dictionaries and list elements. If there are none, the batch has no columns.
func (f *Filter) Keep(ctx context.Context, device *cuda.Device, src *column.Batch, truth *column.Vector) (*column.Batch, error) {
	f.batch, f.builders = column.Batch{Columns: f.batch.Columns[:0]}, column.Resize(f.builders, len(src.Columns))
	err := device.Do(func(q *cuda.Queue) error {
		rows, err := selectRows(q, truth)
		if f.batch.Len = rows.Len; err != nil || rows.Len == 0 || rows.Len == src.Len {
			return err
		}
		if f.origin = src.Origin; src.Origin != nil {
			f.batch.Origin, f.rows = f, column.Resize(f.rows, rows.Len)
			cuda.Download(q, f.rows, rows)
		}
		for i, v := range src.Columns {
			if err := ctx.Err(); err != nil {
				return err
			}
			f.batch.Columns = append(f.batch.Columns, take(q, &f.builders[i], v, rows))
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case f.batch.Len == src.Len:
		return src, nil
	}
	return &f.batch, nil
}

// selectRows returns the rows that are true and not null, in order.
func selectRows(q *cuda.Queue, truth *column.Vector) (rows cuda.Array[uint32], err error) {
	values, valid, warps := uploadValues(q, truth), uploadValidity(q, truth), (truth.Len+cuda.WarpThreads-1)/cuda.WarpThreads
	before, rows := cuda.Fill(q, cuda.Make[uint64](q, warps+1), 0), cuda.Make[uint32](q, truth.Len)
	q.ForEach("gather_count", truth.Len, values, valid, truth.Len, before)
	sumBefore(q, before)
	q.ForEach("gather_select", truth.Len, values, valid, truth.Len, before, rows)
	count, err := cuda.Read(q, before, warps)
	if err != nil {
		return rows, err
	}
	return rows.Slice(0, int(count)), nil
}

// take is gather.Take for rows that are all present. The vector has its values once the queue has been waited for.
func take(q *cuda.Queue, b *column.Builder, src *column.Vector, rows cuda.Array[uint32]) (dst *column.Vector) {
	if src.Dict != nil {
		dst = b.StartCodes(src.Dict, rows.Len)
	} else {
		dst = b.Start(src.Type, rows.Len)
		b.Borrow(src.Buffers)
	}
	if src.Width() > 0 {
		taken := cuda.Make[byte](q, len(dst.Data))
		q.ForEach("gather_values", rows.Len, uploadValues(q, src), src.Width(), rows, rows.Len, taken)
		cuda.Download(q, dst.Data, taken)
	}
	if src.Valid != nil {
		taken := cuda.Make[uint64](q, column.BitmapWords(rows.Len))
		q.ForEach("gather_bits", rows.Len, uploadValidity(q, src), rows, rows.Len, taken)
		cuda.Download(q, b.Validity(), taken)
	}
	for i, child := range src.Children {
		if src.Type.Kind == column.Struct {
			child = take(q, b.Child(i), child, rows)
		}
		dst.Children = append(dst.Children, child)
	}
	return dst
}
