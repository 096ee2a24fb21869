package join

import (
	"iter"

	"github.com/tenon/tenon/internal/column"
)

// Pairs is a run of a join's rows: Probe[i] goes with Build[i].
type Pairs struct {
	Probe, Build []uint32
	// Matched is nil, or clear where a probe row stands alone. Build is 0 there.
	Matched column.Bitmap
	// Settled says that every pair is known to meet the join's condition.
	Settled bool
}

// Pairer turns the leaders found for a probe batch into pairs, a bounded number at a time, in probe order and then build
// order. It serves one goroutine.
type Pairer struct {
	index         *Index
	keepUnmatched bool
	pairs         Pairs
	matched       column.Bitmap

	leaders     []uint32
	row, member int // the next pair
}

// Pairer returns a pairer that, with keepUnmatched, also yields each probe row that has no match.
func (x *Index) Pairer(keepUnmatched bool) *Pairer {
	return &Pairer{index: x, keepUnmatched: keepUnmatched}
}

// Candidates implements Matcher.
func (p *Pairer) Candidates(leaders []uint32, _ []*column.Vector, limit int) iter.Seq[*Pairs] {
	return func(yield func(*Pairs) bool) {
		for p.leaders, p.row, p.member = leaders, 0, 0; p.row < len(leaders); {
			if p.index.Unique() {
				limit = min(limit, len(leaders))
			}
			p.pairs = Pairs{Probe: column.Resize(p.pairs.Probe, limit), Build: column.Resize(p.pairs.Build, limit)}
			var n int
			if p.index.Unique() {
				n = p.fillUnique()
			} else {
				n = p.fillGroups()
			}
			p.pairs.Probe, p.pairs.Build = p.pairs.Probe[:n], p.pairs.Build[:n]
			if p.keepUnmatched {
				p.matched = p.pairs.MarkUnmatched(p.matched)
			}
			if n > 0 && !yield(&p.pairs) {
				return
			}
		}
	}
}

// isFound is 1 for a row and 0 for None, without a branch, since matches come at random.
func isFound(leader uint32) uint32 { return ^leader >> 31 }

func (p *Pairer) fillUnique() (n int) {
	probe, build := p.pairs.Probe, p.pairs.Build
	var always uint32
	if p.keepUnmatched {
		always = 1
	}
	leaders := p.leaders[p.row:min(p.row+len(probe), len(p.leaders))]
	for i, leader := range leaders {
		probe[n], build[n] = uint32(p.row+i), leader
		n += int(isFound(leader) | always)
	}
	p.row += len(leaders)
	return n
}

func (p *Pairer) fillGroups() (n int) {
	probe, build := p.pairs.Probe, p.pairs.Build
	for ; p.row < len(p.leaders) && n < len(probe); p.row, p.member = p.row+1, 0 {
		leader := p.leaders[p.row]
		if leader == None || !p.index.repeated.Get(int(leader)) {
			if leader != None || p.keepUnmatched {
				probe[n], build[n] = uint32(p.row), leader
				n++
			}
			continue
		}
		rest := p.index.Group(leader)[p.member:]
		taken, row := copy(build[n:], rest), uint32(p.row)
		for i := range probe[n : n+taken] {
			probe[n+i] = row
		}
		if n += taken; taken < len(rest) {
			p.member += taken
			break
		}
	}
	return n
}

// MarkUnmatched sets Matched, in the memory of matched, which it returns, and turns None into 0.
func (p *Pairs) MarkUnmatched(matched column.Bitmap) column.Bitmap {
	matched = column.Resize(matched, column.BitmapWords(len(p.Build)))
	for w := range matched {
		var word uint64
		rows := p.Build[w*64 : min(w*64+64, len(p.Build))]
		for i, row := range rows {
			word |= uint64(isFound(row)) << (i & 63)
			rows[i] = row & -isFound(row)
		}
		matched[w] = word
	}
	if matched.Count(len(p.Build)) < len(p.Build) {
		p.Matched = matched
	}
	return matched
}

// Select returns the probe rows that have a match, or with matched false those that have none, in the memory of rows.
func Select(rows, leaders []uint32, matched bool) []uint32 {
	rows = column.Resize(rows, len(leaders))
	var flip uint32
	if !matched {
		flip = 1
	}
	n := 0
	for i, leader := range leaders {
		rows[n] = uint32(i)
		n += int(isFound(leader) ^ flip)
	}
	return rows[:n]
}
