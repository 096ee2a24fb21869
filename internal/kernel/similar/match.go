package similar

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// Bar is the score from which a match is likelier than not, and Sure that from which it is seldom wrong.
const (
	Bar  = spec.UsualMinScore
	Sure = 0.9
	// mostScore is the greatest of records that differ at all.
	mostScore = 0.9995
)

// Match is an indexed row, and how sure it is that this is the one sought, cut to three places.
type Match struct {
	Row   uint32
	Score float64
}

// rival is a candidate's rows, and its odds against there being no match.
type rival struct {
	rows []uint32
	odds float64
}

// Find returns the rows of a block that may match some cells, until its next call. Ask for as many as are wanted in the end.
// If the caller will drop some, it returns many more.
func (s *Searcher) Find(block uint32, cells [][]byte, wanted int, willDrop bool) []uint32 {
	s.splitter.split(cells)
	if s.rows, s.same = s.rows[:0], none; len(s.splitter.words) == 0 {
		return nil
	}
	e, mostCopies := usualEffort, 64+wanted
	if willDrop {
		e, mostCopies = effort{8 * e.entries, 32 * e.records}, math.MaxInt
	}
	e.entries, e.records = max(e.entries, 8*wanted), max(e.records, 2*wanted)
	if s.same = s.index.signatures.find(signatureOf(block, s.splitter.words)); s.same != none {
		s.findCopies(s.same, mostCopies)
		if s.isExact = s.splitter.filled == s.index.filled; s.isExact && wanted == 1 && !willDrop {
			return s.rows
		}
	}
	s.scorer.setQuery(s.splitter.words)
	for _, entry := range s.candidates(block, e) {
		if uint32(entry) != s.same {
			s.findCopies(uint32(entry), mostCopies)
		}
	}
	return s.rows
}

// findCopies adds a record's first rows, and the first that is spelt as the query is.
func (s *Searcher) findCopies(record uint32, most int) {
	const mostPassed = 16 << 10
	found := record != s.same
	for row, n := s.index.records[record].firstRow, 0; row != none && (n < most || !found && n < mostPassed); row, n = s.index.rows[row].nextCopy, n+1 {
		spelt := s.index.rows[row].spelling == s.splitter.spelling
		if found = found || spelt; n < most || spelt {
			s.rows = append(s.rows, row)
		}
	}
}

// Rank takes some of the rows that the latest search found, in their order. It returns the best first, until its next call.
func (s *Searcher) Rank(rows []uint32) []Match {
	// The same words in every column are as sure as a match can be, whatever else is like them.
	const exactOdds = 1e300
	s.rivals, s.matches = s.rivals[:0], s.matches[:0]
	total := 1.0
	for len(rows) > 0 {
		record, n := s.index.rows[rows[0]].record, 1
		for n < len(rows) && s.index.rows[rows[n]].record == record {
			n++
		}
		odds := exactOdds
		if record != s.same {
			odds = oddsOf(s.scorer.evidence(record, false))
		} else if !s.isExact {
			odds = oddsOf(s.scorer.evidence(record, false) + spareEvidence)
		}
		s.rivals, total, rows = append(s.rivals, rival{rows[:n], odds}), total+odds, rows[n:]
	}
	slices.SortFunc(s.rivals, func(a, b rival) int { return cmp.Or(cmp.Compare(b.odds, a.odds), cmp.Compare(a.rows[0], b.rows[0])) })
	for _, r := range s.rivals {
		s.addCopies(r.rows, min(r.odds/total, mostScore+r.odds/exactOdds))
	}
	slices.SortStableFunc(s.matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	return s.matches
}

// addCopies shares among a record's rows what its score has above the bar, since any of them is as right. Those that are spelt as the query is come first.
func (s *Searcher) addCopies(rows []uint32, score float64) {
	spelt := 0
	for _, row := range rows {
		if s.index.rows[row].spelling == s.splitter.spelling {
			spelt++
		}
	}
	for _, row := range rows {
		own := min(score, Bar+(score-Bar)/float64(cmp.Or(spelt, len(rows))))
		if spelt > 0 && s.index.rows[row].spelling != s.splitter.spelling {
			own = score * (1 - Sure)
		}
		s.matches = append(s.matches, Match{row, math.Floor(own*1000) / 1000})
	}
}
