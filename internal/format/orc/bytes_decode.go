package orc

import (
	"encoding/binary"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// byteReader reads a stream of bytes in runs, or of the bits in those.
type byteReader struct {
	stream
	left     int // in the current run
	repeats  bool
	repeated byte

	bits   []byte
	latest byte // of which the lowest spare bits are unread
	spare  int
}

func (r *byteReader) open(chunks *chunkReader, where extent) {
	r.stream.open(chunks, where)
	r.left, r.spare = 0, 0
}

func (r *byteReader) read(dst []byte) error {
	for len(dst) > 0 {
		if r.left == 0 {
			header, err := r.take(2)
			if err != nil {
				return err
			}
			if r.left, r.repeats, r.repeated = int(header[0])+3, header[0] < 128, header[1]; !r.repeats {
				r.left, r.at = 256-int(header[0]), r.at-1
			}
		}
		part := dst[:min(r.left, len(dst))]
		if dst, r.left = dst[len(part):], r.left-len(part); r.repeats {
			for i := range part {
				part[i] = r.repeated
			}
			continue
		}
		literals, err := r.take(len(part))
		if err != nil {
			return err
		}
		copy(part, literals)
	}
	return nil
}

// readBits sets the first n bits of dst. The stream has the first of each byte highest.
func (r *byteReader) readBits(dst column.Bitmap, n int) error {
	size := (n - r.spare + 7) / 8
	r.bits = column.Resize(r.bits, 1+size+padding)
	r.bits[0] = r.latest
	if err := r.read(r.bits[1 : 1+size]); err != nil {
		return err
	}
	for w := range column.BitmapWords(n) {
		dst[w] = bits.Reverse64(binary.BigEndian.Uint64(r.bits[8*w:])<<(8-r.spare) | uint64(r.bits[8*w+8])>>r.spare)
	}
	r.latest, r.spare = r.bits[size], r.spare+8*size-n
	return nil
}

func (r *byteReader) seek(p *positions) error {
	if err := r.stream.seek(p); err != nil {
		return err
	}
	passed, err := p.next(maxPassed)
	if err != nil {
		return err
	}
	r.left, r.spare, r.bits = 0, 0, column.Resize(r.bits, int(passed))
	return r.read(r.bits)
}

func (r *byteReader) seekBits(p *positions) error {
	if err := r.seek(p); err != nil {
		return err
	}
	passed, err := p.next(8)
	if err != nil {
		return err
	}
	var unwanted [1]uint64
	return r.readBits(unwanted[:], int(passed))
}
