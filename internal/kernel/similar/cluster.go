package similar

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

const mostNeighbours = 6

// leeway is the evidence that two records are given for being like the same third. Each has slips of its own, so they are less like each other.
const leeway = 3

// Clusters groups an index's own rows. Call Link for all its records, then Number, and in any case Release.
type Clusters struct {
	index *Index
	bar   float64
	edges []edge // mostNeighbours for each record, of which those that have no score are unused
	// parents leads to a cluster's first record, and next goes round all of its records.
	parents, next []uint32
	weakest       []edge // the last few that joined two
}

// edge is two records, and how sure it is that they are one thing.
type edge struct {
	score    float32
	from, to uint32
}

// NewClusters takes an index that is finished for its own rows, and the least score at which records join.
func NewClusters(x *Index, bar float64) (*Clusters, error) {
	c := &Clusters{index: x, bar: bar}
	return c, cmp.Or(memory.Extend(x.pool, &c.edges, mostNeighbours*x.Len()), memory.Extend(x.pool, &c.parents, x.Len()), memory.Extend(x.pool, &c.next, x.Len()))
}

// Release frees them.
func (c *Clusters) Release() {
	memory.Free(c.index.pool, c.edges)
	memory.Free(c.index.pool, c.parents)
	memory.Free(c.index.pool, c.next)
}

func (s *scorer) pairOdds(record uint32) float64 { return oddsOf(s.evidence(record, true)) }

// setRecord makes one the query.
func (s *scorer) setRecord(record uint32) {
	s.load(0, record)
	s.needed = evidenceToFind(len(s.index.lists.find(blockKey(s.index.records[record].block))))
}

// Link finds a record's likeliest duplicates. Several goroutines may call it, each with a searcher of its own.
func (c *Clusters) Link(s *Searcher, record uint32) {
	type neighbour struct {
		record uint32
		odds   float64
	}
	var space [16]neighbour
	near := space[:0]
	s.scorer.load(0, record)
	for _, entry := range s.candidates(c.index.records[record].block, usualEffort) {
		if other := uint32(entry); other != record {
			if odds := s.scorer.pairOdds(other); odds/(1+odds) >= c.bar/4 {
				near = append(near, neighbour{other, odds})
			}
		}
	}
	slices.SortFunc(near, func(a, b neighbour) int { return cmp.Or(cmp.Compare(b.odds, a.odds), cmp.Compare(a.record, b.record)) })
	near = near[:min(len(near), mostNeighbours)]
	for i, n := range near {
		// A neighbour that is unlike this one is a rival to it, since the record cannot be both.
		total := 1 + n.odds
		s.scorer.load(0, n.record)
		for _, other := range near {
			if other.record != n.record && other.odds > n.odds/100 && s.scorer.evidence(other.record, false) < -leeway {
				total += other.odds
			}
		}
		c.edges[int(record)*mostNeighbours+i] = edge{float32(min(n.odds/total, mostScore)), record, n.record}
	}
}

func (c *Clusters) rootOf(record uint32) uint32 {
	for c.parents[record] != record {
		c.parents[record] = c.parents[c.parents[record]]
		record = c.parents[record]
	}
	return record
}

// Number joins clusters along the surest edges first, where their records are alike on average, and not only the two at the edge's ends.
// It then gives each row's cluster, from 1 in order of first appearance. A row that has no word is alone.
func (c *Clusters) Number(ctx context.Context, each func(cluster int64) error) error {
	for record := range uint32(len(c.parents)) {
		c.parents[record], c.next[record] = record, record
	}
	c.agree()
	edges := slices.DeleteFunc(c.edges, func(e edge) bool { return e.score == 0 || float64(e.score) < c.bar })
	slices.SortFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	s := scorer{index: c.index}
	for i, e := range edges {
		if i%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if a, b := c.rootOf(e.from), c.rootOf(e.to); a != b && (c.next[a] == a && c.next[b] == b || c.averageScore(&s, a, b) >= c.bar) {
			c.parents[max(a, b)], c.next[a], c.next[b] = min(a, b), c.next[b], c.next[a]
			c.weakest = append(c.weakest[max(len(c.weakest)-2, 0):], e)
		}
	}
	const apart = none
	numbers, count := c.next, uint32(0)
	for record, next := range c.next {
		if numbers[record] = 0; int(next) == record && c.saysTooLittle(&s, uint32(record)) {
			numbers[record] = apart
		}
	}
	for _, r := range c.index.rows {
		number := new(uint32)
		if r.record != none && numbers[r.record] != apart {
			number = &numbers[c.rootOf(r.record)]
		}
		if *number == 0 {
			count++
			*number = count
		}
		if err := each(int64(*number)); err != nil {
			return err
		}
	}
	return nil
}

// saysTooLittle reports whether a record's rows have so few cells that to be the same shows nothing, as if they had only a town.
func (c *Clusters) saysTooLittle(s *scorer, record uint32) bool {
	if r := &c.index.records[record]; r.firstRow == r.lastRow {
		return false
	}
	var filled uint32
	for _, t := range c.index.tokensOf(record) {
		filled |= 1 << t.column()
	}
	s.setRecord(record)
	return filled != c.index.filled && s.pairOdds(record) < 1
}

// Weakest returns, after Number, the words of the few least sure pairs that joined two clusters.
func (c *Clusters) Weakest() (pairs []spec.ScoredPair) {
	words := func(record uint32) (texts []string) {
		for _, t := range c.index.tokensOf(record) {
			texts = append(texts, string(c.index.vocabulary.word(t.number()).text))
		}
		return texts
	}
	for _, e := range c.weakest {
		pairs = append(pairs, spec.ScoredPair{Left: words(e.from), Right: words(e.to), Score: math.Floor(float64(e.score)*1000) / 1000})
	}
	return pairs
}

// agree gives an edge that both its ends have the lower of their scores.
func (c *Clusters) agree() {
	for i, e := range c.edges {
		for _, back := range c.edges[int(e.to)*mostNeighbours:][:mostNeighbours] {
			if e.score > 0 && back.score > 0 && back.to == e.from {
				c.edges[i].score = min(e.score, back.score)
			}
		}
	}
}

// averageScore is over the pairs of a few records of each cluster.
func (c *Clusters) averageScore(s *scorer, a, b uint32) float64 {
	const most = 4
	var sum, pairs float64
	for x, i := a, 0; i == 0 || x != a && i < most; x, i = c.next[x], i+1 {
		s.setRecord(x)
		for y, j := b, 0; j == 0 || y != b && j < most; y, j = c.next[y], j+1 {
			odds := oddsOf(s.evidence(y, false) + leeway)
			sum, pairs = sum+odds/(1+odds), pairs+1
		}
	}
	return sum / pairs
}
