package format

import (
	"cmp"
	"math/bits"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/memory"
)

// ColumnBytes is about what a column of an input takes on Go's heap, however few its rows: its name, its type and its
// spelling, and its place in a plan.
const ColumnBytes = 1 << 10

// CheckColumns refuses an input of more columns than the memory limit has room for. It takes nothing, so a reader can call it as
// soon as it has counted them.
func (e Env) CheckColumns(path string, columns int) error {
	if size := int64(columns) * ColumnBytes; size > e.Pool.Limit() {
		return e.tooWide(columns, size).In(path)
	}
	return nil
}

// ChargeColumns counts what some columns take against the memory limit, for the rest of the run.
func (e Env) ChargeColumns(columns int, size int64) *diag.Error {
	if e.Pool.Charge(size) != nil {
		return e.tooWide(columns, size)
	}
	return nil
}

// tooWide suggests a limit that leaves as much again for rows.
func (e Env) tooWide(columns int, size int64) *diag.Error {
	room := e.Pool.Room()
	return diag.Errorf(diag.MemoryError, "%s need %s, and the memory limit of %s leaves %s", diag.Count(int64(columns), "column"),
		memory.FormatSize(size), memory.FormatSize(e.Pool.Limit()), memory.FormatSize(room)).
		Hintf("try %v", opt.MemoryLimit.Is(memory.FormatSize(2*(e.Pool.Limit()-room+size))))
}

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
