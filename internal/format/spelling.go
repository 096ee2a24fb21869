package format

import (
	"context"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/spec"
)

// Spellings is what is known of how the text columns of one file spell their values.
type Spellings struct {
	// Survey returns the evidence of every cell of some columns, or nil if they cannot be read again.
	Survey func(columns []int) ([]column.Evidence, error)
	Dates  column.DatePattern
	// Nested has the names that are of places within a column, which --types cannot name.
	Nested []string

	declared column.Styles
	mutex    sync.Mutex // guards the columns' evidence
	columns  []spelt
}

type spelt struct {
	column.Spelling
	evidence column.Evidence
	complete bool // evidence is of every row
}

// NewSpellings returns those of n columns. Glimpse and then Begin must follow.
func NewSpellings(options spec.Read, n int) (_ *Spellings, err error) {
	s := &Spellings{columns: make([]spelt, n)}
	if options.DateFormat != "" {
		if s.Dates, err = column.ParseDatePattern(options.DateFormat); err != nil {
			return nil, diag.Errorf(diag.UsageError, "%v", err).Hintf("%v takes one such as DD/MM/YYYY, MM/DD/YY or YYYYMMDD", opt.DateFormat)
		}
	}
	if s.declared = s.Dates.Order; options.DecimalComma != nil && *options.DecimalComma {
		s.declared |= column.DecimalComma
	} else if options.DecimalComma != nil {
		s.declared |= column.DecimalPoint
	}
	return s, nil
}

// Glimpse returns where to gather the evidence of a column's first cells.
func (s *Spellings) Glimpse(i int) *column.Evidence { return &s.columns[i].evidence }

// Begin draws each column's outlook from the glimpses, which only say whether to be wary unless they are of the whole file.
// hasCommas says that the file gives other cause to expect decimal commas, which put every column's points in doubt.
func (s *Spellings) Begin(hasCommas, isWhole bool) {
	var showsCommas bool
	for i := range s.columns {
		r := s.columns[i].evidence.Reading(true)
		showsCommas = showsCommas || !r.Mixed && r.Styles&column.NumberStyles == column.DecimalComma
	}
	for i := range s.columns {
		c := &s.columns[i]
		if c.Tally = c.evidence.Tally(); showsCommas {
			c.evidence.SuspectCommas()
		}
		suspect := hasCommas || showsCommas || c.evidence.Spelt()&column.NumberStyles != 0
		c.Wary = s.declared&column.DecimalComma != 0 || s.declared&column.DecimalPoint == 0 && suspect
		r := c.evidence.Reading(c.Wary)
		c.Declared, c.Dates, c.Wordy, c.Glimpse, c.complete = s.declared, s.Dates, r.Mixed, r.Holds, isWhole
		c.Doubted = c.hasOpenStyles() || r.Marks != 0 && c.MayLackValues() || r.Currencies[0] != "" && !c.Wordy
		c.Survey = func() (column.Reading, error) { return s.survey(c) }
	}
}

func (c *spelt) hasOpenStyles() bool {
	doubted := c.evidence.Spelt()
	if c.Wary && !c.Wordy {
		doubted |= column.NumberStyles
	}
	return slices.ContainsFunc([]column.Styles{column.NumberStyles, column.DateStyles},
		func(family column.Styles) bool { return doubted&family != 0 && c.Declared&family == 0 })
}

// Of returns a column's spelling.
func (s *Spellings) Of(i int) *column.Spelling { return &s.columns[i].Spelling }

// Open returns the columns whose values are needed, and may depend on cells that have not been seen.
func (s *Spellings) Open() []int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.open(nil)
}

func (s *Spellings) open(asked *spelt) (columns []int) {
	for i := range s.columns {
		if c := &s.columns[i]; c == asked || !c.complete && c.MayNeedSurvey() {
			columns = append(columns, i)
		}
	}
	return columns
}

