package radix

import (
	"encoding/binary"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// Most bits of most keys are the same in all that are sorted together: the high bytes of small numbers, the marks between
// columns. Squeezing those out of the first word spares the sort a cache miss for each further word that it would read.

// Prefix is the start of a key. Where a key is shorter, anything may follow it, provided that no key begins another.
type Prefix [32]byte

// Varying finds the bits that are not the same in every key. Its zero value has seen none.
type Varying struct{ ones, zeros [4]uint64 }

// Add takes in a key.
func (v *Varying) Add(key *Prefix) {
	for i := range v.ones {
		word := binary.LittleEndian.Uint64(key[8*i:])
		v.ones[i] |= word
		v.zeros[i] |= ^word
	}
}

// Squeezer makes a word of the first bits that vary.
type Squeezer []field

// field is consecutive bits within the eight bytes at an offset.
type field struct {
	offset, shift, width uint8
	mask                 uint64
}

// Squeezer returns the squeezer of the keys seen, and the offset from which those with the same word may still differ.
func (v *Varying) Squeezer() (s Squeezer, rest int) {
	var varying Prefix
	for i := range v.ones {
		binary.LittleEndian.PutUint64(varying[8*i:], v.ones[i]&v.zeros[i])
	}
	for room := 64; rest < len(varying); {
		if varying[rest] == 0 {
			rest++
			continue
		}
		offset, end := min(rest, len(varying)-8), rest
		for end < offset+8 && varying[end] != 0 {
			end++
		}
		from := 8*rest + bits.LeadingZeros8(varying[rest])
		width := min(8*end-from, room)
		s = append(s, field{uint8(offset), uint8(8*(offset+8) - from - width), uint8(width), 1<<width - 1})
		if rest, room = (from+width)/8, room-width; room == 0 {
			break
		}
	}
	return s, rest
}

// Word returns a key's word. Of two keys whose words differ, that with the lesser word is the lesser.
func (s Squeezer) Word(key *Prefix) (word uint64) {
	for _, f := range s {
		word = word<<(f.width&63) | binary.BigEndian.Uint64(key[f.offset:])>>(f.shift&63)&f.mask
	}
	return word
}

// Sorter sorts keys that lie in memory. Its zero value is ready to use.
type Sorter struct {
	keys           []byte
	entries, spare []Entry
	varying        Varying
	order          []uint32
}

// Add takes the next keys, which lie one after another and end at the given offsets.
// No two of all the keys may be equal, nor may one begin another.
func (s *Sorter) Add(keys []byte, ends []int) {
	first, start := len(s.keys), 0
	s.keys = append(append(s.keys, keys...), make([]byte, len(Prefix{}))...)
	for _, end := range ends {
		s.entries, start = append(s.entries, Entry{Ref: uint64(first+start)<<32 | uint64(len(s.entries))}), end
	}
	s.keys = s.keys[:first+len(keys)]
}

// Sort returns the numbers of the keys in order, valid until the next call, and forgets the keys.
func (s *Sorter) Sort() []uint32 {
	keys := s.keys[:cap(s.keys)]
	for _, e := range s.entries {
		s.varying.Add((*Prefix)(keys[e.Ref>>32:]))
	}
	squeezer, rest := s.varying.Squeezer()
	for i, e := range s.entries {
		s.entries[i].Word = squeezer.Word((*Prefix)(keys[e.Ref>>32:]))
	}
	s.spare, s.order = column.Resize(s.spare, len(s.entries)), column.Resize(s.order, len(s.entries))
	Sort(s.entries, s.spare, func(tied []Entry, depth int) bool {
		for i, e := range tied {
			tied[i].Word = binary.BigEndian.Uint64(keys[int(e.Ref>>32)+rest+8*(depth-1):])
		}
		return true
	})
	for i, e := range s.entries {
		s.order[i] = uint32(e.Ref)
	}
	s.keys, s.entries, s.varying = s.keys[:0], s.entries[:0], Varying{}
	return s.order
}
