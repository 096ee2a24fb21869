package catalog

import (
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
)

// mostCells is enough to tell a share of a hundredth from one of a thousandth.
const mostCells = 1024

// typicalCells returns an even choice of a sample's cells, with marks for missing values as nulls. It returns nil unless they
// can stand for the column, which a few places of one that is sorted or clustered cannot.
func typicalCells(sample format.Sample, stored, read column.Type) *column.Vector {
	const longestCell = 256
	var total, first int
	for _, block := range sample.Blocks {
		total += block.Len
	}
	chosen, step := column.NewAppender(stored), (total+mostCells-1)/mostCells
	// Each stretch gives one row, from a place of its own: rows at even distances would miss the values of a cycle.
	places := rand.NewPCG(1, 2)
	next := int(places.Uint64() % uint64(max(step, 1)))
	for _, block := range sample.Blocks {
		for ; next < first+block.Len; next = (next/step+1)*step + int(places.Uint64()%uint64(step)) {
			switch row := next - first; {
			case !block.Type.Equal(stored) || !block.IsNull(row) && stored.Kind.HasViews() && len(block.Bytes(row)) > longestCell:
				return nil
			case !block.IsNull(row) && stored.Untyped() && stored.Spelling.MayLackValues() && column.MarkOf(block.Bytes(row)) != 0:
				chosen.Null()
			default:
				chosen.Rows(block, row, row+1)
			}
		}
		first += block.Len
	}
	cells, err := (&column.Caster{To: read}).Cast(chosen.Finish())
	if err != nil || total == 0 || !sample.Whole && !halvesOverlap(cells) {
		return nil
	}
	bare := *cells
	bare.Type.Spelling = nil
	return &bare
}

// halvesOverlap reports whether the middle value of each half of some cells is among the usual ones of the other half.
func halvesOverlap(cells *column.Vector) bool {
	const enough = 128
	var halves [2][]string
	for row := 0; row < cells.Len; row += cells.Len/enough | 1 {
		halves[2*row/cells.Len] = append(halves[2*row/cells.Len], string(key.Order{}.Append(nil, cells, row)))
	}
	slices.Sort(halves[0])
	slices.Sort(halves[1])
	within := func(own, other []string) bool {
		middle := own[len(own)/2]
		return middle >= other[len(other)/10] && middle <= other[len(other)*9/10]
	}
	return cells.Len > 1 && within(halves[0], halves[1]) && within(halves[1], halves[0])
}
