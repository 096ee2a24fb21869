package join

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	kernel "github.com/tenon/tenon/internal/kernel/join"
)

// Search narrows the rows with equal keys. Its expressions know a side's columns, hidden or not, by their positions.
type Search struct {
	// Plain goes by hidden columns, or by nothing, and so can take any row.
	Plain Branch
	// Branches, if there are any, find every match between them, in place of Plain.
	Branches []Branch
	// A row for which they or Checks cannot be worked out is left to Plain, so that it is an error just if the residual reaches it.
	Checks [2][]*expr.Expr
	// OneMatch says that a row of either side need be tried only until it has a match.
	OneMatch bool
	// Settles says that Plain finds just the pairs that meet the residual, unless a build row's one coordinate is shared by other values.
	// Such a coordinate is odd or, if Reversed, even.
	Settles, Reversed bool
}

// columns returns the positions that the search, which may be nil, reads of a side.
func (s *Search) columns(side int) (positions []int) {
	if s != nil {
		for _, e := range slices.Concat(s.Plain.Coordinates[side], s.operands(side, s.Branches)) {
			positions = append(positions, e.Columns()...)
		}
	}
	return positions
}

// operands returns what to work out for each row of a side, to search some branches.
func (s *Search) operands(side int, branches []Branch) (list []*expr.Expr) {
	for _, b := range branches {
		list = slices.Concat(list, b.Keys[side], b.Coordinates[side])
	}
	return append(list, s.Checks[side]...)
}

// bytesPerRow returns what the search, which may be nil, takes for each build row.
func (s *Search) bytesPerRow(build int) (n int) {
	if s == nil {
		return 0
	}
	for _, b := range append([]Branch{s.Plain}, s.Branches...) {
		if coordinates := len(b.Coordinates[build]); coordinates > 0 || b.Differs {
			n += 56 + 64*max(coordinates, 1)
		}
		if keys := len(b.Keys[build]); keys > 0 {
			n += BytesPerRow + 32 + 16*keys
		}
	}
	return n
}

// searcher is a Search of one build side.
type searcher struct {
	*Search
	asOf    *kernel.AsOf
	side    int      // that is built
	layouts [2][]int // by side: the columns of the probe's batches, and of the payload
	build   *BuildSide
	counts  bool // only the number of pairs is wanted, and the windows tell it

	// best is what rows are searched by unless they fail, and plain what they are otherwise. Either is nil for every row of a key.
	best, plain *branchSet
	makePlain   sync.Once
	plainErr    error
	witnesses   *kernel.Witnesses // nil unless one match of each row is all that is needed
}

func (s *searcher) start(ctx context.Context, h *BuildSide, countsPairs bool) (err error) {
	branches := s.Branches
	if branches == nil {
		branches = []Branch{s.Plain}
	}
	s.build, countsPairs = h, countsPairs && s.Settles
	worthwhile := h.index.LargestGroup() > min(16, h.env.Settings.BatchRows/64) // a few rows are sooner tried than searched
	if worthwhile && (s.Branches != nil || s.OneMatch || countsPairs) {
		s.best, err = s.index(ctx, s.Search, branches)
		s.counts = countsPairs && err == nil && s.best.indexes[0].ranges.AllEven(s.Reversed)
	}
	switch {
	case errors.Is(err, errOperand) || err == nil && s.best == nil:
		_, err = s.plainSet(ctx)
	case err == nil && (s.OneMatch || s.counts):
		s.witnesses, err = kernel.NewWitnesses(h.index, s.best.ranges())
	}
	if err != nil {
		s.release()
	}
	return err
}

func (s *searcher) plainSet(ctx context.Context) (*branchSet, error) {
	s.makePlain.Do(func() {
		if s.Plain.Coordinates[s.side] != nil {
			s.plain, s.plainErr = s.index(ctx, new(Search), []Branch{s.Plain})
		}
	})
	return s.plain, s.plainErr
}

func (s *searcher) release() {
	s.best.release()
	s.plain.release()
	if s.witnesses != nil {
		s.witnesses.Release()
	}
}

// seeker is one worker's use of a searcher.
type seeker struct {
	*searcher
	groups, closest kernel.Matcher
	ofBest, ofPlain *branchProbe
	union           kernel.Union
}

// prepare begins a batch, and reports whether the best search can take it.
func (s *seeker) prepare(batch *column.Batch, leaders []uint32) bool {
	if s.best != nil && s.ofBest == nil {
		s.ofBest = s.best.probe(s.layouts[1-s.side])
	}
	return s.best == nil || s.ofBest.seek(batch, leaders) == nil
}

// seek returns the matcher of a prepared batch, and the coordinates to give it.
func (s *seeker) seek(ctx context.Context, batch *column.Batch, leaders []uint32, safe bool) (kernel.Matcher, []*column.Vector, error) {
	if s.best != nil && safe {
		s.union.Cursors = s.ofBest.cursors
		return &s.union, nil, nil
	}
	plain, err := s.plainSet(ctx)
	if plain == nil {
		return s.groups, nil, err
	}
	if s.ofPlain == nil {
		if s.ofPlain = plain.probe(s.layouts[1-s.side]); s.asOf != nil {
			s.closest = plain.indexes[0].ranges.AsOfMatcher(*s.asOf)
		}
	}
	if s.closest != nil {
		return s.closest, s.ofPlain.values, s.ofPlain.EvaluateAll(s.ofPlain.values, batch)
	}
	s.union.Cursors = s.ofPlain.cursors
	return &s.union, nil, s.ofPlain.seek(batch, leaders)
}
