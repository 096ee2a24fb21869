package column

import (
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/diag"
)

// Styles is a set of ways to spell numbers and dates.
type Styles uint16

// The styles.
const (
	DecimalPoint Styles = 1 << iota // 1,299.99
	DecimalComma                    // 1.299,99
	DayFirst
	MonthFirst
	YearFirst
	Loose   // spaces around a value, or a minus sign that is typographic or follows the number
	Money   // a currency, or brackets for a minus sign
	Missing // a mark for a missing value, whose plain spelling is empty
	// These two widen Missing: to marks among t and f, and to any marks if the first cells show a value.
	Initials
	Presumed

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
	// Unfit has the families of styles in which cells only seem to be spelt, as no one style fits all that look alike.
	Unfit Styles

	Holds      Contents
	Marks      Marks
	Currencies Currencies
	Tally      Tally
	// Partial says that those four are of only some of the cells.
	Partial bool
}

// Or returns the reading of a column that has the cells of two.
func (r Reading) Or(other Reading) Reading {
	return Reading{
		r.Styles | other.Styles, r.Unknown | other.Unknown, r.Mixed || other.Mixed, r.Unfit | other.Unfit,
		r.Holds | other.Holds, r.Marks | other.Marks, r.Currencies.or(other.Currencies), r.Tally.plus(other.Tally), r.Partial || other.Partial,
	}
}

// Outlook is what is known of a column before its rows are read: from options, from its file, and from its first cells.
type Outlook struct {
	// Declared has the styles that the user chose, and Dates the details of a declared date style.
	Declared Styles
	Dates    DatePattern
	// Wary says that 1.500 may be a whole number, though it parses as a plain one.
	Wary bool
	// Wordy says that the column is already known to be Mixed, and Glimpse is what it is known to hold.
	Wordy   bool
	Glimpse Contents
	// Tally is of its first cells.
	Tally Tally
	// Doubted says that the first cells, or their file, show that a survey may be needed.
	Doubted bool
	// Spaced says that the column is words, in a file that has a space after each delimiter.
	Spaced bool

	// These narrow the type that the column is given in a typed format. Marked says that its file marks cells as text, so that
	// it stays text; Key that it names folders, and so is integers, dates or text; Floats that its numbers are float64; and
	// Grouped that its cells tell groups apart, so that its marks are text.
	Marked, Key, Floats, Grouped bool
}

// Allow widens the outlook by that of more cells.
func (o *Outlook) Allow(other Outlook) {
	o.Wary, o.Wordy, o.Doubted, o.Glimpse = o.Wary || other.Wary, o.Wordy || other.Wordy, o.Doubted || other.Doubted, o.Glimpse|other.Glimpse
	o.Marked, o.Key, o.Floats = o.Marked || other.Marked, o.Key || other.Key, o.Floats || other.Floats
	o.Grouped, o.Spaced = o.Grouped || other.Grouped, o.Spaced || other.Spaced
	o.Tally = o.Tally.plus(other.Tally)
}

// IsText reports whether the column's first cells have as many words as values, so that the others only look like values.
func (s *Spelling) IsText() bool { return s != nil && s.Tally.IsText() }

// Seems reports whether the column's first cells are all values that a type of the kind could hold.
func (s *Spelling) Seems(k Kind) bool {
	allowed := map[Kind]Contents{Bool: bools, Date: dateTimes, Timestamp: dateTimes | wallClocks | instants}[k]
	if k.IsNumber() {
		allowed = numbers | fractions
	}
	return s != nil && s.Glimpse != 0 && s.Glimpse&^allowed == 0
}

// SeemsZoneless reports whether the column's first cells are all dates, or times without a zone.
func (s *Spelling) SeemsZoneless() bool { return s.Seems(Timestamp) && s.Glimpse&instants == 0 }

// RespellsTimes reports whether the column's first cells are times, of which one may be written in several ways.
func (s *Spelling) RespellsTimes() bool {
	return s.Seems(Timestamp) && (s.Doubted || s.Declared&DateStyles != 0 || !s.Seems(Date))
}

// MayBeLabels reports whether the column's first cells have amounts such as MAD 101, which beside text are no amounts.
func (s *Spelling) MayBeLabels() bool { return s != nil && s.Glimpse&lettered != 0 }

// Unsurveyed returns the reading of a column that cannot be read again.
func (o *Outlook) Unsurveyed() Reading {
	return Reading{Unknown: NumberStyles | DateStyles, Mixed: o.Wordy, Holds: o.Glimpse, Tally: o.Tally, Partial: true}
}

// Spelling is the one reading of a column of untyped text. Whatever parses its cells first passes them through Plain, and
// whatever tests or orders them, through a Respeller. The column is surveyed only when a cell is met whose value depends on the
// others, so a plain file never is.
//
// A nil Spelling is the plain one. The exported fields must not change once it is in use.
type Spelling struct {
	Outlook
	// Survey reads the whole column. It is called at most once.
	Survey func() (Reading, error)

	parts                         []*Spelling // of a column made of others
	once                          sync.Once
	reading                       Reading
	failure                       error
	edited                        bool
	wanted, ordered, kept, priced atomic.Bool
	used, nulled                  atomic.Uint32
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

// WantOrder is Want for a column that will be put in order, in which values count even among a few words.
func (s *Spelling) WantOrder() *Spelling {
	if s != nil && !s.ordered.Swap(true) {
		for _, part := range s.parts {
			part.WantOrder()
		}
	}
	return s.Want()
}

// Wanted reports whether Want has been called.
func (s *Spelling) Wanted() bool { return s.wanted.Load() }

// MayNeedSurvey reports whether the column's values are needed, and its first cells do not show it to be plain text.
func (s *Spelling) MayNeedSurvey() bool {
	return s != nil && s.Wanted() && (s.Doubted || !s.Wordy || s.Glimpse&words == 0 || s.ordered.Load() && !s.IsText())
}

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

// MightRespell reports whether text is a number or a date in any of the styles, or an amount.
func (s *Spelling) MightRespell(text []byte) bool {
	return s != nil && len(text) > 0 && (s.Dates.fitting(nil, text) != 0 || new(amount).scan(trimSpaces(text)))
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

// Failure returns what stopped the column's survey, if anything did. No survey may be under way.
func (s *Spelling) Failure() error {
	if s == nil {
		return nil
	}
	return s.failure
}

func unsurveyed(err error) (problem diag.Text) {
	return diag.Textf("cannot be checked against the rest of its column: %s", err)
}
