package gather

import "github.com/tenon/tenon/internal/column"

// Expand moves v's first values, of which there are n, to its valid rows, and zeroes the others.
func Expand(v *column.Vector, n int) {
	switch v.Width() {
	case 1:
		expandValues(column.Values[uint8](v), v.Valid, n)
	case 2:
		expandValues(column.Values[uint16](v), v.Valid, n)
	case 4:
		expandValues(column.Values[uint32](v), v.Valid, n)
	case 8:
		expandValues(column.Values[uint64](v), v.Valid, n)
	default:
		expandValues(column.Values[column.View](v), v.Valid, n)
	}
}

// expandValues copies without a branch, since nulls come at random, and then visits the nulls alone.
func expandValues[T any](values []T, valid column.Bitmap, n int) {
	for i := len(values) - 1; i >= n && n > 0; i-- {
		values[i] = values[n-1]
		n -= int(valid[i/64] >> (i & 63) & 1)
	}
	var zero T
	for i := range valid.Zeros(len(values)) {
		values[i] = zero
	}
}
