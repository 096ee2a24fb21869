package ipc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
)

// The numbers of fields here are those of Arrow's Message.fbs and File.fbs.

const (
	magic    = "ARROW1"
	version5 = 4 // of the metadata
)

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
	version  int64
}

// readMessage takes the bytes that follow a message's length.
func readMessage(metadata []byte) (message, error) {
	root := rootOf(metadata)
	m := message{root.scalar(1, 1, 0), root.object(2), root.scalar(3, 8, 0), root.scalar(0, 2, 0)}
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
	if err != nil && !errors.Is(err, errDamaged) {
		return f, err
	} else if err != nil || string(end[4:]) != magic {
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
