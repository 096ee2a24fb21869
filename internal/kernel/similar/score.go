package similar

import (
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// Evidence is the natural logarithm of the odds that two records are one thing. It starts at priorEvidence less what is needed to single
// out a record of the block. Shared words add their weights, as far as their columns agree, up to what is needed and a little more:
// a street, a town and a postcode say no more together. A column that disagrees takes away columnCost and its share of recordCost.
const (
	priorEvidence = 4
	spareEvidence = 3
	columnCost    = 2
	recordCost    = 10
	// strangerCost is for a third of the columns or more being quite different, as a household's names and birthdays are.
	strangerCost = 3
	// emptyCost is for a table's own rows, in so far as their columns cannot be compared.
	emptyCost = 6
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
	index  *Index
	needed float32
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

// evidence strictly asks for more, since most rows of a join have a match, and most rows of a table no duplicate.
func (s *scorer) evidence(record uint32, strictly bool) float32 {
	s.load(1, record)
	s.align()
	var columns, against, differing, evidence float32
	most := s.needed + spareEvidence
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
		evidence, against, columns = evidence+agreement*min(shared, most), against+1-agreement, columns+1
		if agreement < 0.3 && (s.index.columns < 4 || x.number == nil || y.number == nil || distance(x.number, y.number, 1) > 1) { // among many, a number may have a slip
			differing++
		}
	}
	if columns == 0 {
		columns, against = 1, columnCost/float32(recordCost+columnCost)
	}
	start := priorEvidence - s.needed
	if columns > 1 && 3*differing >= columns {
		start -= strangerCost
	}
	if !strictly {
		return start + min(evidence, most+columns-1) - against*(recordCost/columns+columnCost)
	}
	share, empty := against/columns, 1-columns/float32(bits.OnesCount32(s.index.filled))
	return start - 1 + min(evidence, (most+columns-1)*(1-share)) - share*(recordCost+columnCost) - empty*emptyCost
}

// cell sums up the terms of one column.
type cell struct {
	// weight is what they count for, of which agreed is linked, and unlinked is of words that have no link at all.
	weight, agreed, unlinked float32
	// shared is the plain weight that is linked.
	shared float32
	// otherNumber says that a number has no link, and otherMark that a number or a single letter has none.
	otherNumber, otherMark bool
	// number is the cell's only word, if that is one.
	number []rune
}

func (c *cell) take(terms []term, column uint8) (rest []term) {
	for at := 1; len(terms) > 0 && terms[0].column == column; terms, at = terms[1:], at+1 {
		t := &terms[0]
		if c.number = nil; at == 1 && t.kind == digits {
			c.number = t.text
		}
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
		c.otherNumber = c.otherNumber || t.kind == digits && !t.aside
		c.otherMark = c.otherMark || t.kind == digits || len(t.text) == 1 && t.kind == letters
	}
	return terms
}

// agreement is from 0 to 1. Little is left where each cell has a number or a letter that the other lacks.
func (s *scorer) agreement(x, y cell) float32 {
	lost := addedCost*(x.weight-x.agreed) + droppedCost*(y.weight-y.agreed) + replacedCost*min(x.unlinked, y.unlinked)
	if s.index.own != 0 { // where neither is the query, and a word that one adds more often tells two things apart
		lost = (addedCost+droppedCost)/2*(x.weight-x.agreed+y.weight-y.agreed) + replacedCost*(x.unlinked+y.unlinked)
	}
	agreed := (x.agreed + y.agreed) / 2
	agreement := agreed / (agreed + lost)
	if x.otherMark && y.otherMark {
		return agreement / 4
	} else if s.index.own != 0 && (x.otherNumber || y.otherNumber) {
		return agreement * 0.75
	}
	return agreement
}

// oddsOf cannot overflow.
func oddsOf(evidence float32) float64 { return math.Exp(float64(evidence)) }
