package diagnose

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/diagnose/shell"
	"github.com/tenon/tenon/internal/spec"
)

// has returns the comparison's loosenings, with every value if any part has a type.
func (c comparison) has() (l loosening) {
	for _, flag := range textFlags {
		if *flag.field(&c.join) {
			l |= flag.loosening
		}
	}
	if slices.ContainsFunc(c.join.Keys, func(k spec.Key) bool { return k.Type != "" }) {
		l |= allValues
	}
	return l
}

// retyped returns every value if some part's type is not as in another comparison.
func (c comparison) retyped(other comparison) loosening {
	if slices.Equal(c.join.Keys, other.join.Keys) {
		return 0
	}
	return allValues
}

// flags returns the words that ask for some of the comparison's loosenings, and perhaps for its date formats.
func (c comparison) flags(l loosening, withDates bool) []string {
	words := []string{}
	for _, flag := range textFlags {
		if l&flag.loosening != 0 {
			words = append(words, flag.name)
		}
	}
	if l&allValues != 0 {
		types := make([]string, c.width())
		for i, k := range c.join.Keys {
			types[i] = k.Type
		}
		if len(slices.Compact(slices.Clone(types))) == 1 {
			types = types[:1]
		}
		words = append(words, string(opt.KeyType), strings.Join(types, ","))
	}
	for side, format := range c.dateFormats {
		if format != "" && withDates {
			words = append(words, string(opt.SideDateFormat[side]), format)
		}
	}
	return words
}

// Command returns a line for a shell: the given words, and then the flags that make keys compare as a join's do.
func Command(start []string, join *spec.Join) string { return comparison{join: *join}.command(start) }

// command is Command with the comparison's date formats.
func (c comparison) command(start []string) string {
	words := slices.Clone(start)
	var names [2][]string // as they were given, since those decide whether the join keeps one key column or two
	for _, k := range c.join.Keys {
		names[left], names[right] = append(names[left], k.Left), append(names[right], k.Right)
	}
	if l, r := columnList(names[left]), columnList(names[right]); l == r {
		words = append(words, string(opt.On), l)
	} else {
		words = append(words, string(opt.LeftOn), l, string(opt.RightOn), r)
	}
	words = append(words, c.flags(c.has().simplest(), true)...)
	if c.join.NullsEqual {
		words = append(words, string(opt.NullsEqual))
	}
	if c.join.Validate != "" {
		words = append(words, string(opt.Validate), string(c.join.Validate))
	}
	return shell.Line(words)
}

// columnList spells names as --on reads them, which is as a row of CSV.
func columnList(names []string) string {
	var list strings.Builder
	_ = csv.NewWriter(&list).WriteAll([][]string{names}) // a builder cannot fail
	return strings.TrimSuffix(list.String(), "\n")
}
