package diagnose

import (
	"cmp"
	"context"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// datePattern is a way to spell dates that a column cannot always show for itself.
type datePattern struct {
	text string
	column.DatePattern
}

var datePatterns = [...]datePattern{
	{"DD/MM/YYYY", column.DatePattern{Order: column.DayFirst}},
	{"MM/DD/YYYY", column.DatePattern{Order: column.MonthFirst}},
	{"DD/MM/YY", column.DatePattern{Order: column.DayFirst, ShortYear: true}},
	{"MM/DD/YY", column.DatePattern{Order: column.MonthFirst, ShortYear: true}},
	{"YYYYMMDD", column.DatePattern{Order: column.YearFirst, Compact: true}},
}

// doubtfulNumber follows the bits of datePatterns. It marks a cell such as 1,234 in a column that does not show its decimal mark.
const doubtfulNumber = 1 << len(datePatterns)

// over returns a column's spelling as it would be if --date-format gave the pattern.
func (p datePattern) over(s *column.Spelling) *column.Spelling {
	dated := &column.Spelling{Outlook: s.Outlook, Survey: s.Settle}
	dated.Declared, dated.Dates = s.Declared|p.Order, p.DatePattern
	return dated
}

// dateGuesser tries cells under each of datePatterns.
type dateGuesser [len(datePatterns)]key.ValueReader

func newDateGuesser() *dateGuesser {
	g := new(dateGuesser)
	for i, pattern := range datePatterns {
		g[i].Spelling = pattern.over(new(column.Spelling))
	}
	return g
}

// fitting returns a bit for each pattern under which a cell is a date.
func (g *dateGuesser) fitting(cell []byte) (patterns uint8) {
	if _, whole := column.PlainInt(cell); whole && len(cell) != len("YYYYMMDD") || len(cell) == 0 || cell[0] > '9' {
		return 0
	}
	for i := range g {
		if _, ok := g[i].Date(cell); ok {
			patterns |= 1 << i
		}
	}
	return patterns
}

// narrowest leaves out the patterns with short years if a cell needs none.
func narrowest(patterns uint8) uint8 {
	var full uint8
	for i, pattern := range datePatterns {
		if !pattern.ShortYear {
			full |= patterns & (1 << i)
		}
	}
	return cmp.Or(full, patterns)
}

// withDateFormat returns the comparison with a side read under a pattern, if that side is one that takes --date-format.
func (c comparison) withDateFormat(side int, pattern datePattern) (_ comparison, ok bool) {
	c = c.clone()
	for i, field := range c.fields[side] {
		if s := field.Type.Spelling; s != nil && s.Declared&column.DateStyles == 0 {
			c.fields[side][i].Type.Spelling, ok = pattern.over(s), true
		}
	}
	c.dateFormats[side] = pattern.text
	return c, ok
}

// warnOfUnread names the flags that would let unmatched keys be read as dates or numbers, where nothing shows which to choose.
func (c *checker) warnOfUnread(found *findings) {
	for side, name := range spec.SideNames {
		var open column.Styles // that no flag has declared
		for _, field := range found.fields[side] {
			if s := field.Type.Spelling; s != nil && c.inputs[side].IsFile {
				for _, family := range []column.Styles{column.DateStyles, column.NumberStyles} {
					if s.Declared&family == 0 {
						open |= family
					}
				}
			}
		}
		var formats []string
		for i, pattern := range datePatterns {
			// Any id of eight digits may look like a date, so it is taken for one only beside real ones.
			beside := found.dated[1-side] != 0 || !pattern.Compact && found.unread[1-side]&^doubtfulNumber != 0
			if found.unread[side]&(1<<i) != 0 && beside {
				formats = append(formats, pattern.text)
			}
		}
		if len(formats) > 0 && open&column.DateStyles != 0 {
			c.warnf("Some unmatched %s keys are dates only if a format says how to read them: check again with %v %s. "+
				"One format holds for the whole input.", name, opt.SideDateFormat[side], strings.Join(formats, " or "))
		}
		if found.unread[side]&doubtfulNumber != 0 && open&column.NumberStyles != 0 {
			c.warnf("Some unmatched %s keys are numbers only if the decimal mark is known: check again with %v "+
				"if 1,234 is a whole number, or else with %v.", name, opt.SideDecimalComma[side].Is("=false"), opt.SideDecimalComma[side])
		}
	}
}

// tryDateFormats looks again where one side has dates, and the other has unmatched cells that are dates only if a pattern
// says how to read them. The other side is the evidence: the pattern that matches most rows is taken.
func (c *checker) tryDateFormats(ctx context.Context, found *findings, keys int64) (*findings, error) {
	best, helpful := found, 0
	plainly, _, _, _ := found.mendable()
	most := plainly
	for side, in := range c.inputs {
		for i, pattern := range datePatterns {
			if !in.IsFile || found.dated[1-side] == 0 || found.patterns[side]&(1<<i) == 0 {
				continue
			}
			under, ok := c.given.withDateFormat(side, pattern)
			if !ok {
				continue
			}
			trial, err := c.findCauses(ctx, under, keys)
			if err != nil {
				return nil, err
			}
			rows, _, _, _ := trial.mendable()
			if rows > plainly {
				helpful++
			}
			if rows > most {
				best, most = trial, rows
			}
		}
	}
	if helpful > 1 {
		c.warnf("The dates match in more than one reading, and none matches more rows than %s. Make sure that it is the right one.",
			best.dateFormats[left]+best.dateFormats[right])
	}
	return best, nil
}
