package similar

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
)

// Searcher finds candidates for one goroutine. What it finds does not depend on earlier searches.
type Searcher struct {
	index    *Index
	splitter splitter
	scorer   scorer

	// variants has, for the words seen lately, where theirs are in found.
	variants map[uint64][2]int32
	found    []variant

	clues  []clue
	lists  []list
	votes  []vote
	voted  []uint32 // places in votes
	chosen []uint64

	same    uint32 // the record that has the same words, or none
	isExact bool   // it lacks no column that others have
	rivals  []rival
	rows    []uint32
	matches []Match
}

// clue is an indexed word that a match may have in the place of one of the query's.
type clue struct {
	number, records uint32
	word            int
	weight, rank    float32
}

type list struct {
	entries []uint64
	weight  float32
}

// vote is a slot of a hash table: one more than a record, or 0, and the weight of the lists that have it.
type vote struct {
	record uint32
	weight float32
}

// Searcher returns one for an index that is finished.
func (x *Index) Searcher() *Searcher {
	return &Searcher{index: x, scorer: scorer{index: x}, variants: map[uint64][2]int32{}}
}

// effort is how many entries of the lists a search reads at most, and how many records it then chooses.
type effort struct{ entries, records int }

var usualEffort = effort{512, 15}

// candidates returns the records that are likeliest to match the scorer's query, in the lower halves.
func (s *Searcher) candidates(block uint32, e effort) []uint64 {
	s.chosen = s.chosen[:0]
	all := s.index.lists.find(blockKey(block))
	if s.scorer.needed = evidenceToFind(len(all)); len(all) > e.records {
		s.findClues()
		s.findLists(block)
		s.count(e)
		s.choose(e.records)
	}
	if len(s.chosen) == 0 {
		s.chosen = append(s.chosen, all[:min(len(all), e.records)]...)
	}
	s.chosen = slices.DeleteFunc(s.chosen, func(entry uint64) bool { return s.index.records[uint32(entry)].block != block })
	return s.chosen
}

func (s *Searcher) findClues() {
	v, query := &s.index.vocabulary, s.scorer.sides[0]
	s.clues = s.clues[:0]
	add := func(word int, number uint32, like float32) {
		if number != none {
			s.clues = append(s.clues, clue{number, v.entries[number].records, word, like * v.entries[number].weight, 0})
		}
	}
	for i := range query {
		t := &query[i]
		if add(i, t.number, 1); t.kind != letters {
			continue
		}
		for _, other := range s.variantsOf(t) {
			add(i, other.number, other.like*realWordDiscount)
		}
		if i+1 < len(query) {
			add(i, v.numbers.find(hashOf(t.hash, query[i+1].text)), 1)
		}
		for cut := 2; t.number == none && cut <= len(t.text)-2; cut++ {
			if head := v.numbers.find(hashOf(1, t.text[:cut])); head != none {
				if tail := v.numbers.find(hashOf(1, t.text[cut:])); tail != none {
					add(i, head, 0.5)
					add(-1, tail, 0.5)
				}
			}
		}
	}
}

func (s *Searcher) variantsOf(t *term) []variant {
	const mostKept = 32 << 10
	at, ok := s.variants[t.hash]
	if !ok {
		if len(s.variants) == mostKept {
			clear(s.variants)
			s.found = s.found[:0]
		}
		at[0], s.found = int32(len(s.found)), s.index.vocabulary.appendVariants(s.found, &t.word, !t.lone)
		at[1] = int32(len(s.found))
		s.variants[t.hash] = at
	}
	return s.found[at[0]:at[1]]
}

// findLists sets the lists of the clues, and of pairs of common ones, the shortest first.
func (s *Searcher) findLists(block uint32) {
	const mostCommon = 10
	s.lists = s.lists[:0]
	add := func(key uint64, weight float32) {
		if entries := s.index.lists.find(key); len(entries) > 0 {
			s.lists = append(s.lists, list{entries, weight})
		}
	}
	for _, c := range s.clues {
		add(wordKey(block, c.number), c.weight)
	}
	common := slices.DeleteFunc(s.clues, func(c clue) bool { return c.records <= mostRecordsOfRare })
	isOwn := func(c clue) bool { return c.word >= 0 && s.scorer.sides[0][c.word].number == c.number }
	for i, c := range common {
		if isOwn(c) { // which come before variants
			common[i].rank = s.index.rarest
		}
	}
	slices.SortStableFunc(common, func(a, b clue) int { return cmp.Compare(b.rank+b.weight, a.rank+a.weight) })
	common = common[:min(len(common), mostCommon)]
	for i, a := range common {
		for _, b := range common[:i] {
			if a.word != b.word {
				add(pairKey(block, a.number, b.number), (a.weight+b.weight)/3)
			}
		}
	}
	slices.SortStableFunc(s.lists, func(a, b list) int {
		return cmp.Compare(float32(len(a.entries))/a.weight, float32(len(b.entries))/b.weight)
	})
}

// count reads the lists until the effort is spent. A list that it cannot finish would favour early records, so it reads one only if it has nothing else.
func (s *Searcher) count(e effort) {
	for _, at := range s.voted {
		s.votes[at] = vote{}
	}
	s.votes, s.voted = column.Resize(s.votes, 4<<bits.Len(uint(e.entries-1))), s.voted[:0]
	votes, left := s.votes, e.entries
	for _, l := range s.lists {
		if len(l.entries) > left && len(s.voted) >= e.records/4 {
			continue
		}
		entries := l.entries[:min(len(l.entries), left)]
		left -= len(entries)
		for _, entry := range entries {
			record := uint32(entry) + 1
			at := int(record*0x9e3779b1>>12) & (len(votes) - 1)
			for votes[at].record != record && votes[at].record != 0 {
				at = (at + 1) & (len(votes) - 1)
			}
			if votes[at].record == 0 {
				votes[at].record, s.voted = record, append(s.voted, uint32(at))
			}
			votes[at].weight += l.weight
		}
	}
}

// choose keeps the records that have most votes for their size. Of those that tie, it keeps the first.
func (s *Searcher) choose(most int) {
	var greatest float32
	for _, at := range s.voted {
		greatest = max(greatest, s.votes[at].weight)
	}
	for _, at := range s.voted {
		v := s.votes[at]
		if v.weight < greatest/3 {
			continue
		}
		merit := v.weight * v.weight * v.weight / float32(s.index.sizes[v.record-1])
		entry, place := uint64(^math.Float32bits(merit))<<32|uint64(v.record-1), len(s.chosen)
		if place < most {
			s.chosen = append(s.chosen, entry)
		} else if place--; entry > s.chosen[place] {
			continue
		}
		for ; place > 0 && s.chosen[place-1] > entry; place-- {
			s.chosen[place] = s.chosen[place-1]
		}
		s.chosen[place] = entry
	}
}
