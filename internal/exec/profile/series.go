package profile

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// sighting is a distinct cell, how many there are of it, and the position of the first.
type sighting struct {
	cell         []byte
	count, first int64
}

// include adds others to some cells, of which it keeps the first.
func (s *sighting) include(other sighting) {
	if other.count > 0 && (s.count == 0 || other.first < s.first) {
		s.cell, s.first = append(s.cell[:0], other.cell...), other.first
	}
	s.count += other.count
}

// The families of values that have an order and a distance.
const (
	numbers = iota
	times
)

const mostCommonest = 5

// series sums up the distinct cells of one column in one group.
type series struct {
	distinct, cells int64
	commonest       []sighting
	texts           [2][]byte // the least and the greatest, by their bytes
	families        [2]family
	// strangers are the cells that are not of each family.
	strangers [2]sighting
	// marks are those for a missing value that are text, as the column has other text.
	spaced, codes, marks, vague sighting
	// plussed says that a whole number has a plus, which is a code's unless other numbers are negative or have fractions.
	plussed    bool
	problem    diag.Text // of the first that is vague
	currencies [2]string
	// cased is how many words have several cases, and cases two of one.
	cased int64
	cases [2]string
	// charged is how many of its heldBytes have been paid for.
	charged int
}

// add takes a cell of a column of type t, and returns its value if it is of a family.
func (s *series) add(seen sighting, t *column.Type, space *[]byte) (value float64, family int, ok bool) {
	s.noteText(seen.cell, seen.cell)
	s.distinct, s.cells = s.distinct+1, s.cells+seen.count
	s.offer(seen)
	if n := len(seen.cell); n > 0 && (isOdd(seen.cell[0]) || isOdd(seen.cell[n-1])) && len(bytes.TrimSpace(seen.cell)) < n {
		s.spaced.include(seen)
	}
	if t.Untyped() && column.MarkOf(seen.cell) != 0 {
		s.marks.include(seen)
		return 0, 0, false
	}
	v := s.read(seen, t, space)
	if family, ok = times, v.Sort == column.TimeSort || v.Sort == column.ClockSort; v.Sort == column.NumberSort {
		family, ok = numbers, true
	}
	for other := range s.strangers {
		if !ok || other != family {
			s.strangers[other].include(seen)
		}
	}
	if ok {
		value = s.families[family].add(&v, seen)
	}
	return value, family, ok
}

func isOdd(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf }

func (s *series) read(seen sighting, t *column.Type, space *[]byte) column.Value {
	cell := seen.cell
	switch {
	case t.Kind == column.Duration:
		length, _ := column.ParseInterval(string(cell))
		return column.Value{Sort: column.TimeSort, Time: column.DateTime{Seconds: length.Seconds, Nanos: length.Nanos}}
	case t.HoldsNumbers():
		return column.Value{Sort: column.NumberSort, Plain: cell}
	case !t.Untyped() && !t.Kind.IsDateTime() && t.Kind != column.Time:
		return column.Value{}
	}
	if _, _, plain := column.PlainDecimal(cell); plain && cell[0]-'1' < 9 && t.Spelling.Trusts() && (t.Spelling == nil || t.Spelling.Declared == 0) {
		return column.Value{Sort: column.NumberSort, Plain: cell}
	}
	v, problem := t.Spelling.Read(space, cell)
	if problem != "" {
		s.noteVague(seen, problem)
	} else if v.Sort == column.Code && column.IsPlainNumber(v.Plain) {
		s.plussed, v.Sort = s.plussed || cell[0] == '+', column.NumberSort
	} else if v.Sort == column.Code {
		s.codes.include(seen)
	} else if v.Currency != nil {
		s.noteCurrency(string(v.Currency))
	}
	return v
}

func (s *series) noteText(least, greatest []byte) {
	if s.distinct == 0 || bytes.Compare(least, s.texts[0]) < 0 {
		s.texts[0] = append(s.texts[0][:0], least...)
	}
	if s.distinct == 0 || bytes.Compare(greatest, s.texts[1]) > 0 {
		s.texts[1] = append(s.texts[1][:0], greatest...)
	}
}

func (s *series) noteVague(seen sighting, problem diag.Text) {
	if s.vague.include(seen); s.vague.first == seen.first && seen.count > 0 {
		s.problem = problem
	}
}

// noteCurrency keeps the least and the greatest.
func (s *series) noteCurrency(currency string) {
	if currency != "" {
		s.currencies = [2]string{min(cmp.Or(s.currencies[0], currency), currency), max(s.currencies[1], currency)}
	}
}

// offer keeps a cell if it is among the commonest. Of those that tie, the earlier wins.
func (s *series) offer(seen sighting) {
	at := len(s.commonest)
	for at > 0 && (seen.count > s.commonest[at-1].count || seen.count == s.commonest[at-1].count && seen.first < s.commonest[at-1].first) {
		at--
	}
	if at < mostCommonest {
		seen.cell = bytes.Clone(seen.cell)
		s.commonest = slices.Insert(s.commonest[:min(len(s.commonest), mostCommonest-1)], at, seen)
	}
}

