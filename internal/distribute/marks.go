package distribute

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/base64"
	"encoding/binary"
	"io"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
)

// marks is a set of ordinals. A nil one is empty.
type marks struct {
	mutex sync.Mutex
	words map[int64]uint64
}

func (m *marks) all() map[int64]uint64 {
	if m == nil {
		return nil
	}
	return m.words
}

func (m *marks) or(at int64, word uint64) {
	if m.words == nil {
		m.words = map[int64]uint64{}
	}
	if word != 0 {
		m.words[at] |= word
	}
}

func (m *marks) add(ordinal int64)      { m.or(ordinal/64, 1<<(ordinal%64)) }
func (m *marks) has(ordinal int64) bool { return m.all()[ordinal/64]>>(ordinal%64)&1 != 0 }

// sink returns one that adds the ordinals in its last column.
func (m *marks) sink() exec.Sink {
	return &exec.Transform{Next: new(exec.Count), Start: func(exec.Push) exec.Push {
		return func(batch *column.Batch) error {
			m.mutex.Lock()
			defer m.mutex.Unlock()
			var at int64
			var word uint64
			for row := range batch.Len {
				v, i := batch.Columns[len(batch.Columns)-1].Entry(row)
				if v.Int(i)/64 != at {
					m.or(at, word)
					at, word = v.Int(i)/64, 0
				}
				word |= 1 << (v.Int(i) % 64)
			}
			m.or(at, word)
			return nil
		}
	}}
}

func (m *marks) include(other *marks) {
	for at, word := range other.all() {
		m.or(at, word)
	}
}

func (m *marks) remove(other *marks) {
	for at, word := range other.all() {
		if m.words[at]&^word == 0 {
			delete(m.words, at)
		} else {
			m.words[at] &^= word
		}
	}
}

// within returns the marks that other has too.
func (m *marks) within(other *marks) *marks {
	both := new(marks)
	for at, word := range m.all() {
		both.or(at, word&other.all()[at])
	}
	return both
}

func (m *marks) count() (n int64) {
	for _, word := range m.all() {
		n += int64(bits.OnesCount64(word))
	}
	return n
}

// MarshalText implements encoding.TextMarshaler: each word after its distance from the one before, compressed.
func (m *marks) MarshalText() ([]byte, error) {
	var plain []byte
	var last int64
	for _, at := range slices.Sorted(maps.Keys(m.words)) {
		plain, last = binary.LittleEndian.AppendUint64(binary.AppendUvarint(plain, uint64(at-last)), m.words[at]), at
	}
	var packed bytes.Buffer
	packer, err := flate.NewWriter(&packed, flate.BestSpeed)
	if err == nil {
		_, err = packer.Write(plain)
		err = cmp.Or(err, packer.Close())
	}
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *marks) UnmarshalText(text []byte) error {
	plain, err := io.ReadAll(flate.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(text))))
	for at := int64(0); len(plain) > 0 && err == nil; {
		distance, size := binary.Uvarint(plain)
		if size <= 0 || len(plain) < size+8 {
			return io.ErrUnexpectedEOF
		}
		at += int64(distance)
		m.or(at, binary.LittleEndian.Uint64(plain[size:]))
		plain = plain[size+8:]
	}
	return err
}
