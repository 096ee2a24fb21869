// Package hash hashes keys: for tables that live within one run, and as Spark does, for parts that outlive it.
package hash

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/tenon/tenon/internal/column"
)

// Hasher hashes with a random seed, so that no input collides on every run. The zero value hashes everything to zero,
// which tests use to force collisions.
type Hasher struct {
	head, tail, final uint64
	long              maphash.Seed
}

// New returns a hasher with a fresh seed.
func New() Hasher { return Hasher{rand.Uint64(), rand.Uint64(), rand.Uint64() | 1, maphash.MakeSeed()} }

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// Words hashes 16 bytes. A second multiplication is needed for runs of close keys to spread under every seed.
func (h *Hasher) Words(head, tail uint64) uint64 {
	return fold(fold(head^h.head, tail^h.tail), h.final)
}

// Bytes hashes a string that is too long for Words. The hasher must be from New.
func (h *Hasher) Bytes(text []byte) uint64 {
	n := len(text)
	if n > 32 || n < 8 {
		return maphash.Bytes(h.long, text)
	}
	step := (n - 6) / 3 // so that four words cover it
	first := fold(word(text)^h.head, word(text[step:])^h.tail)
	return h.Words(first, fold(word(text[n-8-step:])^h.tail, word(text[n-8:])^h.final)+uint64(n))
}

func word(text []byte) uint64 { return binary.LittleEndian.Uint64(text) }

// Views sets hashes[i] to the hash of the string at views[i].
func (h *Hasher) Views(hashes []uint64, views []column.View, buffers [][]byte) {
	hashes = hashes[:len(views)]
	if h.final == 0 {
		clear(hashes)
		return
	}
	for i := range views {
		if view := &views[i]; view.IsInline() {
			hashes[i] = h.Words(view.Head, view.Tail)
		} else {
			hashes[i] = h.Bytes(view.Bytes(buffers))
		}
	}
}
