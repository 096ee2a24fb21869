package diagnose

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/spec"
)

const (
	// mostColumns of each side are weighed as keys, which keeps the samples to a few megabytes.
	mostColumns    = 128
	mostCandidates = 3
	// nearlyUnique allows a key a few repeats, which are then worth reporting.
	nearlyUnique = 0.95
)

// proposal is a key of each side, by the positions of its columns.
type proposal struct {
	spec.Candidate
	columns [2][]int
	// names is how alike they are, finding the greater share of a side's rows that find their key, and alone that of rows which would be left without repeats.
	names, finding, alone, score float64
}

// propose takes the likeliest pair of columns as the key, or several pairs if one tells the rows of neither side apart.
func (c *checker) propose(ctx context.Context) error {
	if err := c.run.Inputs.KeepInputs(ctx); err != nil {
		return err
	}
	pairs, err := c.weigh(ctx, [2][][]int{singleKeys(c.inputs[left].Schema()), singleKeys(c.inputs[right].Schema())}, func(int, int) bool { return true })
	if err != nil {
		return err
	}
	if pairs = slices.DeleteFunc(pairs, func(p proposal) bool { return !c.takesKey(c.keysOf(p)[0]) }); len(pairs) == 0 {
		return diag.Errorf(diag.UsageError, "no two columns share a name or a value, so none can be taken for the key").
			Hintf("%v", opt.SideKeys.Pass())
	}
	if pairs[0].alone < nearlyUnique {
		compound, err := c.weigh(ctx, c.combinations(pairs), func(l, r int) bool { return l == r })
		if err != nil {
			return err
		}
		// The fewest columns that will do are best, since any more would do too.
		compound = slices.DeleteFunc(compound, func(p proposal) bool { return p.alone < nearlyUnique || p.finding < pairs[0].finding/4 })
		slices.SortStableFunc(compound, func(a, b proposal) int {
			return cmp.Or(cmp.Compare(math.Floor(b.alone), math.Floor(a.alone)), len(a.columns[left])-len(b.columns[left]))
		})
		pairs = slices.Concat(compound[:min(len(compound), 1)], pairs)
	}
	for _, p := range pairs[:min(len(pairs), mostCandidates)] {
		c.report.Candidates = append(c.report.Candidates, p.Candidate)
	}
	if c.asked.Join.Keys = c.keysOf(pairs[0]); !c.compares(pairs[0]) {
		c.asked.Join.Keys[0].Type = "text" // which is how their values were found alike
	}
	return nil
}

