package diagnose

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

// Keys that all the flags together would make equal are a family. To find causes, each side's distinct keys are partitioned by
// family, so that whatever any flags could do to a key is settled within one part.

// cause is why some keys are unmatched: the least loosening that matches them, or else a reason that no flag mends.
type cause struct {
	loosening
	dates    loosening // the values among it that are dates, and not numbers
	wrapped  bool      // what is trimmed from the key, or from its like, is a formula's ="…"
	hopeless spec.Reason
	withheld bool // its flags are not suggested, since they lose as much as they gain
}

// findings are the causes of the unmatched keys that are not empty, and what each flag would do besides.
type findings struct {
	comparison // that was loosened
	causes     map[cause]*[2]bin
	// merges has, by single loosening, the keys that it makes equal to an earlier one of their own side.
	merges map[loosening]*[2]bin
	// dated has, for each side, the parts in which it has dates, and patterns the datePatterns that would read more of them.
	dated    [2]loosening
	patterns [2]uint8
	// unread has those patterns, and doubtfulNumber, for the keys that are like none of the other side's.
	unread [2]uint8
	// exponents says that comparing as numbers matches rows that have no such cause, as it does 12E4 and 120000.
	exponents bool
}

func newFindings(c comparison) *findings {
	return &findings{comparison: c, causes: map[cause]*[2]bin{}, merges: map[loosening]*[2]bin{}}
}

// binsOf returns the bins under a key, which it adds if need be.
func binsOf[K comparable](bins map[K]*[2]bin, key K) *[2]bin {
	found := bins[key]
	if found == nil {
		found = new([2]bin)
		bins[key] = found
	}
	return found
}

func mergeBins[K comparable](into map[K]*[2]bin, key K, bins *[2]bin) {
	for side, b := range bins {
		binsOf(into, key)[side].merge(b)
	}
}

func (f *findings) merge(other *findings) {
	for cause, bins := range other.causes {
		mergeBins(f.causes, cause, bins)
	}
	for l, bins := range other.merges {
		mergeBins(f.merges, l, bins)
	}
	for side := range f.dated {
		f.dated[side], f.patterns[side] = f.dated[side]|other.dated[side], f.patterns[side]|other.patterns[side]
		f.unread[side] |= other.unread[side]
	}
}

// mendable returns the rows that flags would match, the loosening that takes, and the values in which they are dates and numbers.
func (f *findings) mendable() (rows int64, all, dates, numbers loosening) {
	for cause, bins := range f.causes {
		if cause.hopeless == "" {
			rows, all = rows+bins[left].rows+bins[right].rows, all|cause.loosening
			dates, numbers = dates|cause.dates, numbers|cause.loosening&allValues&^cause.dates
		}
	}
	return rows, all.simplest(), dates, numbers
}

// explain finds the causes, under the date formats that mend most. A suspected value calls for a search even where it is
// already compared as one, since it may be a rounded id.
func (c *checker) explain(ctx context.Context, counted *census) (*findings, error) {
	absent := [2]bin{counted.sides[left].absent, counted.sides[right].absent}
	if c.given.available()|c.given.suspected&allValues == 0 || absent[left].keys+absent[right].keys == 0 {
		found := newFindings(c.given)
		found.causes[cause{hopeless: spec.NoSimilarKey}] = &absent
		return found, nil
	}
	keys := counted.sides[left].keys + counted.sides[right].keys
	found, err := c.findCauses(ctx, c.given, keys)
	if err != nil {
		return nil, err
	}
	return c.tryDateFormats(ctx, found, keys)
}

// A family's rows have a key's parts, and then these columns.
const (
	positionColumn = iota
	rowsColumn
	partColumn
	matchedColumn
	memberColumns
)

func (c *checker) findCauses(ctx context.Context, under comparison, keys int64) (*findings, error) {
	schema := append(partsSchema(under.width()), slices.Repeat(column.Schema{int64Field}, memberColumns)...)
	families := newPartitioning(c.env, [2]column.Schema{schema, schema}, keys, func(side int) *keyer { return under.loosened(side, under.available()) })
	defer families.release()
	_, err := visit(ctx, c.run.Watch, "listing keys", c.keys, func() *lister {
		return &lister{
			table: newTable(c.env, c.given), nullsEqual: c.given.join.NullsEqual, parts: partsSchema(under.width()),
			to: [2]exec.Consumer{families.sinks[left].Consumer(), families.sinks[right].Consumer()},
		}
	})
	if err == nil {
		err = families.seal(ctx)
	}
	if err != nil {
		return nil, err
	}
	workers, err := visit(ctx, c.run.Watch, "finding causes", families, func() *detective { return newDetective(c.env, under) })
	found := newFindings(under)
	for _, w := range workers {
		found.merge(w.findings)
	}
	return found, err
}

// lister passes on each side's distinct keys, but for those that can match nothing.
type lister struct {
	table
	nullsEqual bool
	to         [2]exec.Consumer

	parts  column.Schema
	taker  gather.Taker
	chosen []uint32
	facts  [memberColumns]column.Builder
}

func (l *lister) take(ctx context.Context, p piece) (bool, error) {
	fits, err := l.load(ctx, p)
	for from, step := 0, p.env.Settings.BatchRows; fits && err == nil && from < len(l.tallies); from += step {
		keys := &column.Batch{Len: min(step, len(l.tallies)-from)}
		keys.Columns = l.finder.Keys(l.parts, from, from+keys.Len)
		if err = l.list(ctx, left, keys, from); err == nil {
			err = l.list(ctx, right, keys, from)
		}
	}
	return fits, err
}

// list takes the keys from the given number on.
func (l *lister) list(ctx context.Context, side int, keys *column.Batch, from int) error {
	l.chosen = l.chosen[:0]
	for i := range keys.Len {
		if l.tallies[from+i].rows[side] > 0 && (l.nullsEqual || !l.empty[from+i]) {
			l.chosen = append(l.chosen, uint32(i))
		}
	}
	if len(l.chosen) == 0 {
		return nil
	}
	members := l.taker.Take(keys, l.chosen)
	var facts [memberColumns][]int64
	for i := range facts {
		v := l.facts[i].Start(int64Field.Type, members.Len)
		facts[i], members.Columns = column.Values[int64](v), append(members.Columns, v)
	}
	for i, chosen := range l.chosen {
		t := &l.tallies[from+int(chosen)]
		facts[positionColumn][i], facts[rowsColumn][i], facts[partColumn][i] = t.first[side], t.rows[side], int64(l.part)
		facts[matchedColumn][i] = min(t.rows[1-side], 1)
	}
	return l.to[side].Push(ctx, members)
}