// survey reads all of a column, and with it every other that is open.
func (s *Spellings) survey(c *spelt) (column.Reading, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !c.complete {
		columns := s.open(c)
		evidence, err := s.Survey(columns)
		if evidence == nil && err == nil && len(columns) > 1 { // it may be only the others that cannot be
			columns = slices.DeleteFunc(columns, func(i int) bool { return &s.columns[i] != c })
			evidence, err = s.Survey(columns)
		}
		if err != nil || evidence == nil {
			return c.Unsurveyed(), err
		}
		for i, position := range columns {
			s.columns[position].evidence.Merge(evidence[i])
			s.columns[position].complete = true
		}
	}
	return c.evidence.Reading(c.Wary), nil
}

// Observe reads all of a source on some threads. It returns the evidence of n columns, which see takes from each batch.
func Observe(ctx context.Context, source Source, threads, n int, see func([]column.Evidence, *column.Batch)) ([]column.Evidence, error) {
	var observers []observer
	err := Schedule(ctx, threads, source, func() Consumer {
		observers = append(observers, observer{make([]column.Evidence, n), see})
		return observers[len(observers)-1]
	})
	all := make([]column.Evidence, n)
	for _, o := range observers {
		for i := range all {
			all[i].Merge(o.evidence[i])
		}
	}
	return all, err
}

type observer struct {
	evidence []column.Evidence
	see      func([]column.Evidence, *column.Batch)
}

func (o observer) Push(_ context.Context, batch *column.Batch) error {
	o.see(o.evidence, batch)
	return nil
}
func (observer) Begin()                    {}
func (observer) End(context.Context) error { return nil }
func (observer) Close()                    {}

// Notes tells of each column whose spelling was found out, or could not be.
func (s *Spellings) Notes(path string, names []string) (notes []diag.Text) {
	var spellings []*column.Spelling
	for i := range s.columns {
		c := &s.columns[i]
		spellings = append(spellings, &c.Spelling)
		used, keptAsText := c.Used()
		reading := c.evidence.Reading(c.Wary)
		own := reading.Styles
		var how diag.Text
		switch used &= own; {
		case keptAsText && !reading.Mixed:
			how = diag.Textf("stays text, since its spelling leaves its values in doubt (to give it a type, %v)", opt.AnySpelling.Pass())
		case used&column.NumberStyles != 0 && c.Declared&column.NumberStyles == 0:
			how = diag.Textf("was read as numbers like 1,299.99 (to choose, %v)", opt.DecimalComma.Pass())
			if own&column.DecimalPoint == 0 {
				how = diag.Textf("was read as numbers with a decimal comma, like 1.299,99 (to choose, %v)", opt.DecimalComma.Pass("=false"))
			}
		case used&column.DateStyles != 0 && c.Declared&column.DateStyles == 0:
			order := map[column.Styles]string{column.DayFirst: " with the day first", column.MonthFirst: " with the month first", column.YearFirst: " with the year first"}
			how = diag.Textf("was read as dates%s (to choose, %v)", order[used&column.DateStyles], opt.DateFormat.Pass())
		default:
			continue
		}
		notes = append(notes, diag.Textf("%s: column %q %s", path, names[i], how))
	}
	return append(notes, MissingNotes(path, names, spellings, s.Nested...)...)
}

// MissingNotes tells in one note, if need be, which marks were read as null in which columns. A spelling may be nil.
func MissingNotes(path string, names []string, spellings []*column.Spelling, nested ...string) []diag.Text {
	var marks column.Marks
	var columns []string
	for i, spelling := range spellings {
		if spelling != nil && spelling.Nulled() != 0 {
			marks, columns = marks|spelling.Nulled(), append(columns, names[i])
		}
	}
	if marks == 0 {
		return nil
	}
	noun := "columns"
	if len(columns) == 1 {
		noun = "column"
	}
	remedy := opt.Declare(columns[0], "text")
	if slices.Contains(nested, columns[0]) {
		remedy = "cast it with ::text"
	}
	return []diag.Text{diag.Textf("%s: read %s as null in %s %s (to keep the text, %s)", path, diag.List(marks.Texts()), noun, diag.List(columns), remedy)}
}
