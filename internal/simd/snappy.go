package simd

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
)

// Unsnappy decodes a block of Snappy, and reports whether it is sound and fills dst exactly.
// The library is the twin. The assembly is up to 1.8 times as fast where elements are short and irregular, which takes
// a tenth off a scan of Parquet.
func Unsnappy(dst, src []byte) bool {
	size, read := binary.Uvarint(src)
	if read <= 0 || size != uint64(len(dst)) {
		return false
	}
	if !useAVX2 {
		_, err := s2.Decode(dst, src)
		return err == nil
	}
	// The assembly moves 64 bytes whatever an element's length. It leaves the ends, and what is rare or damaged, to this loop.
	const margin = 66
	for written := 0; ; {
		if written+margin < len(dst) && read+margin < len(src) {
			written, read = unsnappy(&dst[0], written, len(dst)-margin, &src[0], read, len(src)-margin)
		}
		if read == len(src) {
			return written == len(dst)
		}
		gave, took := snappyElement(dst, written, src[read:])
		if took == 0 {
			return false
		}
		written, read = written+gave, read+took
	}
}

// snappyElement decodes the first element of src to dst[written:]. It takes no bytes of one that is damaged.
func snappyElement(dst []byte, written int, src []byte) (gave, took int) {
	var head [5]byte
	copy(head[:], src)
	following := func(bytes int) uint64 { return uint64(binary.LittleEndian.Uint32(head[1:])) & (1<<(8*bytes) - 1) }
	tag, room := uint64(head[0]), uint64(len(dst)-written)
	length, offset := tag>>2+1, uint64(0)
	switch tag & 3 {
	case 0:
		if took = 1; length > 60 {
			took, length = int(length)-59, following(int(length)-60)+1
		}
		if length > room || uint64(took)+length > uint64(len(src)) {
			return 0, 0
		}
		return copy(dst[written:], src[took:][:length]), took + int(length)
	case 1:
		took, length, offset = 2, tag>>2&7+4, tag>>5<<8|following(1)
	case 2:
		took, offset = 3, following(2)
	default:
		took, offset = 5, following(4)
	}
	if took > len(src) || length > room || offset == 0 || offset > uint64(written) {
		return 0, 0
	}
	for from := written - int(offset); gave < int(length); {
		gave += copy(dst[written+gave:written+int(length)], dst[from:written+gave])
	}
	return gave, took
}
