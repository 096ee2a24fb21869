package radix

import (
	"encoding/binary"
	"math/bits"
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
