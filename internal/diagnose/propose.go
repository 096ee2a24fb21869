package diagnose

import (
	"cmp"
	"context"
	"math"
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
)

// propose takes the likeliest pair of columns as the key. It samples the distinct values of each column of the smaller
// side, and looks for those in all the rows of the larger, so a few keys are found among millions.
func (c *checker) propose(ctx context.Context) error {
	if err := c.run.Inputs.KeepInputs(ctx); err != nil {
		return err
	}
	small := right
	if c.inputs[left].ExpectedRows() < c.inputs[right].ExpectedRows() {
		small = left
	}
	var profiles [2]*profile
	var err error
	if profiles[small], err = profileOf(ctx, c.inputs[small], nil); err != nil {
		return err
	}
	if profiles[1-small], err = profileOf(ctx, c.inputs[1-small], profiles[small]); err != nil {
		return err
	}
	type scored struct {
		spec.Candidate
		score float64
		types [2]column.Type
	}
	var pairs []scored
	for l, leftField := range profiles[left].fields {
		for r, rightField := range profiles[right].fields {
			at := [2]int{l, r}
			var finding [2]float64
			finding[small], finding[1-small] = profiles[1-small].overlap(at[1-small], at[small])
			candidate := spec.Candidate{
				Left: leftField.Name, Right: rightField.Name, Overlap: rounded(finding[left]),
				LeftUnique: rounded(profiles[left].samples[l].uniqueness()), RightUnique: rounded(profiles[right].samples[r].uniqueness()),
			}
			names := likeness(leftField.Name, rightField.Name, c.inputs[left].Name(), c.inputs[right].Name())
			if finding[small] > 0 || names > similarNames {
				pairs = append(pairs, scored{candidate, score(candidate, finding, names), [2]column.Type{leftField.Type, rightField.Type}})
			}
		}
	}
	pairs = slices.DeleteFunc(pairs, func(pair scored) bool { return !c.takesKey(spec.Key{Left: pair.Left, Right: pair.Right}) })
	if len(pairs) == 0 {
		return diag.Errorf(diag.UsageError, "no two columns share a name or a value, so none can be taken for the key").
			Hintf("%v", opt.SideKeys.Pass())
	}
	slices.SortStableFunc(pairs, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	for _, pair := range pairs[:min(len(pairs), mostCandidates)] {
		c.report.Candidates = append(c.report.Candidates, pair.Candidate)
	}
	best := pairs[0]
	c.asked.Join.Keys = []spec.Key{{Left: best.Left, Right: best.Right}}
	if _, err := bind.KeyRules(&c.asked.Join, [2]column.Schema{{{Type: best.types[left]}}, {{Type: best.types[right]}}}); err != nil {
		c.asked.Join.Keys[0].Type = "text" // which is how their values were found alike
	}
	return nil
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
