package diagnose

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// loosening is a set of differences that a comparison could be told to ignore.
type loosening uint16

// Each but those of damage has a flag. From firstValue on there is one for each part of the key: to compare its numbers and dates by value.
const (
	spaces loosening = 1 << iota
	letterCase
	composition
	accents
	innerSpaces
	serialDates
	zeroedDigits
	firstValue

	// damage is what a spreadsheet does to a key, which no comparison undoes.
	damage = serialDates | zeroedDigits

	// valueParts is how many parts of a key are tried by value. Each doubles the sets that there are to try.
	valueParts = 6
	allValues  = firstValue<<valueParts - firstValue
)

// textFlag is a loosening that applies to all text in a key.
type textFlag struct {
	loosening
	reason spec.Reason
	name   string
	field  func(*spec.Join) *bool
}

var textFlags = []textFlag{
	{spaces, spec.OuterSpaces, string(opt.Trim), func(j *spec.Join) *bool { return &j.Trim }},
	{letterCase, spec.LetterCase, string(opt.IgnoreCase), func(j *spec.Join) *bool { return &j.IgnoreCase }},
	{composition, spec.Composition, string(opt.IgnoreComposition), func(j *spec.Join) *bool { return &j.IgnoreComposition }},
	{accents, spec.Accents, string(opt.IgnoreAccents), func(j *spec.Join) *bool { return &j.IgnoreAccents }},
	{innerSpaces, spec.InnerSpaces, string(opt.IgnoreSpaces), func(j *spec.Join) *bool { return &j.IgnoreSpaces }},
}

// valueOf returns the loosening of one part by value, or none.
func valueOf(part int) loosening { return firstValue << min(part, valueParts) & allValues }

func (l loosening) size() int { return bits.OnesCount16(uint16(l)) }

// simplest leaves out composition where accents take it in.
func (l loosening) simplest() loosening {
	if l&accents != 0 {
		return l &^ composition
	}
	return l
}

// subsets returns those that are not empty: the smallest first, and of one size, the mildest.
func (l loosening) subsets() (sets []loosening) {
	for set := l; set != 0; set = (set - 1) & l {
		if set == set.simplest() {
			sets = append(sets, set)
		}
	}
	slices.SortFunc(sets, func(a, b loosening) int { return cmp.Or(a.size()-b.size(), cmp.Compare(a, b)) })
	return sets
}

// available returns the loosenings that the comparison does not have, and that could matter.
func (c comparison) available() (l loosening) {
	for _, flag := range textFlags {
		if !*flag.field(&c.join) {
			l |= flag.loosening
		}
	}
	if c.join.IgnoreAccents {
		l &^= composition
	}
	for part, rule := range c.rules[left] {
		if rule.IsText() && !c.isMixed(part) {
			l |= valueOf(part)
		}
	}
	return (l | damage) & c.suspected
}

func (c comparison) isMixed(part int) bool { return c.rules[left][part].IsMixed() }

// loosened returns the keyer that takes the parts that the comparison's own gave, and loosens those that are text.
// Working from those, and not from cells, it can never part keys that the comparison holds equal on one side.
func (c comparison) loosened(side int, l loosening) *keyer {
	rules := make([]key.Rule, c.width())
	for part, field := range c.fields[side] {
		options := key.Options{Type: "text"}
		if c.rules[side][part].IsText() {
			options.Trim, options.IgnoreCase = l&spaces != 0, l&letterCase != 0
			options.IgnoreComposition, options.IgnoreAccents, options.IgnoreSpaces = l&composition != 0, l&accents != 0, l&innerSpaces != 0
		}
		if l&valueOf(part) != 0 || c.isMixed(part) {
			options.Type = key.Mixed
		}
		text := column.Type{Kind: column.Text, Spelling: field.Type.Spelling}
		pair, _ := key.Bind(text, text, options) // text always compares with text
		rules[part] = pair[0]
	}
	k := newKeyer(c.fields[side], rules)
	for part := 0; l&damage != 0 && part < c.width(); part++ {
		isInteger := c.fields[left][part].Type.Kind.IsInteger() || c.fields[right][part].Type.Kind.IsInteger()
		k.menders = append(k.menders, &mender{damage: l & damage, isText: c.rules[side][part].IsText(), isInteger: isInteger})
	}
	return k
}
