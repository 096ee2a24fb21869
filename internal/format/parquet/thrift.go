package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var (
	errShort     = errors.New("a header ends too soon")
	errMalformed = errors.New("a header is malformed")
)

// decodeStruct reads one struct of Thrift's compact protocol from the start of data, and returns its size.
// The decoder believes any length that it reads, so the struct is first walked to see that it really is there.
func decodeStruct(data []byte, into any) (int, error) {
	w := walker{rest: data}
	if w.skip(typeStruct, 0); w.err != nil {
		return 0, w.err
	}
	size := len(data) - len(w.rest)
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data[:size], into); err != nil {
		return 0, errMalformed
	}
	return size, nil
}

func encodeStruct(value any) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), value)
}

// The types of the compact protocol.
const (
	typeTrue = iota + 1
	typeFalse
	typeByte
	typeI16
	typeI32
	typeI64
	typeDouble
	typeBinary
	typeList
	typeSet
	typeMap
	typeStruct
	typeUUID
)

// walker steps over values. After an error, it reads zeros.
type walker struct {
	rest []byte
	err  error
}

func (w *walker) fail(err error) {
	if w.rest = nil; w.err == nil {
		w.err = err
	}
}

func (w *walker) take(n uint64) (first byte) {
	if n > uint64(len(w.rest)) {
		w.fail(errShort)
	} else if n > 0 {
		first, w.rest = w.rest[0], w.rest[n:]
	}
	return first
}

func (w *walker) varint() uint64 {
	value, n := binary.Uvarint(w.rest)
	if n == 0 {
		w.fail(errShort)
	} else if n < 0 {
		w.fail(errMalformed)
	} else {
		w.rest = w.rest[n:]
	}
	return value
}

func (w *walker) skip(kind byte, depth int) {
	const maxDepth = 32
	if depth > maxDepth {
		kind = 0
	}
	switch kind {
	case typeTrue, typeFalse, typeByte:
		w.take(1)
	case typeI16, typeI32, typeI64:
		w.varint()
	case typeDouble:
		w.take(8)
	case typeUUID:
		w.take(16)
	case typeBinary:
		w.take(w.varint())
	case typeList, typeSet:
		header := w.take(1)
		n := uint64(header >> 4)
		if n == 15 {
			n = w.varint()
		}
		for ; n > 0 && w.err == nil; n-- {
			w.skip(header&15, depth+1)
		}
	case typeMap:
		if n := w.varint(); n > 0 {
			for kinds := w.take(1); n > 0 && w.err == nil; n-- {
				w.skip(kinds>>4, depth+1)
				w.skip(kinds&15, depth+1)
			}
		}
	case typeStruct:
		for header := w.take(1); header != 0; header = w.take(1) {
			if header>>4 == 0 {
				w.varint()
			}
			if field := header & 15; field != typeTrue && field != typeFalse { // a field's header holds its bool
				w.skip(field, depth+1)
			}
		}
	default:
		w.fail(errMalformed)
	}
}
