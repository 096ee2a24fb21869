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

// Pairs yields the pairs of a probe batch, from 1 to limit at a time. Each run is valid until the next.
func (p *Pairer) Pairs(leaders []uint32, limit int) iter.Seq[*Pairs] {
	return func(yield func(*Pairs) bool) {
		for p.leaders, p.row, p.member = leaders, 0, 0; p.row < len(leaders); {
			p.pairs = Pairs{Probe: column.Resize(p.pairs.Probe, limit), Build: column.Resize(p.pairs.Build, limit)}
			var n int
			if p.index.Unique() {
				n = p.fillUnique()
			} else {
				n = p.fillGroups()
			}
			p.pairs.Probe, p.pairs.Build = p.pairs.Probe[:n], p.pairs.Build[:n]
			if p.keepUnmatched {
				p.markUnmatched()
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
		for _, member := range p.index.Group(leader)[p.member:] {
			if n == len(probe) {
				return n
			}
			probe[n], build[n] = uint32(p.row), member
			n++
			p.member++
		}
	}
	return n
}

func (p *Pairer) markUnmatched() {
	build := p.pairs.Build
	p.matched = column.Resize(p.matched, column.BitmapWords(len(build)))
	for w := range p.matched {
		var word uint64
		rows := build[w*64 : min(w*64+64, len(build))]
		for i, row := range rows {
			word |= uint64(isFound(row)) << (i & 63)
			rows[i] = row & -isFound(row)
		}
		p.matched[w] = word
	}
	if p.matched.Count(len(build)) < len(build) {
		p.pairs.Matched = p.matched
	}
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
