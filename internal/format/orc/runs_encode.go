package orc

import (
	"encoding/binary"
	"math/bits"
)

func zigzag(value int64) uint64 { return uint64(value<<1 ^ value>>63) }

// repeatAt returns where the first run of at least least equal values starts and ends, or the length of values twice.
func repeatAt[T comparable](values []T, least int) (start, end int) {
	for end = 1; end < len(values); end++ {
		if values[end] != values[start] {
			if end-start >= least {
				return start, end
			}
			start = end
		}
	}
	if len(values)-start >= least {
		return start, len(values)
	}
	return len(values), len(values)
}

// appendByteRuns appends bytes in runs.
func appendByteRuns(dst, values []byte) []byte {
	const minRepeat, maxLiterals = 3, 128
	for len(values) > 0 {
		start, end := repeatAt(values[:min(len(values), maxLiterals)], minRepeat)
		if start > 0 {
			dst = append(append(dst, byte(-start)), values[:start]...)
		}
		if end > start {
			dst = append(dst, byte(end-start-minRepeat), values[start])
		}
		values = values[end:]
	}
	return dst
}

// runEncoder encodes integers in runs of version 2.
type runEncoder struct {
	signed bool
	packed [maxRun]uint64
}

func (e *runEncoder) append(dst []byte, values []int64) []byte {
	const minRepeat = 8 // a shorter one saves less than it costs to break off a run
	for len(values) > 0 {
		start, end := repeatAt(values[:min(len(values), maxRun)], minRepeat)
		if start > 0 {
			dst = e.appendVarying(dst, values[:start])
		}
		if end > start {
			dst = e.appendProgression(dst, values[start], 0, end-start)
		}
		values = values[end:]
	}
	return dst
}

func (e *runEncoder) stored(value int64) uint64 {
	if e.signed {
		return zigzag(value)
	}
	return uint64(value)
}

func appendRunHeader(dst []byte, encoding, code, n int) []byte {
	return append(dst, byte(encoding<<6|code<<1|(n-1)>>8), byte(n-1))
}

func (e *runEncoder) appendProgression(dst []byte, first, step int64, n int) []byte {
	return binary.AppendVarint(binary.AppendUvarint(appendRunHeader(dst, deltaRun, 0, n), e.stored(first)), step)
}

func (e *runEncoder) appendVarying(dst []byte, values []int64) []byte {
	const minDeltas = 4
	if len(values) > minDeltas {
		if encoded, ok := e.appendDeltas(dst, values); ok {
			return encoded
		}
	}
	var all uint64
	for i, value := range values {
		e.packed[i] = e.stored(value)
		all |= e.packed[i]
	}
	width := alignedWidth(all)
	return appendPacked(appendRunHeader(dst, directRun, widthCode(width), len(values)), e.packed[:len(values)], width)
}

// appendDeltas succeeds if the values only rise or only fall, by steps that do not overflow.
func (e *runEncoder) appendDeltas(dst []byte, values []int64) ([]byte, bool) {
	first := values[1] - values[0]
	sign, even, all := first>>63|1, true, uint64(0)
	for i, value := range values[1:] {
		step := value - values[i]
		if step*sign < 0 || value < values[i] != (step < 0) {
			return nil, false
		}
		e.packed[i], all, even = uint64(step*sign), all|uint64(step*sign), even && step == first
	}
	if even {
		return e.appendProgression(dst, values[0], first, len(values)), true
	}
	width := max(alignedWidth(all), 2) // the code of one bit stands for none here
	dst = binary.AppendUvarint(appendRunHeader(dst, deltaRun, widthCode(width), len(values)), e.stored(values[0]))
	return appendPacked(binary.AppendVarint(dst, first), e.packed[1:len(values)-1], width), true
}

// alignedWidth returns a width for the bits of all that lines up with bytes, since compression then finds more.
func alignedWidth(all uint64) int {
	width := max(bits.Len64(all), 1)
	if width <= 8 {
		return 1 << bits.Len(uint(width-1))
	}
	return (width + 7) &^ 7
}

// appendPacked appends values of an aligned width, highest bit first.
func appendPacked(dst []byte, values []uint64, width int) []byte {
	if width >= 8 {
		for _, value := range values {
			dst = binary.BigEndian.AppendUint64(dst, value<<((64-width)&63))[:len(dst)+width/8]
		}
		return dst
	}
	for perByte := 8 / width; len(values) > 0; values = values[min(perByte, len(values)):] {
		var packed uint64
		for i, value := range values[:min(perByte, len(values))] {
			packed |= value << ((8 - width - i*width) & 7)
		}
		dst = append(dst, byte(packed))
	}
	return dst
}
