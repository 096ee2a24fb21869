package aggregate

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// screen rules out most of the rows that cannot be first in their group by some order, without making their keys.
type screen struct {
	abbreviator key.Abbreviator
	leaders     []leader // by group
	latest      int64    // ordinal
	ahead       simd.Lookahead
}

// leader is the row with the least abbreviated key so far.
type leader struct {
	score uint64      // that key, inverted so that 0 stands for no row
	cell  column.View // if it is short text, so that a later row that repeats it is known to lose
}

// pass returns those of some rows, which are not null, that may be first, in their memory.
func (s *screen) pass(pool *memory.Pool, rows, groups []uint32, by *column.Vector, ordinals []int64, firstWins bool) ([]uint32, error) {
	if err := memory.Extend(pool, &s.leaders, int(slices.Max(groups))+1); err != nil {
		return nil, err
	}
	firstWins = firstWins && by.Type.Kind.HasViews() && by.Dict == nil && ordinals[0] >= s.latest && slices.IsSorted(ordinals)
	s.latest = max(s.latest, slices.Max(ordinals))
	words, passed := s.abbreviator.Words(by), 0
	if s.ahead.Addresses = s.ahead.Addresses[:0]; len(rows) == len(groups) {
		simd.Aim(&s.ahead, s.leaders, groups)
	}
	for from, to := range s.ahead.Rows(len(rows)) {
		for _, row := range rows[from:to] {
			if rows[passed] = row; ^words[row] >= s.leaders[groups[row]].score {
				passed++
			}
		}
	}
	return slices.DeleteFunc(rows[:passed], func(row uint32) bool {
		held, own := &s.leaders[groups[row]], leader{score: ^words[row]}
		if firstWins && by.Views()[row].IsInline() {
			own.cell = by.Views()[row]
		}
		if own.score < held.score || own == *held && own.cell.Head != 0 {
			return true
		}
		*held = own
		return false
	}), nil
}
