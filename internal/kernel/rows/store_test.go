package rows

import (
	"testing"

	"github.com/tenon/tenon/internal/column"
)

func TestNullsOverALongValueAreGivenNoRoomForIt(t *testing.T) {
	const n = 64
	long := make([]byte, 100_000)
	var b column.Builder
	v := b.Start(column.Of(column.Binary), n)
	b.Borrow([][]byte{long})
	for i := range n {
		if v.Views()[i] = column.ViewOf(long, 0, 0); i > 0 {
			b.Validity().Clear(i)
		}
	}
	flat := b.Finish()
	coded := &column.Vector{Type: flat.Type, Len: n, Valid: flat.Valid, Data: make([]byte, 4*n), Dict: flat}
	for _, v := range []*column.Vector{flat, coded} {
		var p Packer
		if size, err := p.Load([]*column.Vector{v}, n); err != nil || size < len(long) || size > 2*len(long) || p.Room(1) > 100 {
			t.Errorf("got %d bytes for all, %d for a null, and %v", size, p.Room(1), err)
		}
	}
	if flat.Views()[1].Len() != len(long) {
		t.Error("the input was changed")
	}
}
