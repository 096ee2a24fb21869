package diagnose

import (
	"context"

	"github.com/tenon/tenon/internal/spec"
)

// census is what there is to say of the keys under one comparison.
type census struct {
	sides        [2]sideCensus
	shared, rows int64 // keys, and their pairs of rows
	multipliers  ranking
}

type sideCensus struct {
	spec.SideReport
	keys, repeatedKeys int64
	repeated           ranking
	// The unmatched rows: those that are empty and so can match nothing, and the others.
	empty, absent bin
	matches       [len(leastMatches)]int64
}

// leastMatches begins each range by which rows are counted.
var leastMatches = [...]int64{0, 1, 2, 3, 10, 100}

func rangeOf(matches int64) int {
	at := 0
	for at+1 < len(leastMatches) && matches >= leastMatches[at+1] {
		at++
	}
	return at
}

// takeCensus takes rows that are partitioned by the comparison's keys.
func (c *checker) takeCensus(ctx context.Context, title string, keys *partitioning, under comparison) (*census, error) {
	workers, err := visit(ctx, c.run.Watch, title, keys, func() *counter {
		return &counter{table: newTable(c.env, under), nullsEqual: under.join.NullsEqual}
	})
	total := new(census)
	for _, w := range workers {
		total.merge(&w.census)
	}
	return total, err
}

type counter struct {
	table
	census     census
	nullsEqual bool
}

func (c *counter) take(ctx context.Context, p piece) (bool, error) {
	fits, err := c.load(ctx, p)
	for key := 0; fits && key < len(c.tallies); key++ {
		c.count(key)
	}
	return fits, err
}

func (c *counter) count(key int) {
	rows, hopeless := c.tallies[key].rows, c.empty[key] && !c.nullsEqual
	for side, own := range rows {
		if own == 0 {
			continue
		}
		s, others := &c.census.sides[side], rows[1-side]
		if s.Rows += own; c.empty[key] {
			s.EmptyKeys += own
		}
		if hopeless {
			s.matches[0] += own
			s.empty.add(c.mention(key, side), mention{})
			continue
		}
		s.matches[rangeOf(others)] += own
		if s.keys++; own > 1 {
			s.repeatedKeys++
			s.repeated.offer(example{own, c.mention(key, side), mention{}})
		}
		if others == 0 {
			s.absent.add(c.mention(key, side), mention{})
		}
	}
	if pairs := rows[left] * rows[right]; pairs > 0 && !hopeless {
		if c.census.shared, c.census.rows = c.census.shared+1, c.census.rows+pairs; pairs > 1 {
			c.census.multipliers.offer(example{pairs, c.mention(key, left), c.mention(key, right)})
		}
	}
}

func (c *census) merge(other *census) {
	c.shared, c.rows = c.shared+other.shared, c.rows+other.rows
	c.multipliers.merge(other.multipliers)
	for side := range c.sides {
		s, o := &c.sides[side], &other.sides[side]
		s.SideReport, s.keys, s.repeatedKeys = s.Plus(o.SideReport), s.keys+o.keys, s.repeatedKeys+o.repeatedKeys
		s.repeated.merge(o.repeated)
		s.empty.merge(o.empty)
		s.absent.merge(o.absent)
		for i, rows := range o.matches {
			s.matches[i] += rows
		}
		s.Unmatched, s.Matched = s.matches[0], s.Rows-s.matches[0]
	}
}

func (c *census) distinct() int64 { return c.sides[left].keys + c.sides[right].keys - c.shared }

func (c *census) relation() spec.Relation {
	marks := [2]string{"1", "1"}
	for side := range marks {
		if c.sides[side].repeatedKeys > 0 {
			marks[side] = "m"
		}
	}
	return spec.Relation(marks[left] + ":" + marks[right])
}

func (c *census) kindRows() spec.KindRows {
	l, r := &c.sides[left], &c.sides[right]
	return spec.KindRows{
		Inner: c.rows, Left: c.rows + l.Unmatched, Right: c.rows + r.Unmatched, Full: c.rows + l.Unmatched + r.Unmatched,
		Semi: l.Matched, Anti: l.Unmatched,
	}
}

func (c *checker) reportCensus(found *census) {
	r := c.report
	r.Relation, r.SharedKeys, r.Rows = found.relation(), found.shared, found.kindRows()
	for side, s := range found.sides {
		out := r.Sides()[side]
		*out = spec.CheckedSide{
			Name: c.inputs[side].Name(), Columns: c.given.fields[side].Names(), SideReport: s.SideReport,
			DistinctKeys: s.keys, RepeatedKeys: s.repeatedKeys, MostRepeated: c.citeAll(s.repeated, side, side),
		}
		for i, rows := range s.matches {
			out.Matches = append(out.Matches, spec.MatchRange{Least: leastMatches[i], Rows: rows})
		}
	}
	for _, key := range c.citeAll(found.multipliers, left, right) {
		r.FanOut = append(r.FanOut, spec.Multiplier{Key: key, Rows: key.Rows * key.Like.Rows})
	}
}
