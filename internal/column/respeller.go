package column

// Respeller rewrites whole vectors. Its results are valid until its next call.
type Respeller struct {
	out   Builder
	space []byte
}

// Values returns a text vector with its cells in the plain spelling. Only rows in active, which is nil for all, count.
func (r *Respeller) Values(s *Spelling, v *Vector, wanted Styles, active Bitmap) (*Vector, *CellError) {
	return r.rewrite(s, v, wanted, active, false)
}

// Ordered is Values for a column that is to be put in order. A Mixed one stays as it is.
func (r *Respeller) Ordered(s *Spelling, v *Vector, active Bitmap) (*Vector, *CellError) {
	if s == nil || s.Wordy {
		return v, nil
	}
	return r.rewrite(s, v, NumberStyles|DateStyles, active, true)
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
		changed = true
		r.out.SetBytes(i, plain)
		s.use(style)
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
