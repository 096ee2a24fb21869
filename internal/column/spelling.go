package column

import (
	"bytes"
	"sync"
	"sync/atomic"
)

// Styles is a set of ways to spell numbers and dates.
type Styles uint8

// The styles.
const (
	DecimalPoint Styles = 1 << iota // 1,299.99
	DecimalComma                    // 1.299,99
	DayFirst
	MonthFirst
	YearFirst

	NumberStyles = DecimalPoint | DecimalComma
	DateStyles   = DayFirst | MonthFirst | YearFirst
)

// Reading is what a whole column allows.
type Reading struct {
	Styles Styles
	// Unknown has the styles that could not be checked against the whole column.
	Unknown Styles
	// Mixed says that some cells are neither numbers nor dates, or that no one style fits them all.
	Mixed bool
}

// Or returns the reading of a column that has the cells of two.
func (r Reading) Or(other Reading) Reading {
	return Reading{r.Styles | other.Styles, r.Unknown | other.Unknown, r.Mixed || other.Mixed}
}

// Spelling says how a column of untyped text spells its numbers and dates. Whatever parses its cells first passes them
// through Plain. The column is surveyed only when a cell is met whose value depends on the others, so a plain file never is.
//
// A nil Spelling is the plain one. The exported fields must not change once it is in use.
type Spelling struct {
	// Declared has the styles that the user chose, and Dates the details of a declared date style.
	Declared Styles
	Dates    DatePattern
	// Wary says that 1.500 may be a whole number, though it parses as a plain one.
	Wary bool
	// Wordy says that the column is already known to be Mixed.
	Wordy bool
	// Marked says that the file marks as text a cell that reads as a number, so that the column is never given a type.
	Marked bool
	// Doubted says that the first cells, or their file, show that a survey may be needed.
	Doubted bool
	// Survey reads the whole column. It is called at most once.
	Survey func() (Reading, error)

	parts        []*Spelling // of a column made of others
	once         sync.Once
	reading      Reading
	failure      error
	wanted, kept atomic.Bool
	used         atomic.Uint32
}

// Want says, before any row is read, that the column's values will be needed. It returns s.
func (s *Spelling) Want() *Spelling {
	if s != nil && !s.wanted.Swap(true) {
		for _, part := range s.parts {
			part.Want()
		}
	}
	return s
}

// Wanted reports whether Want has been called.
func (s *Spelling) Wanted() bool { return s.wanted.Load() }

// Used returns the styles in which cells have been read that were not plain, and whether doubt has kept the column text.
func (s *Spelling) Used() (styles Styles, keptAsText bool) {
	return Styles(s.used.Load()), s.kept.Load()
}

// KeepAsText records that doubt has kept the column text.
func (s *Spelling) KeepAsText() {
	if s != nil && !s.kept.Swap(true) {
		for _, part := range s.parts {
			part.KeepAsText()
		}
	}
}

func (s *Spelling) use(styles Styles) {
	if s != nil && Styles(s.used.Load())&styles != styles {
		s.used.Or(uint32(styles))
		for _, part := range s.parts {
			part.use(styles)
		}
	}
}

// Trusts reports whether a cell that parses as it stands needs no call of Plain.
func (s *Spelling) Trusts() bool { return s == nil || !s.Wary }

// MightRespell reports whether text is a number or a date in any of the styles.
func (s *Spelling) MightRespell(text []byte) bool {
	return s != nil && len(text) > 0 && s.Dates.fitting(nil, text) != 0
}

// commonSpelling returns the spelling of a column that has the cells of two others. It allows every style that either does.
func commonSpelling(a, b Type) *Spelling {
	var parts []*Spelling
	for _, t := range []Type{a, b} {
		if t.Kind == Text || t.Kind.IsFloat() || t.Kind == Decimal { // no other prints a point
			parts = append(parts, t.Spelling)
		}
	}
	switch {
	case a.Spelling == b.Spelling:
		return a.Spelling
	case len(parts) == 1:
		return parts[0]
	}
	s := &Spelling{parts: parts}
	for _, part := range parts {
		if part != nil {
			s.Wary, s.Wordy, s.Marked = s.Wary || part.Wary, s.Wordy || part.Wordy, s.Marked || part.Marked
		}
	}
	if a.Spelling != nil && b.Spelling != nil && a.Spelling.Declared == b.Spelling.Declared && a.Spelling.Dates == b.Spelling.Dates {
		s.Declared, s.Dates = a.Spelling.Declared, a.Spelling.Dates
	}
	s.Survey = s.surveyParts
	return s
}

