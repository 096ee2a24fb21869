package join

import (
	"iter"

	"github.com/tenon/tenon/internal/column"
)

// Matcher is what every algorithm provides: the pairs that may match. It serves one goroutine.
type Matcher interface {
	// Candidates yields the pairs of a probe batch, from 1 to limit at a time, in probe order and then build order.
	// leaders are the groups that the rows' keys found, and coordinates are whatever else the algorithm searches by.
	// Each run is the caller's to change, and is valid until the next.
	Candidates(leaders []uint32, coordinates []*column.Vector, limit int) iter.Seq[*Pairs]
}

// Buffer gathers pairs into runs of a fixed size.
type Buffer struct {
	pairs   Pairs
	matched column.Bitmap
	limit   int
	yield   func(*Pairs) bool
}

// Start empties the buffer, which then passes its runs to yield.
func (b *Buffer) Start(limit int, yield func(*Pairs) bool) {
	b.pairs, b.limit, b.yield = Pairs{Probe: b.pairs.Probe[:0], Build: b.pairs.Build[:0]}, limit, yield
}

// Add pairs a probe row with build rows, or with None to have it stand alone. It reports false once yield has.
func (b *Buffer) Add(probe uint32, build ...uint32) bool {
	for _, row := range build {
		b.pairs.Probe, b.pairs.Build = append(b.pairs.Probe, probe), append(b.pairs.Build, row)
		if len(b.pairs.Probe) == b.limit && !b.Flush() {
			return false
		}
	}
	return true
}

// Flush yields what has gathered.
func (b *Buffer) Flush() bool {
	if len(b.pairs.Probe) == 0 {
		return true
	}
	b.matched = b.pairs.MarkUnmatched(b.matched)
	more := b.yield(&b.pairs)
	b.Start(b.limit, b.yield)
	return more
}

// Keep leaves only the pairs at the given ascending positions. None may stand alone.
func (p *Pairs) Keep(positions []uint32) {
	for i, position := range positions {
		p.Probe[i], p.Build[i] = p.Probe[position], p.Build[position]
	}
	p.Probe, p.Build = p.Probe[:len(positions)], p.Build[:len(positions)]
}
