package column

// This file gives a spelling to a column that is made from others.

// commonSpelling returns the spelling of a column that has the cells of two others. It allows every style that either does.
func commonSpelling(a, b Type) *Spelling {
	var parts []*Spelling
	for _, t := range []Type{a, b} {
		if t.Untyped() || t.Kind.IsFloat() || t.Kind == Decimal { // no other prints a point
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
			s.Allow(part.Outlook)
		}
	}
	if a.Spelling != nil && b.Spelling != nil && a.Spelling.Declared == b.Spelling.Declared && a.Spelling.Dates == b.Spelling.Dates {
		s.Declared, s.Dates = a.Spelling.Declared, a.Spelling.Dates
	}
	s.Survey = s.surveyParts
	return s
}

// Edited returns the spelling of text that is made from the column's. The edit may have changed the decimal mark, or have
// taken off a currency or a unit. Whether marks are null is still for the file's column to say.
func (s *Spelling) Edited() *Spelling {
	if s == nil {
		return nil
	}
	edited := &Spelling{Outlook: s.Outlook, parts: []*Spelling{s}, edited: true, Survey: func() (Reading, error) {
		r, err := s.Settle()
		r.Styles, r.Unknown, r.Holds = r.Styles|NumberStyles, r.Unknown&^NumberStyles, r.Holds&^codes
		return r, err
	}}
	edited.Marked, edited.Key, edited.Floats, edited.Glimpse = false, false, false, s.Glimpse&^(codes|money|lettered)
	return edited
}

// AsGroupKey returns the spelling of the column's distinct cells.
func (s *Spelling) AsGroupKey() *Spelling {
	if !s.typesMarks() {
		return s
	}
	key := s.Copy()
	key.Grouped = true
	return key
}

// Narrowed returns the spelling of a column that has some of this one's cells, of which all is the evidence.
func (s *Spelling) Narrowed(all Evidence) *Spelling {
	if s == nil || all.holds == 0 {
		return s
	}
	narrow := s.Copy()
	narrow.Tally = all.Tally()
	narrow.Glimpse, narrow.Survey = all.holds, func() (Reading, error) {
		r, err := s.Settle()
		r.Holds, r.Marks, r.Currencies, r.Partial = all.holds, all.marks, all.currencies, false
		return r, err
	}
	return narrow
}

// WithText returns the spelling of the column with a constant among its cells. One that looks like a mark is meant as text.
func (s *Spelling) WithText(constant []byte) *Spelling {
	if s == nil || isAmong(constant, values) {
		return s
	}
	wider := s.Copy()
	wider.Glimpse |= words
	return wider
}

// Kept returns the spelling of cells that outlive their file. What can no longer be read from that is taken from them.
func (s *Spelling) Kept(cells *Vector) *Spelling {
	if s == nil {
		return nil
	}
	return &Spelling{Outlook: s.Outlook, Survey: func() (Reading, error) {
		r, err := s.Settle()
		if r.Partial {
			var evidence Evidence
			evidence.ObserveAll(cells, s.Dates)
			r.Holds, r.Marks, r.Currencies, r.Partial = r.Holds|evidence.holds, evidence.marks, r.Currencies.or(evidence.currencies), false
		}
		return r, err
	}}
}

// Copy returns a spelling that reads cells as s does, and whose Outlook may be changed before it is in use.
func (s *Spelling) Copy() *Spelling {
	if s == nil {
		return &Spelling{Survey: s.Settle}
	}
	return &Spelling{Outlook: s.Outlook, parts: []*Spelling{s}, edited: s.edited, Survey: s.Settle}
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
