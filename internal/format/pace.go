package format

import (
	"cmp"
	"math/bits"
)

// Pace is how much of a table is under way at once. A field that is 0 leaves the run's setting as it is.
type Pace struct{ Threads, BatchRows, MorselBytes int }

// PaceFor returns that at which rows of so many columns stay within the memory limit. It is the zero Pace for ordinary tables.
func (e Env) PaceFor(columns int) (p Pace) {
	const (
		ordinary    = 64
		workerBytes = 2 << 10 // what a worker's steps keep for each column
		cellBytes   = 512     // a view, in each of the copies that those steps make of a batch, with room to spare
		leastRows   = 8
		// A vector takes as much as a dozen cells, so a morsel of text grows until it has more rows than that, if a batch may.
		morselRows, usualCell, mostDoublings = 32, 4, 3
	)
	if columns <= ordinary {
		return p
	}
	limit, s := e.Pool.Limit(), e.Settings
	p.Threads = int(min(max(limit/2/(workerBytes*int64(columns)), 1), int64(s.Threads)))
	p.BatchRows = int(min(max(limit/(cellBytes*int64(p.Threads)*int64(columns)), leastRows), int64(s.BatchRows)))
	p.MorselBytes = s.MorselBytes << min(bits.Len(uint(min(p.BatchRows, morselRows)*columns*usualCell/max(s.MorselBytes, 1))), mostDoublings)
	return p
}

// At returns the environment with the settings of a pace.
func (e Env) At(p Pace) Env {
	s := &e.Settings
	s.Threads, s.BatchRows, s.MorselBytes = cmp.Or(p.Threads, s.Threads), cmp.Or(p.BatchRows, s.BatchRows), cmp.Or(p.MorselBytes, s.MorselBytes)
	return e
}