// Edited returns the spelling of text that is made from the column's. The edit may have changed the decimal mark.
func (s *Spelling) Edited() *Spelling {
	if s == nil {
		return nil
	}
	return &Spelling{Declared: s.Declared, Dates: s.Dates, Wary: s.Wary, Wordy: s.Wordy, parts: []*Spelling{s}, Survey: func() (Reading, error) {
		r, err := s.Settle()
		r.Styles, r.Unknown = r.Styles|NumberStyles, r.Unknown&^NumberStyles
		return r, err
	}}
}

func (s *Spelling) surveyParts() (all Reading, err error) {
	for _, part := range s.parts {
		r, err := part.Settle()
		if err != nil {
			return all, err
		}
		all = all.Or(r)
	}
	return all, nil
}

// Settle returns what the whole column allows, and surveys it the first time.
func (s *Spelling) Settle() (Reading, error) {
	if s == nil {
		return Reading{Styles: DecimalPoint}, nil
	}
	s.once.Do(func() {
		s.reading, s.failure = s.Survey()
		for _, family := range []Styles{NumberStyles, DateStyles} {
			if declared := s.Declared & family; declared != 0 {
				s.reading.Styles, s.reading.Unknown = s.reading.Styles&^family|declared, s.reading.Unknown&^family
			}
		}
	})
	return s.reading, s.failure
}

// Plain returns a cell in the plain spelling, if it is in one of the wanted styles that its column allows, and otherwise as
// it is. The result may lie in *space. A problem completes a sentence that begins with a cell whose value is in doubt.
func (s *Spelling) Plain(space *[]byte, cell []byte, wanted Styles) (plain []byte, problem string) {
	plain, style, problem := s.respell(space, cell, wanted)
	s.use(style)
	return plain, problem
}

// respell is Plain, but leaves no record. It returns the style of a cell that it changes.
func (s *Spelling) respell(space *[]byte, cell []byte, wanted Styles) (plain []byte, style Styles, problem string) {
	if s == nil || len(cell) == 0 {
		return cell, 0, ""
	}
	compact := s.Dates.Compact && wanted == DateStyles
	if shape := shapeOf(cell); shape == wordShape || shape == isoShape || shape == wholeShape && !compact || shape == pointShape && !s.Wary {
		return cell, 0, ""
	} else if shape == pointShape && !mayBeGrouped(cell) {
		if s.Declared&wanted&DecimalComma != 0 {
			problem = "has a decimal point, and --decimal-comma was passed"
		}
		return cell, 0, problem
	}
	var texts [2][48]byte
	fitting := wanted & s.Dates.fitting(texts[0][:0], cell)
	if fitting == 0 {
		return cell, 0, ""
	}
	family := NumberStyles
	if fitting&family == 0 {
		family = DateStyles
	}
	r := Reading{Styles: s.Declared}
	if s.Declared&family == 0 {
		var err error
		if r, err = s.Settle(); err != nil {
			return cell, 0, "cannot be checked against the rest of its column: " + err.Error()
		}
	}
	if r.Unknown&fitting != 0 {
		return cell, 0, "is not spelt plainly, and other cells of its column may have been read as if all were; " + s.remedy(family)
	}
	for next := DecimalPoint; next <= YearFirst; next <<= 1 {
		if fitting&r.Styles&next == 0 {
			continue
		}
		text, _ := s.Dates.appendPlain(texts[0][:0], cell, next)
		if style != 0 && !bytes.Equal(text, plain) {
			return cell, 0, "may be " + string(plain) + " or " + string(text) + "; " + s.remedy(family)
		}
		plain, style = append(texts[1][:0], text...), style|next
	}
	if style == 0 {
		return cell, 0, "is not in a spelling that its whole column allows; " + s.remedy(family)
	}
	if bytes.Equal(plain, cell) {
		return cell, 0, ""
	}
	*space = append((*space)[:0], plain...)
	return *space, style, ""
}

func (s *Spelling) remedy(family Styles) string {
	text := "pass --decimal-comma or --decimal-comma=false"
	switch {
	case s.Declared&family != 0 && family == DateStyles:
		text = "check --date-format"
	case s.Declared&family != 0:
		text = "check --decimal-comma"
	case family == DateStyles:
		text = "pass --date-format, such as DD/MM/YYYY or MM/DD/YYYY"
	}
	if len(s.parts) > 1 {
		text += "; if the column is made of others that differ, give them --types"
	}
	return text
}
