package catalog

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
)

// runCounts counts a sample's values by their runs of equal cells. Files are often clustered, and a value that fills
// consecutive rows is then no more likely to be met again than one in a single row.
type runCounts struct {
	values               map[uint64]runs // by hash
	cells, nulls, blocks int             // the cells, and the blocks, are those that have a value
}

// runs counts a value's runs, and those among them that were seen to begin, since another value came before in their block.
type runs struct{ all, begun int32 }

var seed = maphash.MakeSeed()

// countRuns takes marks such as NA for nulls if the column holds values.
func countRuns(blocks []*column.Vector, holdsValues bool) (c runCounts) {
	size := 0
	for _, block := range blocks {
		size += block.Len
	}
	c.values = make(map[uint64]runs, size)
	for _, block := range blocks {
		var latest uint64
		first := c.cells
		for row := range block.Len {
			cell, isNull := cellAt(block, row, holdsValues)
			if isNull {
				c.nulls++
				continue
			}
			if hash := maphash.Bytes(seed, cell); hash != latest || c.cells == first {
				r := c.values[hash]
				c.values[hash], latest = runs{r.all + 1, r.begun + int32(min(c.cells-first, 1))}, hash
			}
			c.cells++
		}
		c.blocks += min(c.cells-first, 1)
	}
	return c
}

// cellAt returns bytes that tell a row's value from the others.
func cellAt(v *column.Vector, row int, holdsValues bool) (cell []byte, isNull bool) {
	if v.Type.Kind == column.Null || v.IsNull(row) {
		return nil, true
	}
	if v, row = v.Entry(row); v.Type.Kind.HasViews() {
		return v.Bytes(row), holdsValues && isMissing(v.Bytes(row))
	}
	return v.Data[row*v.Width():][:v.Width()], false
}

// distinct estimates how many of so many values differ, by the first-order jackknife of Haas and Stokes. As in their
// stabilised form, frequent values are only counted, since they say nothing of those that were missed. It returns 0
// if it cannot tell.
func (c runCounts) distinct(values float64) float64 {
	const mostRare = 10
	var frequent, rare, rareRuns, singles float64
	changes := false
	for _, r := range c.values {
		switch changes = changes || r.begun > 0; {
		case r.all > mostRare:
			frequent++
		case r.all > 1:
			rare, rareRuns = rare+1, rareRuns+float64(r.all)
		case r.begun == 1 || c.cells == c.blocks:
			rare, rareRuns, singles = rare+1, rareRuns+1, singles+1
		}
	}
	seen := float64(len(c.values))
	if c.blocks <= 2 && c.cells > c.blocks && !changes { // so few long runs say nothing of how many there are
		return 0
	} else if singles == 0 {
		return seen
	}
	share := min(float64(cmp.Or(c.cells-c.blocks, c.cells))/max(values, 1), 1) // of the places where a run could begin
	estimate := rare / (1 - (1-share)*singles/rareRuns)
	if frequent > 0 { // Chao's bound, so that one stray among a few labels does not stand for thousands
		estimate = min(estimate, rare+singles*(singles-1)/2)
	}
	return max(frequent+estimate, seen)
}

// distinctOfSummaries scales the counts that a file gives for some of its rows up to all. It returns 0 if there are none.
func distinctOfSummaries(summaries []format.Summary, rows, nullShare float64) float64 {
	var longest int64
	for _, s := range summaries {
		if s.Distinct > 0 {
			longest = max(longest, s.Rows)
		}
	}
	var richest format.Summary
	for _, s := range summaries {
		if s.Distinct > richest.Distinct && s.Rows >= longest/2 { // a short last row group is a poor guide
			richest = s
		}
	}
	seen, share := float64(richest.Distinct), min(float64(richest.Rows)/max(rows, 1), 1)
	switch sorted, touching := inOrder(summaries); {
	case seen == 0:
		return 0
	case sorted:
		return (seen-touching)/share + touching
	default:
		return byMoments(seen, share, rows*(1-nullShare))
	}
}

// inOrder reports whether the summaries' ranges follow one another, up or down, and what share of them begin where another ends.
func inOrder(summaries []format.Summary) (sorted bool, touching float64) {
	var pairs, rising, falling float64
	var earlierLow, earlierHigh []byte
	for _, s := range summaries {
		if s.Low == nil {
			continue
		}
		low, high := key.Order{}.Append(nil, s.Low, 0), key.Order{}.Append(nil, s.High, 0)
		if earlierLow != nil {
			up, down := bytes.Compare(earlierHigh, low), bytes.Compare(high, earlierLow)
			if pairs++; up <= 0 {
				rising++
			}
			if down <= 0 {
				falling++
			}
			if up == 0 || down == 0 {
				touching++
			}
		}
		earlierLow, earlierHigh = low, high
	}
	return pairs > 0 && max(rising, falling) == pairs, touching / max(pairs, 1)
}

// byMoments returns how many equally frequent values a column must have for a random share of its cells to show so many.
func byMoments(seen, share, cells float64) float64 {
	low, high := seen, max(cells, seen)
	for range 64 {
		if middle := (low + high) / 2; middle*(1-math.Pow(1-share, cells/middle)) < seen {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
