package gpu

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
)

// uploadValues copies a vector's Data.
func uploadValues(q *cuda.Queue, v *column.Vector) cuda.Array[byte] {
	return cuda.Upload(q, v.Data[:v.Len*v.Width()])
}

// uploadValidity copies a vector's bitmap. Without one, it returns the null pointer that columns.h expects.
func uploadValidity(q *cuda.Queue, v *column.Vector) (valid cuda.Array[uint64]) {
	if v.Valid == nil {
		return valid
	}
	return cuda.Upload(q, v.Valid[:column.BitmapWords(v.Len)])
}
