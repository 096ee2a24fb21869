package orc

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("its metadata is malformed")

// field is one field of a Protocol Buffers message. It has a value or bytes, as its wire type says.
type field struct {
	number protowire.Number
	value  uint64
	bytes  []byte
}

// parser reads messages and keeps the first failure, so that it need be checked only once.
type parser struct{ err error }

// fields yields the fields of a message, up to any failure.
func (p *parser) fields(data []byte) func(yield func(field) bool) {
	return func(yield func(field) bool) {
		for len(data) > 0 && p.err == nil {
			number, wire, n := protowire.ConsumeTag(data)
			f := field{number: number}
			switch data = data[max(n, 0):]; {
			case n < 0 || wire == protowire.StartGroupType:
				n = -1
			case wire == protowire.VarintType:
				f.value, n = protowire.ConsumeVarint(data)
			case wire == protowire.Fixed64Type:
				f.value, n = protowire.ConsumeFixed64(data)
			case wire == protowire.BytesType:
				f.bytes, n = protowire.ConsumeBytes(data)
			default:
				n = protowire.ConsumeFieldValue(number, wire, data)
			}
			if n < 0 {
				p.err = errMalformed
			} else if data = data[n:]; !yield(f) {
				return
			}
		}
	}
}

// numbers appends the values of a repeated field, packed or not.
func (p *parser) numbers(dst []uint64, f field) []uint64 {
	if f.bytes == nil {
		return append(dst, f.value)
	}
	for data := f.bytes; len(data) > 0; {
		value, n := protowire.ConsumeVarint(data)
		if n < 0 {
			p.err = errMalformed
			break
		}
		dst, data = append(dst, value), data[n:]
	}
	return dst
}

// values reads a message of plain numbers, by their field numbers.
func (p *parser) values(data []byte) (values [6]uint64) {
	for f := range p.fields(data) {
		if int(f.number) < len(values) {
			values[f.number] = f.value
		}
	}
	return values
}

// message is a Protocol Buffers message that is being written.
type message []byte

func (m message) uint(number protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), value)
}

func (m message) sint(number protowire.Number, value int64) message {
	return m.uint(number, protowire.EncodeZigZag(value))
}

func (m message) fixed(number protowire.Number, bits uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, number, protowire.Fixed64Type), bits)
}

func (m message) bytes(number protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), value)
}

// pair returns a message of a name and its value.
func pair(name, value string) message {
	return message{}.bytes(1, []byte(name)).bytes(2, []byte(value))
}
