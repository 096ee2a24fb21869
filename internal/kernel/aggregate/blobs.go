package aggregate

import (
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// blobs is the part of an Accumulator that holds states of any length. One that outgrows its place moves to one twice as
// large, so the places left behind never outweigh those in use.
type blobs struct {
	pool      *memory.Pool
	places    []place
	bytes     []byte
	out       column.Builder
	buffer    [1][]byte
	addresses []uintptr
}

type place struct{ start, len, cap uint32 }

func (b *blobs) Grow(n int) error { return memory.Extend(b.pool, &b.places, n) }
func (b *blobs) Size() int        { return 12*len(b.places) + len(b.bytes) }
func (b *blobs) Reset()           { b.places, b.bytes = b.places[:0], b.bytes[:0] }

func (b *blobs) Release() {
	memory.Free(b.pool, b.places)
	memory.Free(b.pool, b.bytes)
	b.places, b.bytes = nil, nil
}

func (b *blobs) get(group uint32) []byte {
	p := b.places[group]
	return b.bytes[p.start:][:p.len]
}

// prefetch starts loading the states of some groups.
func (b *blobs) prefetch(groups []uint32) {
	if b.Size() > simd.CachedBytes && len(b.bytes) > 0 {
		b.addresses = column.Resize(b.addresses, len(groups))
		for i, group := range groups {
			b.addresses[i] = simd.Address(&b.bytes[0]) + uintptr(b.places[group].start)
		}
		simd.Prefetch(b.addresses)
	}
}

// write keeps the first bytes of a group's state, and puts more after them.
func (b *blobs) write(group uint32, kept uint32, more []byte) error {
	p := &b.places[group]
	if size := int(kept) + len(more); size > int(p.cap) {
		room, start := max(size, 2*int(p.cap)), len(b.bytes)
		if p.cap > 0 && int(p.start+p.cap) == start { // the last grows where it is
			room, start = size, int(p.start)
		}
		if start+room > math.MaxInt32 {
			return diag.Errorf(diag.DataError, "the values that a group collects take more than 2GB")
		}
		if err := memory.Grow(b.pool, &b.bytes, start+room-len(b.bytes)); err != nil {
			return err
		}
		if b.bytes = b.bytes[:start+room]; start != int(p.start) {
			copy(b.bytes[start:], b.bytes[p.start:][:kept])
		}
		p.start, p.cap = uint32(start), uint32(room)
	}
	p.len = kept + uint32(copy(b.bytes[p.start+kept:], more))
	return nil
}

func (b *blobs) States(from, to int) *column.Vector {
	v := b.out.Start(column.Of(column.Binary), to-from)
	for i, p := range b.places[from:to] {
		v.Views()[i] = column.ViewOf(b.bytes[p.start:][:p.len], 0, int(p.start))
	}
	b.buffer[0], v.Buffers = b.bytes, b.buffer[:]
	return v
}
