package column

import (
	"math/bits"
	"strings"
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
	if cell = TrimSpaces(cell); len(cell) <= len("NULL") {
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

// marksAreNull reports whether the column has values, and nothing else but marks. An operation that parses the cells is stopped
// by any other text that it meets, so for that one value is enough, and the first rows spare it the survey.
func (s *Spelling) marksAreNull(parsing bool) (_ bool, problem string) {
	decide := func(holds Contents) (null, settled bool) {
		if parsing {
			return holds&(values|likelyValues) != 0, holds&(values|likelyValues) != 0
		}
		return holds&values != 0 && holds&words == 0, holds&words != 0
	}
	if null, settled := decide(s.Glimpse); settled {
		return null, ""
	}
	r, err := s.Settle()
	null, settled := decide(r.Holds)
	switch {
	case err != nil:
		return false, unsurveyed(err)
	case r.Partial && !settled:
		return false, "may be text or a missing value, and its column cannot be read again to tell; pass --types"
	}
	return null, ""
}

// Nulled returns the marks that have been read as null.
func (s *Spelling) Nulled() Marks { return Marks(s.nulled.Load()) }

// null records that a mark has been read as null. Of several columns that make up this one, only those that have it are told.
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
func (s *Spelling) MayLackValues() bool { return s != nil && !s.IsText() }

// Present returns a text vector with null in place of its marks, if its column has nothing else but values.
func (r *Respeller) Present(s *Spelling, v *Vector) (*Vector, *CellError) {
	if !s.MayLackValues() {
		return v, nil
	}
	var found Marks
	flat := v
	if v.Dict != nil {
		flat = v.Dict
	}
	views := flat.Views()
	for i := range v.Len {
		row := i
		if v.Dict != nil {
			row = int(v.Codes()[i])
		}
		if !beginsMark[byte(views[row].Head>>32)] || v.IsNull(i) {
			continue
		}
		mark := MarkOf(flat.Bytes(row))
		if mark == 0 {
			continue
		}
		if found == 0 {
			if null, problem := s.marksAreNull(false); problem != "" {
				return nil, &CellError{i, string(flat.Bytes(row)), problem}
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

// typesMarks reports whether the column's marks may be null in a typed format. Text that is marked as such, or names a
// folder, keeps every cell.
func (s *Spelling) typesMarks() bool { return s.MayLackValues() && !s.Marked && !s.Key }

// Typed is Present for a column of any type t on its way to a typed format.
func (r *Respeller) Typed(t Type, v *Vector) (*Vector, *CellError) {
	if t.Kind != Text || !t.Spelling.typesMarks() {
		return v, nil
	}
	return r.Present(t.Spelling, v)
}
