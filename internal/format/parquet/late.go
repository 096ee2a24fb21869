package parquet

import (
	"slices"

	"github.com/tenon/tenon/internal/kernel/gather"
)

// This file is late materialisation: the columns that filters test are read first, and the others only for the rows that pass.

// wideBatches is how many batches are tested at once while the tests pay, so that the few rows that pass do not go on one by one.
const wideBatches = 8

// readSifted passes on the wanted ones among the next rows, and returns how many it went through.
func (r *reader) readSifted(push func() error) (n int, err error) {
	r.early, r.late = r.early[:0], r.late[:0]
	for i := range r.cursors {
		if r.sieve.Reads(i) {
			r.early = append(r.early, i)
		} else {
			r.late = append(r.late, i)
		}
	}
	if n = r.env.Settings.BatchRows; r.sifting {
		n *= wideBatches
	}
	if n, err = r.readAll(&r.tested, r.early, n); err != nil {
		return 0, err
	}
	var rows []uint32
	if rows, r.sifting = r.sieve.Sift(&r.tested); !r.sifting {
		r.every = gather.Range(r.every, 0, n)
		rows = r.every
	}
	for len(rows) > 0 {
		first := rows[0]
		span, err := r.reach(r.late, r.row+int64(first), n-int(first))
		if err != nil {
			return 0, err
		}
		count, _ := slices.BinarySearch(rows, first+uint32(span))
		count = min(count, r.env.Settings.BatchRows)
		r.picked, rows = rows[:count], rows[count:]
		if err := r.pick(); err != nil {
			return 0, err
		}
		if err := push(); err != nil {
			return 0, err
		}
	}
	return n, nil
}

// pick makes a batch of the picked rows. The late cursors are at the first of them, and can reach the last.
func (r *reader) pick() (err error) {
	r.batch.Len, r.offsets = len(r.picked), r.offsets[:0]
	for _, row := range r.picked {
		r.offsets = append(r.offsets, row-r.picked[0])
	}
	for _, i := range r.early {
		r.batch.Columns[i] = gather.Take(&r.cursors[i].taken, r.tested.Columns[i], r.picked, nil)
	}
	span := int(r.offsets[len(r.offsets)-1]) + 1
	for _, i := range r.late {
		c := &r.cursors[i]
		c.row += int64(span)
		if flat, ok := c.cursor.(*flatCursor); ok && flat.picks() && len(r.offsets) < span {
			r.batch.Columns[i], err = flat.pick(r.offsets)
		} else if r.batch.Columns[i], err = c.read(span); err == nil && len(r.offsets) < span {
			r.batch.Columns[i] = gather.Take(&c.taken, r.batch.Columns[i], r.offsets, nil)
		}
		if err != nil {
			return r.failure(i, err)
		}
	}
	return nil
}
