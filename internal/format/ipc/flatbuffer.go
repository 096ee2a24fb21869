package ipc

import (
	"encoding/binary"
	"errors"

	"github.com/tenon/tenon/internal/column"
)

// Arrow's metadata is FlatBuffers. arrow-go's reader believes the lengths in it, so that one damaged byte can make it
// allocate 32 GB and end the process. This one checks every access.

var errMetadata = errors.New("its metadata is damaged")

// flatbuffer is a message, and the first fault found in it. A read that fails gives zeros.
type flatbuffer struct {
	bytes []byte
	// visits bounds the tables that are read, since a small message can point at one table many times.
	visits int
	err    error
}

func (f *flatbuffer) slice(at, size int) []byte {
	if at < 0 || size < 0 || size > len(f.bytes)-at {
		f.err = errMetadata
		return nil
	}
	return f.bytes[at : at+size]
}

// int reads a signed integer of up to eight bytes.
func (f *flatbuffer) int(at, size int) int64 {
	var word [8]byte
	copy(word[8-size:], f.slice(at, size))
	return int64(binary.LittleEndian.Uint64(word[:])) >> (64 - 8*size)
}

func (f *flatbuffer) follow(at int) int { return at + int(f.int(at, 4)) }

// object is a table of a flatbuffer. The zero value is one that is absent, and has no fields.
type object struct {
	*flatbuffer
	at int
}

func rootOf(bytes []byte) object {
	f := &flatbuffer{bytes: bytes}
	return f.objectAt(0)
}

func (f *flatbuffer) objectAt(pointer int) object {
	if f.visits++; f.visits > len(f.bytes) {
		f.err = errMetadata
	}
	return object{f, f.follow(pointer)}
}

// field returns where a field lies, or 0 if it is absent.
func (o object) field(number int) int {
	if o.flatbuffer == nil || o.err != nil {
		return 0
	}
	fields, entry := o.at-int(o.int(o.at, 4)), 4+2*number
	if entry >= int(uint16(o.int(fields, 2))) || o.int(fields+entry, 2) == 0 {
		return 0
	}
	return o.at + int(uint16(o.int(fields+entry, 2)))
}

func (o object) scalar(number, size int, usual int64) int64 {
	if at := o.field(number); at != 0 {
		return o.int(at, size)
	}
	return usual
}

func (o object) object(number int) object {
	if at := o.field(number); at != 0 {
		return o.objectAt(at)
	}
	return object{}
}

// vector returns where a vector's elements of the given size start, and their bytes.
func (o object) vector(number, size int) (start int, bytes []byte) {
	at := o.field(number)
	if at == 0 {
		return 0, nil
	}
	at = o.follow(at)
	return at + 4, o.slice(at+4, int(o.int(at, 4))*size)
}

func (o object) text(number int) string {
	_, bytes := o.vector(number, 1)
	if len(bytes) > 0 {
		o.visits += len(bytes) / 2
	}
	return string(bytes)
}

// words returns a vector whose elements are some 64-bit words each.
func (o object) words(number, each int) []int64 {
	_, bytes := o.vector(number, 8*each)
	words := make([]int64, len(bytes)/8)
	for i := range words {
		words[i] = int64(binary.LittleEndian.Uint64(bytes[8*i:]))
	}
	return words
}

func (o object) objects(number int) (objects []object) {
	start, bytes := o.vector(number, 4)
	for i := 0; i < len(bytes) && o.err == nil; i += 4 {
		objects = append(objects, o.objectAt(start+i))
	}
	return objects
}

// appendEach appends numbers, each as a Word.
func appendEach[Word uint16 | uint32 | uint64, Number int | int64](dst []byte, numbers ...Number) []byte {
	for _, number := range numbers {
		dst = append(dst, column.AsBytes([]Word{Word(number)})...)
	}
	return dst
}
