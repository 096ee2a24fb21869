// Package gpu has the twins of the kernels that run on a CUDA device. Each gives exactly what its twin gives, so that the
// stages around it need not know which ran. Their CUDA source is in internal/cuda/driver/kernels.
package gpu

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
)

// keyWriter copies byte strings to the device, as keys.h lays them out. It serves one goroutine.
type keyWriter struct {
	views []column.View
	text  []byte
}

// write fills dst with views, and returns the new array that the long ones point into. Only their own bytes travel, since
// the buffers around them may be far larger.
func (w *keyWriter) write(q *cuda.Queue, dst cuda.Array[column.View], views []column.View, buffers [][]byte) (text cuda.Array[byte]) {
	var padding [7]byte
	w.text = w.text[:0]
	for i := range views {
		if !views[i].IsInline() {
			w.text = append(append(w.text, views[i].Bytes(buffers)...), padding[:-views[i].Len()&7]...)
		}
	}
	if len(w.text) > 0 {
		text, w.views = cuda.Upload(q, w.text), append(w.views[:0], views...)
		at := uint64(text.Address)
		for i, view := range views {
			if !view.IsInline() {
				w.views[i].Tail, at = at, at+uint64(view.Len()+7)&^7
			}
		}
		views = w.views
	}
	cuda.Write(q, dst, views)
	return text
}