// weigh returns the pairs of some keys that are worth a look, the best first. It samples the distinct values of each key of the
// smaller side, and looks for those in all the rows of the larger, so a few keys are found among millions.
func (c *checker) weigh(ctx context.Context, keys [2][][]int, tried func(l, r int) bool) (pairs []proposal, err error) {
	small := right
	if c.inputs[left].ExpectedRows() < c.inputs[right].ExpectedRows() {
		small = left
	}
	var profiles [2]*profile
	for _, side := range []int{small, 1 - small} {
		if len(keys[side]) == 0 {
			return nil, nil
		} else if profiles[side], err = profileOf(ctx, c.inputs[side], keys[side], profiles[1-side]); err != nil {
			return nil, err
		}
	}
	for l := range keys[left] {
		for r := range keys[right] {
			if !tried(l, r) {
				continue
			}
			at, samples := [2]int{l, r}, [2]*sample{&profiles[left].samples[l], &profiles[right].samples[r]}
			var finding [2]float64
			finding[small], finding[1-small] = profiles[1-small].overlap(at[1-small], at[small])
			p := proposal{columns: [2][]int{keys[left][l], keys[right][r]}, finding: max(finding[left], finding[right]), alone: max(samples[left].alone(), samples[right].alone())}
			p.Candidate = spec.Candidate{Overlap: rounded(finding[left]), LeftUnique: rounded(samples[left].uniqueness()), RightUnique: rounded(samples[right].uniqueness())}
			var names [2][]string
			for _, k := range c.keysOf(p) {
				names[left], names[right] = append(names[left], k.Left), append(names[right], k.Right)
				p.names += likeness(k.Left, k.Right, c.inputs[left].Name(), c.inputs[right].Name()) / float64(len(p.columns[left]))
			}
			if p.Left, p.Right = names[left][0], names[right][0]; len(names[left]) > 1 {
				p.Left, p.Right = columnList(names[left]), columnList(names[right])
			}
			if p.score = score(p.Candidate, finding, p.names); finding[small] > 0 || p.names > similarNames {
				pairs = append(pairs, p)
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b proposal) int { return cmp.Compare(b.score, a.score) })
	return pairs, nil
}

// combinations returns, for each side, every set of two or more of the likeliest pairs of columns, and the first with each of some others.
func (c *checker) combinations(pairs []proposal) (keys [2][][]int) {
	const mostInSets, mostParts = 6, 64
	var parts []proposal
	for _, p := range slices.SortedStableFunc(slices.Values(pairs), func(a, b proposal) int { return cmp.Compare(b.names*b.finding, a.names*a.finding) }) {
		overlaps := func(other proposal) bool {
			return other.columns[left][0] == p.columns[left][0] || other.columns[right][0] == p.columns[right][0]
		}
		if len(parts) < mostParts && p.finding > 0.5 && c.compares(p) && !slices.ContainsFunc(parts, overlaps) {
			parts = append(parts, p)
		}
	}
	add := func(set uint64) {
		var chosen []proposal
		for ; set != 0; set &= set - 1 {
			chosen = append(chosen, parts[bits.TrailingZeros64(set)])
		}
		slices.SortFunc(chosen, func(a, b proposal) int { return a.columns[left][0] - b.columns[left][0] })
		for side := 0; side < len(keys) && len(chosen) > 1; side++ {
			var key []int
			for _, p := range chosen {
				key = append(key, p.columns[side]...)
			}
			keys[side] = append(keys[side], key)
		}
	}
	for set := range uint64(1) << min(len(parts), mostInSets) {
		add(set)
	}
	for other := mostInSets; other < len(parts); other++ {
		add(1 | 1<<other)
	}
	return keys
}

func (c *checker) fieldsOf(p proposal) [2]column.Schema {
	return [2]column.Schema{c.inputs[left].Schema().Select(p.columns[left]), c.inputs[right].Schema().Select(p.columns[right])}
}

func (c *checker) keysOf(p proposal) (keys []spec.Key) {
	fields := c.fieldsOf(p)
	for i := range fields[left] {
		keys = append(keys, spec.Key{Left: fields[left][i].Name, Right: fields[right][i].Name})
	}
	return keys
}

// compares reports whether a join could, with no type given.
func (c *checker) compares(p proposal) bool {
	join := c.asked.Join
	join.Keys = c.keysOf(p)
	_, err := bind.KeyRules(&join, c.fieldsOf(p))
	return err == nil
}

// takesKey reports whether a join would.
func (c *checker) takesKey(k spec.Key) bool {
	_, leftErr := c.run.Binder.KeyColumns(c.inputs[left].Node, left, []spec.Key{k})
	_, rightErr := c.run.Binder.KeyColumns(c.inputs[right].Node, right, []spec.Key{k})
	return leftErr == nil && rightErr == nil
}

func rounded(share float64) float64 { return math.Round(share*1000) / 1000 }

// score takes the share of each side's rows that find their value on the other. It wants all three of like names, a side
// whose rows find their key, and another on which keys do not repeat. No one of them will do: both tables have a country,
// and any small number is among the ids that count from 1. So it also counts that most of the keys are referred to.
func score(c spec.Candidate, finding [2]float64, names float64) (best float64) {
	for referring, unique := range [2]float64{c.RightUnique, c.LeftUnique} {
		best = max(best, (0.05+0.95*finding[referring])*(0.05+0.95*unique*unique)*(0.6+0.4*finding[1-referring]))
	}
	return names * best
}

// How alike two names are.
const (
	unlikeNames  = 0.3
	similarNames = 0.6
	bothID       = 0.7 // each is likely its own table's
	sameNames    = 1
)

// likeness also takes the names of the two inputs, since customer_id is the id of customers.csv.
func likeness(leftName, rightName, leftInput, rightInput string) float64 {
	l, r := letters(leftName), letters(rightName)
	switch {
	case l == "" || r == "":
		return unlikeNames
	case l == "id" && r == "id":
		return bothID
	case l == r || refersTo(l, r, rightInput) || refersTo(r, l, leftInput):
		return sameNames
	case strings.Contains(l, r) || strings.Contains(r, l) || mentions(l, rightInput) || mentions(r, leftInput):
		return similarNames
	}
	return unlikeNames
}

// refersTo reports whether name is that of an input's column, after the input's own or the start of that.
func refersTo(name, column, input string) bool {
	const shortest = 3
	stem, ok := strings.CutSuffix(name, column)
	return ok && len(stem) >= shortest && strings.HasPrefix(letters(path.Base(input)), strings.TrimSuffix(stem, "y"))
}

// mentions reports whether a name has an input's in it, as iso_country has that of countries.csv.
func mentions(name, input string) bool {
	const shortest = 4
	stem, _, _ := strings.Cut(path.Base(input), ".")
	stem = strings.TrimSuffix(strings.TrimSuffix(letters(stem), "ies"), "s")
	return len(stem) >= shortest && strings.Contains(name, stem)
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
