package diagnose

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// mend returns the comparison that has the flags of every cause, and a census under it. Since that compares the cells just
// as the suggested join will, its counts are exact, and a type that some cell would refuse is never suggested.
func (c *checker) mend(ctx context.Context, found *findings, before *census) (comparison, *census, error) {
	_, all, dates, numbers := found.mendable()
	if all == 0 {
		return c.given, before, nil
	}
	mended := found.clone()
	for _, flag := range textFlags {
		*flag.field(&mended.join) = *flag.field(&mended.join) || all&flag.loosening != 0
	}
	for part := range mended.join.Keys {
		k, value := &mended.join.Keys[part], valueOf(part)
		switch {
		case dates&numbers&value != 0:
			k.Type = key.Mixed
		case dates&value != 0:
			k.Type = "date"
		case numbers&value != 0:
			k.Type = "number"
		case all&allValues != 0 && found.rules[left][part].IsText():
			k.Type = cmp.Or(k.Type, "text") // to fill its place in the list
		}
	}
	if mended.bind() != nil { // a typed side is neither numbers nor dates
		for part := range mended.join.Keys {
			if all&valueOf(part) != 0 {
				mended.join.Keys[part].Type = key.Mixed
			}
		}
	}
	for {
		after, err := c.recount(ctx, &mended, before.distinct())
		refused, ok := errors.AsType[refusal](err)
		if !ok || all&valueOf(refused.part) == 0 {
			return mended, after, err
		}
		mended.join.Keys[refused.part].Type = key.Mixed
	}
}

func (c *checker) recount(ctx context.Context, under *comparison, keys int64) (*census, error) {
	if err := under.bind(); err != nil {
		return nil, err
	}
	const title = "counting under the suggested flags"
	defer c.plan.Doing(title, func() float64 { return 0 })()
	respread, err := c.keys.by(ctx, keys, under.keyer)
	if err != nil {
		return nil, err
	}
	defer respread.release()
	return c.takeCensus(ctx, title, respread, *under)
}

// reasons returns a cause in words that do not say which parts of the key it is in.
func (c cause) reasons() (reasons []spec.Reason) {
	for _, flag := range textFlags {
		if c.loosening&flag.loosening != 0 {
			reasons = append(reasons, flag.reason)
		}
	}
	if c.loosening&allValues&^c.dates != 0 {
		reasons = append(reasons, spec.NumberForm)
	}
	if c.dates != 0 {
		reasons = append(reasons, spec.DateForm)
	}
	if c.hopeless != "" {
		reasons = append(reasons, c.hopeless)
	}
	return reasons
}

// anyPart returns the one cause that stands for all those with the same reasons.
func (c cause) anyPart() cause {
	numbers, dates := min(c.loosening&allValues&^c.dates, valueOf(0)), min(c.dates, valueOf(0))<<1
	return cause{c.loosening&^allValues | numbers | dates, dates, c.hopeless}
}

// reportCauses lists those that flags mend, with most of left's rows first, and then the others.
func (c *checker) reportCauses(found *findings, mended comparison, counted *census) {
	causes := map[cause]*[2]bin{{hopeless: spec.EmptyKey}: {counted.sides[left].empty, counted.sides[right].empty}}
	for why, bins := range found.causes {
		mergeBins(causes, why.anyPart(), bins)
	}
	rank := func(why cause) int {
		return slices.Index([]spec.Reason{"", spec.RoundedID, spec.EmptyKey, spec.NoSimilarKey}, why.hopeless)
	}
	for _, why := range slices.SortedFunc(maps.Keys(causes), func(a, b cause) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(causes[b][left].rows, causes[a][left].rows), cmp.Compare(a.loosening, b.loosening))
	}) {
		if bins := causes[why]; bins[left].rows+bins[right].rows > 0 {
			c.report.Causes = append(c.report.Causes, spec.Cause{
				Reasons: why.reasons(), Flags: mended.flags(why.loosening, why.dates != 0),
				Left:  spec.Unmatched{Rows: bins[left].rows, Examples: c.citeAll(bins[left].first, left, right)},
				Right: spec.Unmatched{Rows: bins[right].rows, Examples: c.citeAll(bins[right].first, right, left)},
			})
		}
	}
}

// reportMerges warns of each suggested flag that merges a side's keys, or else of all the flags if they do so together.
func (c *checker) reportMerges(found *findings, mended comparison, before, after *census) {
	_, all, dates, _ := found.mendable()
	for side, name := range spec.SideNames {
		earlier := len(c.report.Merges)
		for _, l := range slices.Sorted(maps.Keys(found.merges)) {
			if merged := found.merges[l][side]; all&l != 0 && merged.keys > 0 {
				c.report.Merges = append(c.report.Merges, spec.KeyMerge{
					Flags: mended.flags(l, dates&l != 0), Side: name, Keys: merged.keys, Examples: c.citeAll(merged.first, side, side),
				})
			}
		}
		was, is := &before.sides[side], &after.sides[side]
		if lost := was.keys - is.keys; len(c.report.Merges) == earlier && is.empty.rows == was.empty.rows && lost > 0 {
			c.report.Merges = append(c.report.Merges, spec.KeyMerge{
				Flags: mended.flags(all, true), Side: name, Keys: lost, Examples: []*spec.KeyExample{},
			})
		}
	}
}

// warnOfLosses tells where the suggested flags match fewer rows than match now and have a flag for their cause. Looser is
// not always more: a key of spaces is trimmed to nothing, and two sides may read one date in opposite ways.
func (c *checker) warnOfLosses(before, after *census) {
	for side, name := range spec.SideNames {
		lost := before.sides[side].Matched - after.sides[side].Matched
		for _, cause := range c.report.Causes {
			if len(cause.Flags) > 0 {
				lost += [2]int64{cause.Left.Rows, cause.Right.Rows}[side]
			}
		}
		if lost > 0 {
			c.warnf("The suggested flags would also unmatch at least %s: a key may be only spaces, or a number or date that the sides read differently.",
				spec.Count(lost, name+" row"))
		}
	}
}

func (c *checker) reportSuggestion(mended comparison, after *census) {
	asked := comparison{join: c.asked.Join}
	c.report.Suggestion = spec.Suggestion{
		Join: mended.join, DateFormats: mended.dateFormats, Flags: mended.flags(mended.has()&^asked.has()|mended.retyped(asked), true),
		Command: mended.command(c.asked.Command), Relation: after.relation(), Rows: after.kindRows(),
		LeftMatched: after.sides[left].Matched, RightMatched: after.sides[right].Matched,
	}
}
