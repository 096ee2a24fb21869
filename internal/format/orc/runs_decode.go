package orc

import (
	"encoding/binary"
	"errors"

	"github.com/tenon/tenon/internal/column"
)

var errBadRun = errors.New("a run of integers is malformed")

// The ways in which version 2 encodes a run, as the top two bits of its first byte.
const (
	shortRepeat = iota
	directRun
	patchedRun
	deltaRun
)

// packedWidths are the widths in bits that a run's header can name.
var packedWidths = [32]uint8{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// widthCode returns the position in packedWidths of the first that is at least width, which is at most 64.
func widthCode(width int) (code int) {
	for code = max(min(width, 24)-1, 0); int(packedWidths[code]) < width; {
		code++
	}
	return code
}

func unzigzag(value uint64) int64 { return int64(value>>1) ^ -int64(value&1) }

// intReader reads a stream of integers in runs, of either version.
type intReader struct {
	stream
	version2, signed bool
	run, left        []int64 // what no caller had room for of the latest run, and its unread end
}

func (r *intReader) open(chunks *chunkReader, where extent, encoding uint64, signed bool) {
	r.stream.open(chunks, where)
	r.version2, r.signed, r.left = encoding&usesVersion2 != 0, signed, nil
}

func (r *intReader) read(dst []int64) error {
	for {
		n := copy(dst, r.left)
		dst, r.left = dst[n:], r.left[n:]
		for len(dst) >= maxRun {
			n, err := r.decode(dst)
			if err != nil {
				return err
			}
			dst = dst[n:]
		}
		if len(dst) == 0 {
			return nil
		}
		n, err := r.refill(dst)
		if err != nil {
			return err
		}
		dst = dst[n:]
	}
}

// refill decodes a run, and returns how much of it dst has room for. The reader keeps only the rest, which is often little.
func (r *intReader) refill(dst []int64) (int, error) {
	run := column.Resize(r.chunks.run, maxRun)
	decoded, err := r.decode(run)
	n := copy(dst, run[:decoded])
	r.chunks.run, r.run = run, append(r.run[:0], run[n:decoded]...)
	r.left = r.run
	return n, err
}

// maxPassed is well above the values that a writer holds back, which an index counts from the start of a run.
const maxPassed = 1 << 16

func (r *intReader) seek(p *positions) error {
	if err := r.stream.seek(p); err != nil {
		return err
	}
	passed, err := p.next(maxPassed)
	for r.left = nil; passed > 0 && err == nil; {
		_, err = r.refill(nil)
		n := min(passed, int64(len(r.left)))
		r.left, passed = r.left[n:], passed-n
	}
	return err
}

// decode puts the next run in dst, which has room for any, and returns its length.
func (r *intReader) decode(dst []int64) (n int, err error) {
	const maxRunBytes = 8*maxRun + 512
	data, err := r.peek(maxRunBytes)
	if err != nil {
		return 0, err
	}
	if len(data) < 2 {
		return 0, errShortStream
	}
	run := runDecoder{data: data, signed: r.signed}
	if r.version2 {
		n = run.version2(dst)
	} else {
		n = run.version1(dst)
	}
	if run.failed {
		return 0, errBadRun
	}
	r.at += run.at
	return n, nil
}

// runDecoder decodes one run from padded data of at least two bytes.
type runDecoder struct {
	data           []byte
	at             int
	signed, failed bool
}

func (d *runDecoder) varint(signed bool) int64 {
	value, n := binary.Uvarint(d.data[d.at:])
	if d.at, d.failed = d.at+max(n, 0), d.failed || n <= 0; signed {
		return unzigzag(value)
	}
	return int64(value)
}

// bigEndian reads a number of one to eight bytes.
func (d *runDecoder) bigEndian(size int) uint64 {
	if size > len(d.data)-d.at {
		d.failed = true
		return 0
	}
	d.at += size
	return binary.BigEndian.Uint64(d.data[d.at-size:][:8]) >> (64 - 8*size)
}

// unpack reads numbers of one of packedWidths, highest bit first.
func (d *runDecoder) unpack(dst []int64, width uint) {
	size := (len(dst)*int(width) + 7) / 8
	if size > len(d.data)-d.at {
		d.failed = true
		return
	}
	src, shift, bit := d.data[d.at:][:size+8], (64-width)&63, uint(0)
	d.at += size
	if width <= 14 { // four fit in one load, wherever in a byte they start
		for ; len(dst) >= 4; dst, bit = dst[4:], bit+4*width {
			word, w := binary.BigEndian.Uint64(src[bit/8:bit/8+8])<<(bit%8), width&63
			dst[0], dst[1], dst[2], dst[3] = int64(word>>shift), int64(word<<w>>shift), int64(word<<w<<w>>shift), int64(word<<w<<w<<w>>shift)
		}
	}
	for i := range dst {
		dst[i] = int64(binary.BigEndian.Uint64(src[bit/8:bit/8+8]) << (bit % 8) >> shift)
		bit += width
	}
}

func progression(dst []int64, value, step int64) int {
	for i := range dst {
		dst[i], value = value, value+step
	}
	return len(dst)
}

func (d *runDecoder) version1(dst []int64) int {
	header := int(int8(d.data[0]))
	if header >= 0 {
		d.at = 2
		return progression(dst[:header+3], d.varint(d.signed), int64(int8(d.data[1])))
	}
	d.at = 1
	for i := range dst[:-header] {
		dst[i] = d.varint(d.signed)
	}
	return -header
}

func (d *runDecoder) version2(dst []int64) int {
	header := int(d.data[0])
	if header>>6 == shortRepeat {
		d.at = 1
		value := d.bigEndian(header>>3 + 1)
		if d.signed {
			value = uint64(unzigzag(value))
		}
		return progression(dst[:header&7+3], int64(value), 0)
	}
	code := header >> 1 & 31
	dst, d.at = dst[:header&1<<8+int(d.data[1])+1], 2
	switch width := uint(packedWidths[code]); {
	case header>>6 == patchedRun:
		d.patched(dst, width)
	case header>>6 == directRun:
		if d.unpack(dst, width); d.signed {
			for i, value := range dst {
				dst[i] = unzigzag(uint64(value))
			}
		}
	case code == 0:
		first := d.varint(d.signed)
		progression(dst, first, d.varint(true))
	default:
		d.deltas(dst, width)
	}
	return len(dst)
}

// deltas reads a run that only rises or only falls, as its first step does.
func (d *runDecoder) deltas(dst []int64, width uint) {
	if len(dst) < 2 {
		d.failed = true
		return
	}
	dst[0] = d.varint(d.signed)
	step := d.varint(true)
	value, sign, rest := dst[0]+step, step>>63|1, dst[2:]
	dst[1] = value
	d.unpack(rest, width)
	for i, delta := range rest {
		value += sign * delta
		rest[i] = value
	}
}

// patched reads offsets from a base, and then the high bits of the few that did not fit the width.
func (d *runDecoder) patched(dst []int64, width uint) {
	header := d.bigEndian(2)
	baseSize, patchWidth, gapWidth := int(header>>13)+1, int(packedWidths[header>>8&31]), int(header>>5&7)+1
	base := int64(d.bigEndian(baseSize))
	if sign := int64(1) << (8*baseSize - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	if d.unpack(dst, width); patchWidth+gapWidth > 64 {
		d.failed = true
		return
	}
	var space [31]int64
	patches, at := space[:header&31], uint64(0)
	d.unpack(patches, uint(packedWidths[widthCode(patchWidth+gapWidth)]))
	for _, patch := range patches {
		if at += uint64(patch) >> patchWidth; at >= uint64(len(dst)) {
			d.failed = true
			return
		}
		dst[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range dst {
		dst[i] += base
	}
}
