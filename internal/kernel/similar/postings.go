package similar

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/memory"
)

// postings lists the numbers that were filed under each hash. Two hashes in a few billion share a list.
type postings struct {
	// entries have the top half of a hash, and then a number. They are in order, and starts has where each value of their top bits begins.
	entries []uint64
	starts  []uint32
	shift   uint
}

// build calls each twice, which must file the same entries both times, and about as many as expected.
func (p *postings) build(pool *memory.Pool, expected int, each func(file func(hash uint64, number uint32))) error {
	p.shift = uint(64 - max(bits.Len(uint(expected/4)), 1))
	if err := memory.Extend(pool, &p.starts, 1<<(64-p.shift)+2); err != nil {
		return err
	}
	each(func(hash uint64, _ uint32) { p.starts[hash>>p.shift+2]++ })
	for i := 2; i < len(p.starts); i++ {
		p.starts[i] += p.starts[i-1]
	}
	if err := memory.Extend(pool, &p.entries, int(p.starts[len(p.starts)-1])); err != nil {
		return err
	}
	each(func(hash uint64, number uint32) {
		at := &p.starts[hash>>p.shift+1]
		p.entries[*at] = hash>>32<<32 | uint64(number)
		*at++
	})
	for i := range len(p.starts) - 2 {
		slices.Sort(p.entries[p.starts[i]:p.starts[i+1]])
	}
	return nil
}

// find returns entries whose lower halves are the numbers, in order.
func (p *postings) find(hash uint64) []uint64 {
	bucket := p.entries[p.starts[hash>>p.shift]:p.starts[hash>>p.shift+1]]
	if len(bucket) > 0 && bucket[0]>>32 == hash>>32 && bucket[len(bucket)-1]>>32 == hash>>32 {
		return bucket
	}
	from, _ := slices.BinarySearch(bucket, hash>>32<<32)
	if bucket = bucket[from:]; len(bucket) == 0 || bucket[0]>>32 != hash>>32 {
		return nil
	}
	to, _ := slices.BinarySearch(bucket, hash|math.MaxUint32)
	return bucket[:to]
}

func (p *postings) release(pool *memory.Pool) {
	memory.Free(pool, p.entries)
	memory.Free(pool, p.starts)
	*p = postings{}
}

// table numbers distinct hashes from 0.
type table struct {
	slots []slot
	len   int
}

// slot is empty where next, which is one more than the number, is 0.
type slot struct {
	hash [2]uint32
	next uint32
}

func (t *table) slot(hash uint64) *slot {
	halves := [2]uint32{uint32(hash), uint32(hash >> 32)}
	for at := halves[1]; ; at++ {
		if s := &t.slots[int(at)&(len(t.slots)-1)]; s.next == 0 || s.hash == halves {
			return s
		}
	}
}

// find returns none for a hash that has no number.
func (t *table) find(hash uint64) uint32 {
	if t.len == 0 {
		return none
	}
	return t.slot(hash).next - 1
}

func (t *table) add(pool *memory.Pool, hash uint64) (number uint32, isNew bool, err error) {
	if old := t.slots; 3*t.len >= 2*len(old) {
		var slots []slot
		if err := memory.Extend(pool, &slots, max(2*len(old), 64)); err != nil {
			return 0, false, err
		}
		t.slots = slots
		for _, s := range old {
			if s.next != 0 {
				*t.slot(uint64(s.hash[1])<<32 | uint64(s.hash[0])) = s
			}
		}
		memory.Free(pool, old)
	}
	s := t.slot(hash)
	if isNew = s.next == 0; isNew {
		t.len++
		*s = slot{[2]uint32{uint32(hash), uint32(hash >> 32)}, uint32(t.len)}
	}
	return s.next - 1, isNew, nil
}

const none = math.MaxUint32

// push appends to a slice of the pool's.
func push[T any](pool *memory.Pool, to *[]T, items ...T) error {
	err := memory.Grow(pool, to, len(items))
	if err == nil {
		*to = append(*to, items...)
	}
	return err
}