func (s *series) merge(other *series) {
	s.noteText(other.texts[0], other.texts[1])
	s.distinct, s.cells = s.distinct+other.distinct, s.cells+other.cells
	for _, seen := range other.commonest {
		s.offer(seen)
	}
	for i := range s.families {
		s.families[i].merge(&other.families[i])
		s.strangers[i].include(other.strangers[i])
		s.noteCurrency(other.currencies[i])
	}
	s.spaced.include(other.spaced)
	s.codes.include(other.codes)
	s.marks.include(other.marks)
	s.plussed = s.plussed || other.plussed
	s.noteVague(other.vague, other.problem)
}

// heldBytes returns the size of the cells that it keeps, which matters only where those are long.
func (s *series) heldBytes() (size int) {
	for _, seen := range slices.Concat(s.commonest, s.strangers[:], []sighting{s.spaced, s.codes, s.marks, s.vague}) {
		size += cap(seen.cell)
	}
	return size + cap(s.texts[0]) + cap(s.texts[1])
}

// family returns that of all the cells but a few, or -1.
func (s *series) family() int {
	const fewOf = 5
	for i, f := range s.families {
		hasCodes := s.codes.count > 0 || s.plussed && !f.fractions && f.bounds[0].value >= 0
		if f.cells > 0 && s.strangers[i].count*fewOf <= s.cells-s.marks.count && !hasCodes && s.vague.count == 0 && s.currencies[0] == s.currencies[1] {
			return i
		}
	}
	return -1
}

// describe returns the figures of a series, in a group that has some rows.
func (r *run) describe(s *series, field column.Field, rows int64) spec.ColumnProfile {
	c := spec.ColumnProfile{Name: field.Name, Type: field.Type.String(), Nulls: rows - s.cells, Distinct: s.distinct}
	for i := 0; i < len(s.commonest) && s.commonest[0].count > 1; i++ {
		c.Commonest = append(c.Commonest, spec.Frequency{Value: printable(s.commonest[i].cell), Count: s.commonest[i].count})
	}
	if at := s.family(); at >= 0 {
		f := &s.families[at]
		if c.Bounds, c.Histogram = []string{printable(f.bounds[0].cell), printable(f.bounds[1].cell)}, f.histogram(); at == numbers {
			c.Numbers, c.Mean, c.Std, c.Quartiles = f.cells, f.mean, f.deviation(), f.quartiles
		}
	} else if s.cells > 0 && !field.Type.Kind.IsNested() {
		c.Bounds = []string{printable(s.texts[0]), printable(s.texts[1])}
	}
	c.Remarks = r.Env.Settings.Terms.All(r.remarks(s, rows))
	if len(c.Remarks) == 0 {
		c.Remarks = nil
	}
	return c
}

func printable(cell []byte) string {
	return string(column.AppendPrintable(nil, column.TextVector([]string{string(cell)}), 0))
}

func (r *run) remarks(s *series, rows int64) (remarks []diag.Text) {
	addf := func(when bool, format string, args ...any) {
		if when {
			remarks = append(remarks, diag.Textf(format, args...))
		}
	}
	cite := func(seen sighting) string {
		if seen.count == 0 {
			return ""
		}
		return diag.Quote(printable(seen.cell)) + " at " + r.locator.PlaceOf(seen.first).String()
	}
	some := func(seen sighting, one, several string) string {
		if seen.count == 1 {
			return "1 cell " + one + ": " + cite(seen)
		}
		return diag.Count(seen.count, "cell") + " " + several + ", first " + cite(seen)
	}
	at := s.family()
	addf(s.cells == 0 && rows > 0, "always null")
	addf(s.distinct == 1 && rows > 1 && s.cells == rows, "constant")
	addf(s.distinct == 1 && s.cells > 1 && s.cells < rows, "constant, but for nulls")
	addf(s.distinct == rows && rows > 1 && at == numbers && s.families[at].fractions, "unique")
	addf(s.distinct == rows && rows > 1 && (at != numbers || !s.families[at].fractions), "unique, and so a possible key")
	addf(s.spaced.count > 0, "%s", some(s.spaced, "has outer spaces", "have outer spaces"))
	addf(s.cased > 0, "values differ only in case, as %s and %s do", diag.Quote(s.cases[0]), diag.Quote(s.cases[1]))
	addf(s.currencies[0] != s.currencies[1], "amounts are in both %s and %s", s.currencies[0], s.currencies[1])
	addf(s.vague.count > 0 && s.strangers[numbers].count+s.strangers[times].count+s.marks.count-s.cells < 2*s.vague.count, "%s %s", cite(s.vague), s.problem)
	if at >= 0 && s.strangers[at].count > 0 {
		noun := [...]string{numbers: "number", times: "time"}[at]
		addf(true, "%s (the figures are of the others)", some(s.strangers[at], "is not a "+noun, "are not "+noun+"s"))
		addf(s.marks.count > 0, "for that reason, %s", some(s.marks, "is text and not null", "are text and not null"))
	}
	return remarks
}
