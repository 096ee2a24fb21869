package ipc

import (
	"encoding/binary"
	"errors"
	"maps"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/memory"
)

// bestRatio is that of zstd, on one byte repeated.
const bestRatio = 1 << 15

// bodyCodecs are by their numbers in a record batch.
var bodyCodecs = []codec.Codec{codec.LZ4Frames, codec.Zstd}

// body is a record batch, as its arrays are taken from it in turn.
type body struct {
	rows                    int
	version                 int64
	nodes, buffers, varying []int64
	read                    readAt
	dictionaries            map[int64]*column.Vector
	codec                   codec.Codec      // empty if the buffers are not compressed
	allocator               memory.Allocator // of what they decompress to
	decompressor            codec.Decompressor
}

// open returns a batch that keeps the dictionaries as they now are, since a later message may replace one.
func (d dictionaries) open(batch object, version int64, read readAt, allocator memory.Allocator) (*body, error) {
	b := &body{
		rows: int(batch.scalar(0, 8, 0)), nodes: batch.words(1, 2), buffers: batch.words(2, 2), varying: batch.words(4, 1),
		version: version, read: read, dictionaries: maps.Clone(d.byID), allocator: allocator,
	}
	if batch.flatbuffer == nil || batch.err != nil || b.rows < 0 {
		return nil, errMetadata
	}
	if compression := batch.object(3); compression.flatbuffer != nil {
		number := uint64(compression.scalar(0, 1, 0))
		if number >= uint64(len(bodyCodecs)) {
			return nil, errMetadata
		}
		b.codec = bodyCodecs[number]
	}
	return b, nil
}

// buffer reads a buffer. A compressed one begins with its size, or with -1 if it was better left as it is.
func (b *body) buffer(offset, size int64) ([]byte, error) {
	data, err := b.read(offset, size)
	if err != nil || b.codec == "" || size == 0 {
		return data, err
	}
	if size < 8 {
		return nil, errDamaged
	}
	whole := int64(binary.LittleEndian.Uint64(data))
	if whole == -1 || whole == 0 {
		return data[8:][:(size-8)&whole], nil
	} else if whole < 0 || whole/bestRatio > size {
		return nil, errDamaged
	}
	plain, err := b.allocator.Alloc(int(whole))
	if err != nil {
		return nil, err
	}
	return plain, b.decompressor.Fill(plain, data[8:], b.codec)
}

// heap allocates what must outlast a run's pool. That is outside the budget, so it is bounded.
type heap struct{}

func (heap) Alloc(n int) ([]byte, error) {
	if n > mostMetadata {
		return nil, errors.New("a dictionary, a footer or a decompressed buffer has over " + memory.FormatSize(mostMetadata))
	}
	return make([]byte, n), nil
}

// next returns the next array. If that is not wanted, it has no buffers.
func (b *body) next(f *stored, wanted bool) (_ *node, err error) {
	buffers := int64(f.buffers)
	if f.Type == arrow.DataType(union) && b.version < version5 { // which still had a buffer for nulls
		buffers++
	}
	if id := f.Type.ID(); (id == arrow.STRING_VIEW || id == arrow.BINARY_VIEW) && len(b.varying) > 0 {
		buffers, b.varying = buffers+b.varying[0], b.varying[1:]
	}
	if len(b.nodes) == 0 || buffers < int64(f.buffers) || buffers > int64(len(b.buffers)/2) {
		return nil, errMetadata
	}
	n := &node{stored: f.Type, len: int(b.nodes[0]), hasNulls: b.nodes[1] != 0, entries: b.dictionaries[f.id]}
	for b.nodes = b.nodes[2:]; buffers > 0; buffers, b.buffers = buffers-1, b.buffers[2:] {
		var buffer []byte
		if wanted && (n.hasNulls || n.buffers != nil) {
			if buffer, err = b.buffer(b.buffers[0], b.buffers[1]); err != nil {
				return nil, err
			}
		}
		n.buffers = append(n.buffers, buffer)
	}
	for _, child := range f.children {
		array, err := b.next(child, wanted)
		if n.children = append(n.children, array); err != nil {
			return nil, err
		}
	}
	return n, nil
}
