package column

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// This file says when a cell of untyped text stands for no value.

// Marks is a set of the usual marks for a missing value.
type Marks uint8

// markTexts has one for each bit of Marks.
var markTexts = [...]string{"", "NA", "N/A", "NULL", `\N`, "#N/A"}

// Texts returns the marks as they are usually written.
func (m Marks) Texts() (texts []string) {
	for ; m != 0; m &= m - 1 {
		texts = append(texts, markTexts[bits.TrailingZeros8(uint8(m))])
	}
	return texts
}

// MarkOf returns the mark that a cell is, in any letter case and with any spaces around it, or 0.
func MarkOf(cell []byte) Marks {
	if cell = trimSpaces(cell); len(cell) <= len("NULL") {
		for i, text := range markTexts {
			if len(text) == len(cell) && strings.EqualFold(text, asString(cell)) {
				return 1 << i
			}
		}
	}
	return 0
}

// beginsMark says which first bytes a mark may have. That of an empty view is 0.
var beginsMark = [256]bool{0: true, 'N': true, 'n': true, '\\': true, '#': true, ' ': true, '\t': true, 0xc2: true, 0xe2: true}

// marksAreNull reports whether the column has values, and nothing else but marks. Every operation gets the same answer, but for
// what Initials and Presumed say.
func (s *Spelling) marksAreNull(wanted Styles) (_ bool, problem diag.Text) {
	value := values
	if wanted&Initials != 0 {
		value |= initials
	}
	if wanted&Presumed != 0 && s.Glimpse&value != 0 {
		return true, ""
	} else if s.Glimpse&words != 0 {
		return false, ""
	}
	switch r, err := s.Settle(); {
	case err != nil:
		return false, unsurveyed(err)
	case r.Holds&words != 0:
		return false, ""
	case r.Partial:
		return false, diag.Textf("may be text or a missing value, and its column cannot be read again to tell; %v", opt.Types.Pass())
	case r.Holds&initials&^value != 0:
		return r.Holds.initialsAreBools(), ""
	default:
		return r.Holds&value != 0, ""
	}
}

// MarkIsText completes a sentence that begins with a mark which is not null.
const MarkIsText = "is text and not a missing value, since its column as a whole has other text too; nullif() makes it null"

// Nulled returns the marks that have been read as null.
func (s *Spelling) Nulled() Marks { return Marks(s.nulled.Load()) }

// null records that a mark has been read as null. Of several columns that make up this one, only those that have it are told:
// marksAreNull has surveyed them all.
func (s *Spelling) null(marks Marks) {
	if s == nil || s.Nulled()&marks == marks {
		return
	}
	s.nulled.Or(uint32(marks))
	for _, part := range s.parts {
		if len(s.parts) == 1 {
			part.null(marks)
		} else if r, _ := part.Settle(); r.Marks&marks != 0 {
			part.null(r.Marks & marks)
		}
	}
}

// MayLackValues reports whether Present could change a vector of the column.
func (s *Spelling) MayLackValues() bool { return s != nil && s.Glimpse&words == 0 }

// Present returns a text vector with null in place of its marks, if its column has nothing else but values.
// Cells that are spelt as one of kept stay.
func (r *Respeller) Present(s *Spelling, v *Vector, kept ...string) (*Vector, *CellError) {
	if !s.MayLackValues() {
		return v, nil
	}
	var found Marks
	cells := cellsOf(v)
	for i := range v.Len {
		view := cells.view(i)
		if !beginsMark[byte(view.Head>>32)] || v.IsNull(i) {
			continue
		}
		cell := view.Bytes(cells.buffers)
		mark := MarkOf(cell)
		if mark == 0 || slices.Contains(kept, asString(cell)) {
			continue
		}
		if found == 0 {
			if null, problem := s.marksAreNull(0); problem != "" {
				return nil, &CellError{i, string(cell), problem}
			} else if !null {
				return v, nil
			}
			r.valid = r.valid.Filled(v.Len)
			copy(r.valid, v.Valid)
		}
		found |= mark
		r.valid.Clear(i)
	}
	if found == 0 {
		return v, nil
	}
	s.null(found)
	r.present = *v
	r.present.Valid = r.valid
	return &r.present, nil
}

// typesMarks reports whether the column's marks may be null in a typed format.
func (s *Spelling) typesMarks() bool { return s.MayLackValues() && !s.Marked && !s.Key && !s.Grouped }

// Company is what some cells that are to be put in order have among them. The zero value has seen none.
type Company uint8

const (
	withValue Company = 1 << iota
	withMark
	withWord
)

// Accompany adds each cell of a text vector in the plain spelling to the company of its group.
func Accompany(companies []Company, groups []uint32, v *Vector) {
	cells := cellsOf(v)
	for row, group := range groups {
		switch c := &companies[group]; {
		case v.IsNull(row):
		case isCounting(*cells.view(row)): // which need not wait for the company to be loaded
			*c |= withValue
		case *c&withWord == 0:
			*c = c.With(cells.view(row).Bytes(cells.buffers))
		}
	}
}

// With adds a cell that is in the plain spelling, and not null.
func (c Company) With(cell []byte) Company {
	switch {
	case c&withWord != 0:
		return c
	case isBare(cell):
		return c | withValue
	case MarkOf(cell) != 0:
		return c | withMark
	case contentsOf(cell)&values != 0:
		return c | withValue
	}
	return c | withWord
}

// HasStrayMark reports whether the cells are values and marks that are text. Such a mark is then no answer to which is least or greatest.
func (c Company) HasStrayMark() bool { return c == withValue|withMark }
