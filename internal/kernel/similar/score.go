package similar

import (
	"math"
	"strings"

	"github.com/tenon/tenon/internal/column"
)

// Evidence is the natural logarithm of the odds that two records are one thing. It starts at priorEvidence less that of the number of
// records. A column adds the weight of its shared words, up to what would single out a record and a little more, as far as it agrees.
// As far as it does not, it takes away columnCost and its share of recordCost.
const (
	priorEvidence = 4
	spareEvidence = 3
	columnCost    = 2
	recordCost    = 10
)

// Within a cell, a word counts for the square of its weight, and an aside for a share of that, as does a word of under three letters.
// The nth word also counts for 1 + 1/2n times as much.
const asideShare = 0.25

// What a cell's agreement loses for the words that only the query has, that only the record has, and that stand in the place of others.
const (
	addedCost    = 0.5
	droppedCost  = 0.25
	replacedCost = 0.75
)

// scorer weighs the evidence that records are the same thing as its query.
type scorer struct {
	index *Index
	// sides are the query's terms, and those of the latest record.
	sides [2][]term
	links []link
}

func (s *scorer) setQuery(words []word) {
	s.sides[0] = s.sides[0][:0]
	for i := range words {
		s.sides[0] = append(s.sides[0], term{word: words[i], number: s.index.vocabulary.numbers.find(words[i].hash)})
		s.sides[0][i].weigh(s.index)
	}
}

func (s *scorer) load(side int, record uint32) {
	tokens := s.index.tokensOf(record)
	s.sides[side] = column.Resize(s.sides[side], len(tokens))
	for i, token := range tokens {
		t := &s.sides[side][i]
		*t = term{word: s.index.vocabulary.word(token.number()), number: token.number()}
		t.column, t.aside = token.column(), token.isAside()
		t.weigh(s.index)
	}
}

func (s *scorer) evidence(record uint32) float32 {
	s.load(1, record)
	s.align()
	evidence := priorEvidence - s.index.rarest
	var columns, against float32
	for a, b := s.sides[0], s.sides[1]; len(a)+len(b) > 0; {
		c := uint8(MostColumns)
		for _, terms := range [2][]term{a, b} {
			if len(terms) > 0 {
				c = min(c, terms[0].column)
			}
		}
		var x, y cell
		a, b = x.take(a, c), y.take(b, c)
		shared := (x.shared + y.shared) / 2
		if x.weight == 0 || y.weight == 0 { // so the other's words can be linked only to another column
			evidence += shared / 2
			continue
		}
		agreement := s.agreement(x, y)
		evidence, against, columns = evidence+agreement*min(shared, s.index.rarest+spareEvidence), against+1-agreement, columns+1
	}
	if columns == 0 {
		return evidence - columnCost
	}
	return evidence - against*(recordCost/columns+columnCost)
}

// cell sums up the terms of one column.
type cell struct {
	// weight is what they count for, of which agreed is linked, and unlinked is of words that have no link at all.
	weight, agreed, unlinked float32
	// shared is the plain weight that is linked.
	shared float32
	// otherNumber says that a number has no link.
	otherNumber bool
}

func (c *cell) take(terms []term, column uint8) (rest []term) {
	for at := 1; len(terms) > 0 && terms[0].column == column; terms, at = terms[1:], at+1 {
		t := &terms[0]
		weight := t.weight * t.weight * (1 + 0.5/float32(at))
		if t.aside {
			weight *= asideShare
		}
		if len(t.text) < 3 && t.kind == letters {
			weight *= float32(len(t.text)) / 3
		}
		if c.weight, c.agreed, c.shared = c.weight+weight, c.agreed+weight*t.credit, c.shared+t.weight*t.credit; t.credit > 0 {
			continue
		} else if t.lone && !t.aside { // which in the place of another word counts in full
			weight /= loneWeight * loneWeight
		}
		c.unlinked += weight
		c.otherNumber = c.otherNumber || t.kind == digits || len(t.text) == 1 && strings.ContainsRune("ivx", t.text[0])
	}
	return terms
}

// agreement is from 0 to 1. It is halved where each cell has a number that the other lacks.
func (s *scorer) agreement(x, y cell) float32 {
	lost := addedCost*(x.weight-x.agreed) + droppedCost*(y.weight-y.agreed) + replacedCost*min(x.unlinked, y.unlinked)
	if s.index.own != 0 { // where neither is the query, and a word that one adds more often tells two things apart
		lost = (addedCost+droppedCost)/2*(x.weight-x.agreed+y.weight-y.agreed) + replacedCost*(x.unlinked+y.unlinked)
	}
	agreed := (x.agreed + y.agreed) / 2
	agreement := agreed / (agreed + lost)
	if x.otherNumber && y.otherNumber {
		return agreement / 2
	}
	return agreement
}

// oddsOf cannot overflow.
func oddsOf(evidence float32) float64 { return math.Exp(float64(evidence)) }
