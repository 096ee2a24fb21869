package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/parquet-go/bitpack"

	"github.com/tenon/tenon/internal/column"
)

// This file is Parquet's hybrid encoding of small integers: a mix of repeats of one value, and bit-packed groups of eight.

// run is a repeat of value, or packed values if packed is not nil.
type run struct {
	count  int
	value  uint32
	packed []byte
}

// nextRun reads a run of values of the given bit width, cut short to at most wanted of them.
func nextRun(data []byte, width, wanted int) (r run, rest []byte, err error) {
	header, n := binary.Uvarint(data)
	if n <= 0 {
		return r, nil, errShortPage
	}
	data, count := data[n:], int(min(header>>1, uint64(wanted)))
	if header&1 == 0 {
		size := (width + 7) / 8
		if len(data) < size {
			return r, nil, errShortPage
		}
		var value [4]byte
		copy(value[:], data[:size])
		return run{count: count, value: binary.LittleEndian.Uint32(value[:])}, data[size:], nil
	}
	count = min(8*count, wanted)
	size := (count*width + 7) / 8
	if len(data) < size {
		return r, nil, errShortPage
	}
	if width == 0 {
		return run{count: count}, data, nil
	}
	return run{count: count, packed: data[:size]}, data[size:], nil
}

// runReader decodes runs as their values are asked for, so that a long page of each of many columns takes no more memory.
type runReader struct {
	data          []byte // with padding in its capacity
	width, unread int    // of values after the current run
	limit         uint32 // which every value must be below
	run           run
	taken         int // of the run's values
}

// read fills dst with the next values, of which there must be enough.
func (r *runReader) read(dst []uint32) error {
	for rest := dst; len(rest) > 0; {
		if err := r.advance(); err != nil {
			return err
		}
		n := r.take(rest[:min(len(rest), r.run.count-r.taken)])
		rest, r.taken = rest[n:], r.taken+n
	}
	return r.check(dst)
}

// advance starts the next run, if the current one has been taken.
func (r *runReader) advance() (err error) {
	if r.width > 32 {
		return errors.New("a page's runs are too wide")
	} else if r.taken == r.run.count {
		r.run, r.data, err = nextRun(r.data, r.width, r.unread)
		r.taken, r.unread = 0, r.unread-r.run.count
	}
	return err
}

// skip passes over n values, of which there must be enough.
func (r *runReader) skip(n int) error { return r.pick(nil, nil, n) }

// pick is skip, but that it starts dst with the values at some positions among them.
func (r *runReader) pick(dst, positions []uint32, n int) error {
	i := 0
	for from := 0; from < n; {
		if err := r.advance(); err != nil {
			return err
		}
		to := min(n, from+r.run.count-r.taken)
		for ; i < len(positions) && int(positions[i]) < to; i++ {
			if dst[i] = r.run.value; r.run.packed != nil {
				bit := (r.taken + int(positions[i]) - from) * r.width
				dst[i] = uint32(binary.LittleEndian.Uint64(r.run.packed[bit/8:][:8]) >> (bit % 8) & (1<<r.width - 1))
			}
		}
		r.taken, from = r.taken+to-from, to
	}
	return r.check(dst[:i])
}

func (r *runReader) check(values []uint32) error {
	for _, value := range values {
		if value >= r.limit {
			return errors.New("a page has a level or a dictionary position that is out of range")
		}
	}
	return nil
}

// take fills some or all of dst from the current run, and returns how much.
func (r *runReader) take(dst []uint32) int {
	if r.run.packed == nil {
		value := r.run.value
		for i := range dst {
			dst[i] = value
		}
		return len(dst)
	}
	packed := r.run.packed[r.taken/8*r.width : len(r.run.packed)+bitpack.PaddingInt64]
	if skipped := r.taken % 8; skipped > 0 { // only a group of eight is sure to start on a byte
		var group [8]uint32
		bitpack.Unpack(group[:min(8, skipped+len(dst))], packed, uint(r.width))
		return copy(dst, group[skipped:])
	}
	bitpack.Unpack(dst, packed, uint(r.width))
	return len(dst)
}

// repackLevels turns n levels in the deprecated bit-packed encoding, whose highest bits come first, into one packed run
// with padding in its capacity. data holds them all.
func repackLevels(data []byte, n, width int) []byte {
	run := binary.AppendUvarint(nil, uint64(n+7)/8<<1|1)
	start := len(run)
	run = append(run, make([]byte, len(data)+padding)...)[:start+len(data)]
	for from := range n * width {
		to := from - from%width + width - 1 - from%width
		run[start+to/8] |= data[from/8] >> (7 - from%8) & 1 << (to % 8)
	}
	return run
}

// decodeBits reads n values of width 1 into dst, which has a word to spare. data must have padding in its capacity.
func decodeBits(dst column.Bitmap, n int, data []byte) error {
	clear(dst)
	for at := 0; at < n; {
		r, rest, err := nextRun(data, 1, n-at)
		if err != nil {
			return err
		}
		for done := 0; done < r.count && (r.packed != nil || r.value != 0); done += 64 {
			word := ^uint64(0)
			if r.packed != nil {
				word = binary.LittleEndian.Uint64(r.packed[done/8:][:8])
			}
			orBits(dst, at+done, word, r.count-done)
		}
		at, data = at+r.count, rest
	}
	return nil
}

// orBits sets in dst, from bit at, those of word's first n bits that are set. dst has a word to spare.
func orBits(dst column.Bitmap, at int, word uint64, n int) {
	if n < 64 {
		word &= 1<<n - 1
	}
	dst[at/64] |= word << (at % 64)
	dst[at/64+1] |= word >> (64 - at%64)
}

// extractBits fills dst with src's bits from the given one. src has a word to spare.
func extractBits(dst, src column.Bitmap, from int) {
	src, shift := src[from/64:], from%64
	for i := range dst {
		dst[i] = src[i]>>shift | src[i+1]<<(64-shift)
	}
}

func appendRepeat(dst []byte, value uint32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+(width+7)/8]
}

func appendPacked(dst []byte, values []uint32, width int) []byte {
	groups := (len(values) + 7) / 8
	if groups == 0 {
		return dst
	}
	dst = slices.Grow(binary.AppendUvarint(dst, uint64(groups)<<1|1), groups*width+padding)
	packed := dst[len(dst) : len(dst)+groups*width+padding]
	clear(packed[(groups-1)*width:])
	bitpack.Pack(packed, values, uint(width))
	return dst[:len(dst)+groups*width]
}

// appendRuns encodes values of the given width, which is at least 1.
func appendRuns(dst []byte, values []uint32, width int) []byte {
	// A repeat starts on a group's edge, and must be long enough to pay for breaking the packed run.
	const minRepeat = 16
	start := 0
	for at := 0; at+minRepeat <= len(values); {
		end := at + 1
		if values[at] == values[at+minRepeat-1] {
			for end < len(values) && values[end] == values[at] {
				end++
			}
		}
		if end-at < minRepeat {
			at += 8
			continue
		}
		dst = appendRepeat(appendPacked(dst, values[start:at], width), values[at], end-at, width)
		start, at = end, end
	}
	return appendPacked(dst, values[start:], width)
}

// appendBits encodes the first n bits of a bitmap, of which set are set.
func appendBits(dst []byte, bits column.Bitmap, n, set int) []byte {
	if set == 0 || set == n {
		return appendRepeat(dst, uint32(min(set, 1)), n, 1)
	}
	groups := (n + 7) / 8
	return append(binary.AppendUvarint(dst, uint64(groups)<<1|1), column.AsBytes(bits)[:groups]...)
}
