package similar

import (
	"cmp"
	"slices"
)

// This file links the words of two records.

const (
	// loneWeight is the share of a rare word's weight that one has if no other record has it, since it then points to no other.
	loneWeight = 2.0 / 3
	// realWordDiscount is for a word that other records have too, which is less likely to be a slip.
	realWordDiscount    = 0.7
	otherColumnDiscount = 0.9
)

// term is a word while two records are compared.
type term struct {
	word
	number uint32 // or none
	// lone says that no other record has it.
	lone bool
	// own is its weight. Once it is linked to words of the other side, it counts for weight, of which credit is the share that agrees.
	own, weight, credit float32
}

// link is two terms that are alike.
type link struct {
	like float32
	at   [2]int
}

// weigh sets what follows from the term's number.
func (t *term) weigh(x *Index) {
	if t.lone = t.number == none || x.vocabulary.entries[t.number].records == x.own; t.lone {
		t.own = x.rarest * loneWeight
	} else {
		t.own = x.vocabulary.entries[t.number].weight
	}
}

// align links each word to at most one of the other side's: the same word first, then a run of words that it joins, and then the likest.
func (s *scorer) align() {
	a, b := s.sides[0], s.sides[1]
	for _, terms := range s.sides {
		for i := range terms {
			terms[i].weight, terms[i].credit = terms[i].own, 0
		}
	}
	lastNumber := -1 // which keep their order, so that 4 Oak Street, flat 12 is not 12 Oak Street, flat 4
	for i := range a {
		for j := range b {
			if a[i].number == b[j].number && a[i].column == b[j].column && b[j].credit == 0 && (a[i].kind != digits || j > lastNumber) {
				if a[i].credit, b[j].credit = 1, 1; a[i].kind == digits {
					lastNumber = j
				}
				break
			}
		}
	}
	linkRuns(a, b)
	linkRuns(b, a)
	s.links = s.links[:0]
	for i := range a {
		for j := 0; a[i].credit == 0 && j < len(b); j++ {
			if b[j].credit == 0 {
				if like := a[i].likeness(&b[j]); like > 0 {
					s.links = append(s.links, link{like, [2]int{i, j}})
				}
			}
		}
	}
	slices.SortStableFunc(s.links, func(x, y link) int { return cmp.Compare(y.like, x.like) })
	for _, l := range s.links {
		if x, y := &a[l.at[0]], &b[l.at[1]]; x.credit == 0 && y.credit == 0 {
			weight := s.index.rarest
			for _, t := range [2]*term{x, y} {
				if !t.lone {
					weight = min(weight, t.own)
				}
			}
			x.weight, x.credit, y.weight, y.credit = weight, l.like, weight, l.like
		}
	}
}

func (t *term) likeness(other *term) float32 {
	like := float32(1)
	if t.number != other.number {
		if like = likeness(&t.word, &other.word); !t.lone && !other.lone {
			like *= realWordDiscount
		}
	}
	if t.column != other.column {
		like *= otherColumnDiscount
	} else if t.kind == digits {
		return 0
	}
	return like
}

// linkRuns links a word to several in a row that spell it, or whose initials do.
func linkRuns(words, parts []term) {
	for i := range words {
		w := &words[i]
		for j := 0; w.credit == 0 && w.kind != unspaced && j < len(parts)-1; j++ {
			if parts[j].text[0] != w.text[0] {
				continue
			}
			end, like := runOf(w, parts[j:])
			for k := range end {
				parts[j+k].credit, w.credit = like, like
			}
		}
	}
}

// runOf returns how many of the first parts stand for a word, and how well.
func runOf(w *term, parts []term) (n int, like float32) {
	free := 0
	for free < min(len(parts), len(w.text)) && parts[free].credit == 0 && parts[free].column == w.column {
		free++
	}
	hash := uint64(1)
	for n := range free {
		if hash = hashOf(hash, parts[n].text); hash == w.hash && n > 0 && (w.kind == letters || len(w.text) > 4) { // 1-2 is not 12
			return n + 1, 1
		}
	}
	if free > 1 && w.kind == letters && len(w.text) > 5 {
		var space [2 * mostLetters]rune
		if joined := append(append(space[:0], parts[0].text...), parts[1].text...); len(parts[1].text) > 1 && distance(w.text, joined, 1) == 1 {
			return 2, 1 - editCost/float32(len(w.text))
		}
	}
	if free < max(len(w.text), 2) || w.kind != letters {
		return 0, 0
	}
	for n, r := range w.text {
		if parts[n].text[0] != r {
			return 0, 0
		}
	}
	return len(w.text), shortFormLikeness
}
