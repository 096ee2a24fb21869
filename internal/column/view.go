package column

import (
	"encoding/binary"
	"unsafe"
)

// MaxInline is the longest string that a view holds in itself.
const MaxInline = 12

// View is Arrow's 16-byte string view: a 32-bit length, then either the bytes padded with zeros, or their first four,
// a buffer's number and an offset into it. Two short strings are equal exactly when their views are.
type View struct{ Head, Tail uint64 }

// Len returns the string's length.
func (v View) Len() int { return int(uint32(v.Head)) }

// IsInline reports whether the view holds its bytes.
func (v View) IsInline() bool { return uint32(v.Head) <= MaxInline }

// Buffer returns the number of the buffer that holds a string that is not inline.
func (v View) Buffer() int { return int(uint32(v.Tail)) }

// Moved returns the view of the same long string at another place.
func (v View) Moved(buffer, offset int) View {
	return View{v.Head, uint64(buffer) | uint64(offset)<<32}
}

// Bytes returns the string, which may lie in the view itself.
func (v *View) Bytes(buffers [][]byte) []byte {
	n := uint32(v.Head)
	if n <= MaxInline {
		return (*[16]byte)(unsafe.Pointer(v))[4 : 4+n]
	}
	return buffers[uint32(v.Tail)][v.Tail>>32:][:n]
}

// inlineMasks keeps the bytes of a view that a string of each length fills.
var inlineMasks = func() (masks [16]View) {
	for n := 1; n <= MaxInline; n++ {
		masks[n] = View{Head: 1<<(8*min(n+4, 8)) - 1, Tail: 1<<(8*max(n-4, 0)) - 1}
	}
	return masks
}()

// InlineView returns the view of the first n bytes of window, where n is at most MaxInline.
func InlineView(window *[MaxInline]byte, n int) View {
	mask := &inlineMasks[n&15]
	return View{
		uint64(n) | uint64(binary.LittleEndian.Uint32(window[:]))<<32&mask.Head,
		binary.LittleEndian.Uint64(window[4:]) & mask.Tail,
	}
}

// ViewOf returns the view of text, which lies at offset in the given buffer. It may read text's spare capacity.
func ViewOf(text []byte, buffer, offset int) View {
	n := len(text)
	switch {
	case n > MaxInline:
		return View{uint64(n) | uint64(binary.LittleEndian.Uint32(text))<<32, uint64(buffer) | uint64(offset)<<32}
	case cap(text) >= MaxInline:
		return InlineView((*[MaxInline]byte)(text[:MaxInline]), n)
	}
	var window [MaxInline]byte
	copy(window[:], text)
	return InlineView(&window, n)
}
