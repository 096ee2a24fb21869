package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/encoding/delta"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
)

// deltaPays reports whether integers, in the plain encoding, differ by few enough bits that packing the differences beats
// compressing the values. It is also several times as fast.
func deltaPays(physical meta.Type, plain []byte) bool {
	switch physical {
	case meta.Int32:
		return spanBits(column.As[int32](plain)) <= 26
	case meta.Int64:
		return spanBits(column.As[int64](plain)) <= 46
	}
	return false
}

func spanBits[T int32 | int64](values []T) int {
	const sample = 256
	if len(values) == 0 {
		return 64
	}
	low, high := values[0], values[0]
	for _, value := range values[:min(len(values), sample)] {
		low, high = min(low, value), max(high, value)
	}
	return bits.Len64(uint64(high) - uint64(low))
}

// encodeDeltas returns plain integers in the delta encoding, in the memory of dst.
func encodeDeltas(dst []byte, physical meta.Type, plain []byte) ([]byte, error) {
	if physical == meta.Int32 {
		return new(delta.BinaryPackedEncoding).EncodeInt32(dst[:0], column.As[int32](plain))
	}
	return new(delta.BinaryPackedEncoding).EncodeInt64(dst[:0], column.As[int64](plain))
}

var errDeltas = errors.New("a page's deltas are malformed")

// decodeDeltas turns the page's n integers into the plain encoding.
func (c *chunkReader) decodeDeltas(data []byte, n int) error {
	plain, err := borrow[int64](c.pages.pool, &c.valueBlock, n)
	if err != nil {
		return err
	}
	r := deltaReader{data: data}
	if err := r.decode(plain); err != nil {
		return err
	}
	c.plain = plainValues{page: column.AsBytes(plain)}
	if c.physical == meta.Int32 {
		narrow := column.As[int32](c.plain.page)
		for i, value := range plain {
			narrow[i] = int32(value)
		}
	}
	return nil
}

// decodeDeltaText turns the page's n byte arrays into the plain encoding. The page has their lengths and then their bytes.
// With prefixed, it first has how many more bytes each takes from the start of the one before.
func (c *chunkReader) decodeDeltaText(data []byte, n int, prefixed bool) error {
	lengths, err := borrow[int64](c.pages.pool, &c.lengthBlock, 2*n)
	if err != nil {
		return err
	}
	prefixes, suffixes, r := lengths[:n], lengths[n:], deltaReader{data: data}
	if clear(prefixes); prefixed && (r.decode(prefixes) != nil || r.count != uint64(n)) || r.decode(suffixes) != nil || r.count != uint64(n) {
		return errDeltas
	}
	var size, stored, latest int64
	for i := range n {
		prefix, suffix := int64(uint32(prefixes[i])), int64(uint32(suffixes[i]))
		if stored += suffix; prefix > latest || stored > int64(len(r.data)) || c.physical == meta.FixedLenByteArray && prefix+suffix != int64(c.size) {
			return errDeltas
		}
		if latest, size = prefix+suffix, size+4+prefix+suffix; size > math.MaxInt32 {
			return unsupported("a page holds more than 2 GiB of text")
		}
	}
	plain, err := borrow[byte](c.pages.pool, &c.valueBlock, int(size))
	if err != nil {
		return err
	}
	plain, previous := plain[:0], 0
	for i := range n {
		prefix, suffix := uint32(prefixes[i]), uint32(suffixes[i])
		if c.physical == meta.ByteArray {
			plain = binary.LittleEndian.AppendUint32(plain, prefix+suffix)
		}
		start := len(plain)
		plain = append(append(plain, plain[previous:][:prefix]...), r.data[:suffix]...)
		previous, r.data = start, r.data[suffix:]
	}
	c.plain = plainValues{page: plain}
	return nil
}

// deltaReader decodes into memory from the pool, and checks every length against the page. After an error it reads zeros.
type deltaReader struct {
	count  uint64 // of the values in the latest sequence
	data   []byte
	failed bool
}

func (r *deltaReader) take(n int) []byte {
	if r.failed = r.failed || n <= 0 || n > len(r.data); r.failed {
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *deltaReader) unsigned() uint64 {
	value, n := binary.Uvarint(r.data)
	r.take(n)
	return value
}

func (r *deltaReader) signed() int64 {
	value, n := binary.Varint(r.data)
	r.take(n)
	return value
}

// decode fills dst, which is not empty. A block is its least delta, a bit width for each of its miniblocks, and then those.
func (r *deltaReader) decode(dst []int64) error {
	const maxBlock = 1 << 20
	block, miniblocks := r.unsigned(), r.unsigned()
	r.count = r.unsigned()
	if block == 0 || block > maxBlock || miniblocks == 0 || miniblocks > block || block%(8*miniblocks) != 0 || r.count < uint64(len(dst)) {
		return errDeltas
	}
	size, value := int(block/miniblocks), r.signed()
	for dst[0], dst = value, dst[1:]; len(dst) > 0 && !r.failed; {
		least := r.signed()
		for _, width := range r.take(int(miniblocks)) {
			run := dst[:min(size, len(dst))]
			if clear(run); width > 0 && len(run) > 0 {
				packed := r.take((len(run)*int(width) + 7) / 8)
				if r.failed || width > 64 {
					return errDeltas
				}
				bitpack.Unpack(run, packed[:len(packed)+bitpack.PaddingInt64], uint(width))
				r.data = r.data[min(size*int(width)/8-len(packed), len(r.data)):] // the last miniblock is padded
			}
			for i, step := range run {
				value += least + step
				run[i] = value
			}
			dst = dst[len(run):]
		}
	}
	if r.failed {
		return errDeltas
	}
	return nil
}
