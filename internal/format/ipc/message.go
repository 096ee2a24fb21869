package ipc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// The numbers of fields here are those of Arrow's Message.fbs and File.fbs.

const (
	magic    = "ARROW1"
	version5 = 4 // of the metadata
)

// bodyCodecs are by their numbers in a record batch.
var bodyCodecs = []codec.Codec{codec.LZ4Frames, codec.Zstd}

// The kinds of message.
const (
	schemaMessage = 1 + iota
	dictionaryMessage
	batchMessage
)

// message is the metadata that comes before a body.
type message struct {
	kind     int64
	header   object
	bodySize int64
}

// readMessage takes the bytes that follow a message's length.
func readMessage(metadata []byte) (message, error) {
	root := rootOf(metadata)
	m := message{root.scalar(1, 1, 0), root.object(2), root.scalar(3, 8, 0)}
	if root.err != nil || m.header.flatbuffer == nil || m.bodySize < 0 {
		return m, errMetadata
	}
	return m, nil
}

// block is where a file has a message, with its length before it and its body after.
type block struct{ offset, size int64 }

// footer is the end of a file.
type footer struct {
	fields                []*stored
	dictionaries, batches []block
}

// readAt returns some bytes of a file or a body, or an error if they are not all within it.
type readAt func(offset, size int64) ([]byte, error)

func within(data []byte) readAt {
	return func(offset, size int64) ([]byte, error) {
		if offset < 0 || size < 0 || size > int64(len(data))-offset {
			return nil, errDamaged
		}
		return data[offset : offset+size : offset+size], nil
	}
}

func readFooter(file readAt, size int64) (f footer, err error) {
	end, err := file(size-int64(4+len(magic)), int64(4+len(magic)))
	if err != nil || string(end[4:]) != magic {
		return f, errors.New("it does not end as an Arrow file does")
	}
	length := int64(binary.LittleEndian.Uint32(end))
	metadata, err := file(size-int64(len(end))-length, length)
	if err != nil {
		return f, err
	}
	root := rootOf(metadata)
	for number, blocks := range map[int]*[]block{2: &f.dictionaries, 3: &f.batches} {
		for words := range slices.Chunk(root.words(number, 3), 3) {
			*blocks = append(*blocks, block{words[0], int64(int32(words[1]))})
		}
	}
	f.fields, err = readSchema(root.object(1))
	return f, cmp.Or(root.err, err)
}

// read returns a block's message, which must be of the given kind, and the way to read its body.
func (b block) read(file readAt, kind int64) (message, readAt, error) {
	metadata, err := file(b.offset, b.size)
	if err != nil {
		return message{}, nil, err
	}
	metadata = bytes.TrimPrefix(metadata, []byte(continuation))
	m, err := readMessage(metadata[min(4, len(metadata)):])
	if m.kind != kind {
		err = errMetadata
	}
	return m, func(offset, size int64) ([]byte, error) {
		if offset < 0 || size > m.bodySize-offset {
			return nil, errDamaged
		}
		return file(b.offset+b.size+offset, size)
	}, err
}

// dictionaries are the entries that a file has given so far, by id.
type dictionaries map[int64]*column.Vector

// body is a record batch, as its arrays are taken from it in turn.
type body struct {
	rows                    int
	nodes, buffers, varying []int64
	read                    readAt
	dictionaries            dictionaries
	codec                   codec.Codec      // empty if the buffers are not compressed
	allocator               memory.Allocator // of what they decompress to
	decompressor            codec.Decompressor
}

func (d dictionaries) open(batch object, read readAt, allocator memory.Allocator) (*body, error) {
	b := &body{
		rows: int(batch.scalar(0, 8, 0)), nodes: batch.words(1, 2), buffers: batch.words(2, 2), varying: batch.words(4, 1),
		read: read, dictionaries: d, allocator: allocator,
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
	const bestRatio = 1 << 15 // of zstd, on one byte repeated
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

func findDictionary(fields []*stored, id int64) *stored {
	for _, f := range fields {
		if f.values != nil && f.id == id {
			return f.values
		}
		if found := findDictionary(cmp.Or(f.values, f).children, id); found != nil {
			return found
		}
	}
	return nil
}

func (d dictionaries) addBlock(fields []*stored, b block, file readAt) error {
	m, read, err := b.read(file, dictionaryMessage)
	if err != nil {
		return err
	}
	return d.add(fields, m, read)
}

// add takes in a dictionary message, whose buffers must last. One of a type that Tenon lacks is passed over.
func (d dictionaries) add(fields []*stored, m message, read readAt) error {
	id := m.header.scalar(0, 8, 0)
	f := findDictionary(fields, id)
	b, err := d.open(m.header.object(1), read, heap{})
	if f == nil || err != nil {
		return cmp.Or(err, errMetadata)
	}
	t, lacking := typeOf(f.Field, 0)
	array, err := b.next(f, lacking == nil)
	if err != nil || lacking != nil {
		return err
	}
	entries, err := array.rows(t, 0, array.len)
	if earlier := d[id]; err == nil && earlier != nil && m.header.scalar(2, 1, 0) != 0 {
		entries = gather.Concat(t, earlier, entries)
	}
	d[id] = entries
	return err
}
