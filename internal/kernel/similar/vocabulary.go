package similar

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/memory"
)

// vocabulary is the distinct words of the indexed records.
type vocabulary struct {
	numbers table
	entries []entry
	runes   []rune
	// slips files each word under itself and under each spelling that lacks one letter, and ends under its first and its last letters.
	slips, ends postings
}

// entry is a word, and how many records have it.
type entry struct {
	hash, letters uint64
	start         uint32
	records       uint32
	weight        float32
	length        uint8
	kind          kind
}

func (v *vocabulary) word(number uint32) word {
	e := &v.entries[number]
	return word{text: v.runes[e.start:][:e.length], hash: e.hash, letters: e.letters, kind: e.kind}
}

func (v *vocabulary) add(pool *memory.Pool, w *word) (uint32, error) {
	number, isNew, err := v.numbers.add(pool, w.hash)
	if isNew {
		e := entry{hash: w.hash, letters: w.letters, start: uint32(len(v.runes)), length: uint8(len(w.text)), kind: w.kind}
		err = cmp.Or(push(pool, &v.entries, e), push(pool, &v.runes, w.text...))
	}
	return number, err
}

func slipsOf(w *word, each func(hash uint64)) {
	if w.kind != letters || len(w.text) < 3 {
		return
	}
	each(w.hash)
	before := uint64(1)
	for i, r := range w.text {
		if i == 0 || r != w.text[i-1] {
			each(hashOf(before, w.text[i+1:]))
		}
		before = mix(before, uint64(r))
	}
}

func endsOf(w *word, each func(hash uint64)) {
	if n := len(w.text); w.kind == letters {
		for _, length := range [...]int{3, 5} {
			if n >= length {
				each(hashOf(2, w.text[:length]))
			}
			if n > length+1 {
				each(hashOf(3, w.text[n-length-1:]))
			}
		}
	}
}

func (v *vocabulary) finish(pool *memory.Pool) error {
	filing := func(keys func(*word, func(uint64))) func(func(uint64, uint32)) {
		return func(file func(uint64, uint32)) {
			for number := range uint32(len(v.entries)) {
				w := v.word(number)
				keys(&w, func(hash uint64) { file(hash, number) })
			}
		}
	}
	return cmp.Or(v.slips.build(pool, len(v.runes), filing(slipsOf)), v.ends.build(pool, 4*len(v.entries), filing(endsOf)))
}

// variant is an indexed word that may stand for another.
type variant struct {
	number uint32
	like   float32
}

// appendVariants appends the few words that are most like w, the best first.
func (v *vocabulary) appendVariants(dst []variant, w *word, isKnown bool) []variant {
	const most, mostTried = 6, 48
	start := len(dst)
	try := func(list []uint64) {
		for _, entry := range list[:min(len(list), mostTried)] {
			number := uint32(entry)
			if other := v.word(number); other.hash != w.hash && !slices.ContainsFunc(dst[start:], func(found variant) bool { return found.number == number }) {
				if like := likeness(w, &other); like > 0 {
					dst = append(dst, variant{number, like})
				}
			}
		}
	}
	slipsOf(w, func(hash uint64) { try(v.slips.find(hash)) })
	endsOf(w, func(hash uint64) {
		if list := v.ends.find(hash); len(list) <= mostTried/4 || !isKnown && len(dst) == start {
			try(list)
		}
	})
	slices.SortFunc(dst[start:], func(a, b variant) int {
		return cmp.Or(cmp.Compare(b.like, a.like), cmp.Compare(v.entries[b.number].records, v.entries[a.number].records), cmp.Compare(a.number, b.number))
	})
	return dst[:min(len(dst), start+most)]
}

func (v *vocabulary) release(pool *memory.Pool) {
	memory.Free(pool, v.numbers.slots)
	memory.Free(pool, v.entries)
	memory.Free(pool, v.runes)
	v.slips.release(pool)
	v.ends.release(pool)
}
