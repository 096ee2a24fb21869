package catalog

import (
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// ColumnStatistics estimates a column's values. The zero value says that nothing is known.
type ColumnStatistics struct {
	// Distinct counts the values other than null. It is 0 if unknown.
	Distinct  float64
	NullShare float64
	// Low and High, if Ranged, put the values on one line: a number as itself, and a date or a timestamp as seconds since 1970.
	Ranged    bool
	Low, High float64
	// Numbers says that some cell was seen to be a plain number.
	Numbers bool
	// Cells, if not nil, has some that are typical. Those of a table's columns are from the same rows, if there are as many.
	Cells *column.Vector
}

// Estimate describes a column of so many rows from a sample. Its cells are of the stored type, and are read as the other.
func Estimate(sample format.Sample, rows float64, stored, read column.Type) (s ColumnStatistics) {
	var line valueLine
	if read.Untyped() || read.Kind.IsNumber() || read.Kind.IsDateTime() {
		line = lineOf(sample, stored)
	}
	s.Numbers, s.Cells = line.numbers > 0, typicalCells(sample, stored, read)
	if s.Ranged = line.isRange(); s.Ranged {
		s.Low, s.High = line.low, line.high
	}
	seen := countRuns(sample.Blocks, line.holdsValues())
	s.NullShare = nullShare(sample.Summaries, seen)
	values := rows * (1 - s.NullShare)
	switch s.Distinct = distinctOfSummaries(sample.Summaries, rows, s.NullShare); {
	case sample.Whole:
		s.Distinct = float64(len(seen.values))
	case s.Distinct == 0:
		s.Distinct = seen.distinct(values)
	}
	if s.Ranged && line.step > 0 {
		if points := math.Round((s.High-s.Low)/line.step) + 1; s.Distinct == 0 && !sample.Whole || s.Distinct > points {
			s.Distinct = max(points, float64(len(seen.values)))
		}
	}
	s.Distinct = math.Round(min(s.Distinct, max(values, 1)))
	return s
}

// nullShare prefers a file's own counts to the sample's.
func nullShare(summaries []format.Summary, seen runCounts) float64 {
	var nulls, rows float64
	for _, s := range summaries {
		if s.Nulls >= 0 {
			nulls, rows = nulls+float64(min(s.Nulls, s.Rows)), rows+float64(s.Rows)
		}
	}
	if rows == 0 {
		nulls, rows = float64(seen.nulls), float64(seen.nulls+seen.cells)
	}
	return nulls / max(rows, 1)
}
