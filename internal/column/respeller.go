package column

// Respeller rewrites whole vectors. Its results are valid until its next call.
type Respeller struct {
	out   Builder
	space []byte

	present, untyped Vector
	valid            Bitmap
}

// Values returns a text vector with its cells in the plain spelling. Only rows in active, which is nil for all, count.
func (r *Respeller) Values(s *Spelling, v *Vector, wanted Styles, active Bitmap) (*Vector, *CellError) {
	return r.rewrite(s, v, wanted, active, false)
}

// Compared is Values for cells that each decide how they compare, and of which those that are missing are null.
func (r *Respeller) Compared(s *Spelling, v *Vector, active Bitmap) (*Vector, *CellError) {
	v, cell := r.Present(s, v)
	if cell != nil {
		return nil, cell
	}
	return r.rewrite(s, v, AnyValue, active, false)
}

// Ordered is Compared for a column that is to be put in order. Its result is Text, in which a duration is its seconds.
// A Mixed column keeps its spellings.
func (r *Respeller) Ordered(s *Spelling, v *Vector, active Bitmap) (*Vector, *CellError) {
	if s == nil {
		return v, nil
	}
	if v.Type.Kind == String {
		v = r.untype(v)
	}
	v, cell := r.Present(s, v)
	switch {
	case cell != nil:
		return nil, cell
	case s.Glimpse&^durations == 0 && s.holdsOnlyDurations(v):
		return r.seconds(v), nil
	case s.Wordy:
		return v, nil
	}
	return r.rewrite(s, v, AnyValue, active, true)
}

// Keys is Values for a column that names the folders of typed files. A Mixed one stays as it is.
func (r *Respeller) Keys(s *Spelling, v *Vector) (*Vector, *CellError) {
	if s == nil || s.Wordy || s.Marked || v.Type.Kind != Text {
		return v, nil
	}
	return r.rewrite(s, v, NumberStyles|DateStyles, nil, true)
}

func (r *Respeller) untype(v *Vector) *Vector {
	r.untyped = *v
	if v.Dict != nil { // whose own type would count
		r.untyped.Dict = Relabelled(v.Dict, Of(Text))
	}
	r.untyped.Type = Of(Text)
	return &r.untyped
}

// holdsOnlyDurations surveys the column only if v begins with one.
func (s *Spelling) holdsOnlyDurations(v *Vector) bool {
	for i := range v.Len {
		if !v.IsNull(i) {
			flat, row := v.Entry(i)
			if contentsOf(TrimSpaces(flat.Bytes(row))) != durations {
				return false
			}
			r, _ := s.Settle()
			return r.Holds == durations
		}
	}
	return false
}

// seconds leaves a duration that has months, which has no fixed length, as it is.
func (r *Respeller) seconds(v *Vector) *Vector {
	r.out.Start(v.Type, v.Len)
	r.copyEntries(v)
	for i := range v.Len {
		if flat, row := v.Entry(i); !v.IsNull(i) {
			length, ok := ParseInterval(asString(TrimSpaces(flat.Bytes(row))))
			if nanos, fits := length.Ticks(Nano); ok && fits {
				r.out.SetAppended(i, Int128Of(nanos).AppendDecimal(r.out.Text(), int(Nano)))
			}
		}
	}
	return r.out.Finish()
}

func (r *Respeller) rewrite(s *Spelling, v *Vector, wanted Styles, active Bitmap, unlessMixed bool) (*Vector, *CellError) {
	changed := false
	for i := 0; i < v.Len && s != nil; i++ {
		if v.IsNull(i) || active != nil && !active.Get(i) {
			continue
		}
		flat, row := v.Entry(i)
		plain, style, problem := s.respell(&r.space, flat.Bytes(row), wanted)
		if style == 0 && problem == "" {
			continue
		}
		if unlessMixed {
			if reading, _ := s.Settle(); reading.Mixed {
				return v, nil
			}
		}
		if problem != "" {
			return nil, &CellError{i, string(plain), problem}
		}
		if !changed && v.Dict != nil {
			r.out.Start(v.Type, v.Len)
			r.copyEntries(v)
		} else if !changed {
			r.out.StartCopy(v)
		}
		if changed = true; style == Missing {
			r.out.SetNull(i)
			s.null(MarkOf(flat.Bytes(row)))
		} else {
			r.out.SetBytes(i, plain)
			s.use(style)
		}
	}
	if !changed {
		return v, nil
	}
	return r.out.Finish(), nil
}

func (r *Respeller) copyEntries(v *Vector) {
	for i := range v.Len {
		if flat, row := v.Entry(i); v.IsNull(i) {
			r.out.SetNull(i)
		} else {
			r.out.SetBytes(i, flat.Bytes(row))
		}
	}
}
