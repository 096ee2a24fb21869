package diagnose

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// remedy is a comparison that has some loosenings more than the given one, and a census under it. Since that compares the
// cells just as the suggested join will, its counts are exact, and a type that some cell would refuse is never suggested.
type remedy struct {
	comparison
	added loosening
	after *census
}

func (c *census) matched() int64 { return c.sides[left].Matched + c.sides[right].Matched }

// mend returns the remedy that has the flags of every cause. If those also unmatch rows, it drops one flag after another
// while that loses nothing. In the end no side has fewer rows matched than before.
func (c *checker) mend(ctx context.Context, found *findings, before *census) (remedy, error) {
	harms := func(r remedy) bool {
		return r.after.sides[left].Matched < before.sides[left].Matched || r.after.sides[right].Matched < before.sides[right].Matched
	}
	promised, all, _, numbers := found.mendable()
	best, err := c.remedyOf(ctx, found, all, before)
	if err == nil && numbers != 0 && best.after.matched() > before.matched()+promised {
		found.exponents = true
		best, err = c.remedyOf(ctx, found, all, before)
	}
	if err != nil || !harms(best) && best.after.matched() >= before.matched()+promised {
		return best, err
	}
	for from := loosening(0); from != best.added; {
		from = best.added
		for rest := from; rest != 0; rest &= rest - 1 {
			trial, err := c.remedyOf(ctx, found, from&^(rest&-rest), before)
			if err != nil {
				return trial, err
			}
			if harms(best) && !harms(trial) || harms(best) == harms(trial) && trial.after.matched() >= best.after.matched() {
				best = trial
			}
		}
	}
	if harms(best) || best.after.matched() == before.matched() {
		return c.remedyOf(ctx, found, 0, before)
	}
	return best, nil
}

func (c *checker) remedyOf(ctx context.Context, found *findings, added loosening, before *census) (remedy, error) {
	if added == 0 && (c.stops == nil || c.given.width() == 1) {
		return remedy{c.given, 0, before}, nil
	}
	_, _, dates, numbers := found.mendable()
	mended := c.given.clone()
	if added&dates != 0 {
		mended = found.clone() // for its date formats
	}
	for _, flag := range textFlags {
		*flag.field(&mended.join) = *flag.field(&mended.join) || added&flag.loosening != 0
	}
	keys := mended.join.Keys
	for part := range keys {
		switch value := added & valueOf(part); {
		case value == 0:
		case dates&numbers&value != 0 || c.rounded[part] != roundedIDs{}: // as a number, a rounded id is another row's
			keys[part].Type = key.Mixed
		case dates&value != 0:
			keys[part].Type = "date"
		case found.exponents:
			keys[part].Type = key.Mixed
		default:
			keys[part].Type = "number"
		}
	}
	if slices.ContainsFunc(keys, func(k spec.Key) bool { return k.Type != "" }) {
		for part := range keys {
			keys[part].Type = cmp.Or(keys[part].Type, c.given.impliedType(part)) // to fill its place in the list
		}
	}
	if mended.bind() != nil { // a typed side is neither numbers nor dates
		for part := range keys {
			if added&valueOf(part) != 0 {
				keys[part].Type = key.Mixed
			}
		}
	}
	for {
		after, err := c.recount(ctx, &mended, before.distinct())
		refused, ok := errors.AsType[refusal](err)
		if !ok || keys[refused.part].Type == key.Mixed || keys[refused.part] == c.given.join.Keys[refused.part] {
			return remedy{mended, added, after}, err
		}
		keys[refused.part].Type = key.Mixed
	}
}

// impliedType returns a name for the way in which a part compares when no type is given.
func (c comparison) impliedType(part int) string {
	if c.rules[left][part].IsText() {
		return "text"
	}
	t := c.fields[left][part].Type
	if converts(c.rules[left][part]) {
		t = c.fields[right][part].Type
	}
	switch {
	case t.Kind.IsNumber():
		return "number"
	case t.Kind.IsDateTime():
		return "date"
	case converts(c.rules[left][part]) || converts(c.rules[right][part]):
		return t.Declared().String()
	}
	return "text"
}

func (c *checker) recount(ctx context.Context, under *comparison, keys int64) (*census, error) {
	if err := under.bind(); err != nil {
		return nil, err
	}
	const title = "counting under the suggested flags"
	defer c.run.Watch.Preparing(title, func() float64 { return 0 })()
	repartitioned, err := c.keys.by(ctx, keys, under.keyer)
	if err != nil {
		return nil, err
	}
	defer repartitioned.release()
	return c.takeCensus(ctx, title, repartitioned, *under)
}

// reasons returns a cause in words that do not say which parts of the key it is in.
func (c cause) reasons() (reasons []spec.Reason) {
	for _, flag := range textFlags {
		if flag.loosening == spaces && c.wrapped {
			reasons = append(reasons, spec.TextFormula)
		} else if c.loosening&flag.loosening != 0 {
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
	return cause{loosening: c.loosening&^allValues | numbers | dates, dates: dates, wrapped: c.wrapped, hopeless: c.hopeless}
}

// reportCauses lists those that flags mend, with most of left's rows first, and then the others. A cause whose
// flags the remedy lacks is listed with none.
func (c *checker) reportCauses(found *findings, best remedy, counted *census) {
	causes := map[cause]*[2]bin{{hopeless: spec.EmptyKey}: {counted.sides[left].empty, counted.sides[right].empty}}
	for why, bins := range found.causes {
		lacking := why.loosening &^ best.added
		if best.join.IgnoreAccents {
			lacking &^= composition
		}
		why = why.anyPart()
		why.withheld = lacking != 0
		mergeBins(causes, why, bins)
	}
	rank := func(why cause) int {
		if why.withheld {
			return 1
		}
		return 2 * slices.Index([]spec.Reason{"", spec.SerialDate, spec.ZeroedID, spec.RoundedID, spec.EmptyKey, spec.NoSimilarKey}, why.hopeless)
	}
	for _, why := range slices.SortedFunc(maps.Keys(causes), func(a, b cause) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(causes[b][left].rows, causes[a][left].rows), cmp.Compare(a.loosening, b.loosening),
			slices.Compare(a.reasons(), b.reasons()))
	}) {
		if bins := causes[why]; bins[left].rows+bins[right].rows > 0 {
			flags := []string{}
			if !why.withheld {
				flags = best.flags(why.loosening, why.dates != 0)
			}
			c.report.Causes = append(c.report.Causes, spec.Cause{
				Reasons: why.reasons(), Flags: flags,
				Left:  spec.Unmatched{Rows: bins[left].rows, Examples: c.citeAll(bins[left].first, left, right)},
				Right: spec.Unmatched{Rows: bins[right].rows, Examples: c.citeAll(bins[right].first, right, left)},
			})
		}
	}
}

// reportMerges warns of each suggested flag that merges a side's keys, or else of all the flags if they do so together.
func (c *checker) reportMerges(found *findings, best remedy, before *census) {
	_, _, dates, _ := found.mendable()
	mended, all, after := best.comparison, best.added, best.after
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
			c.warnf("The suggested flags match more than they lose, but would also unmatch at least %s: a key may be only spaces, or a number or date that the sides read differently.",
				diag.Count(lost, name+" row"))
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
