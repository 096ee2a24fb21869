package column

import "github.com/tenon/tenon/internal/diag"

// Respeller rewrites whole vectors. Its results are valid until its next call.
type Respeller struct {
	out   Builder
	space []byte

	present, untyped Vector
	valid            Bitmap
}

// cellReader is Spelling.respell for one purpose.
type cellReader func(cell []byte) (plain []byte, style Styles, problem diag.Text)

// Values returns a text vector with its cells in the plain spelling. Only rows in active, which is nil for all, count.
func (r *Respeller) Values(s *Spelling, v *Vector, wanted Styles, active Bitmap) (*Vector, *CellError) {
	return r.rewrite(s, v, active, func(cell []byte) ([]byte, Styles, diag.Text) { return s.respell(&r.space, cell, wanted) })
}

// Ordered returns what to compare or put in order in place of a text vector: Text in which missing values are null, and each
// cell that is a value is plain, unless the column IsText.
func (r *Respeller) Ordered(s *Spelling, v *Vector, active Bitmap) (*Vector, *CellError) {
	if s.IsText() {
		return r.rewritePresent(s, v, active, func(cell []byte) ([]byte, Styles, diag.Text) { return s.asWord(&r.space, cell, 0) })
	}
	return r.ByValue(s, v, active)
}

// ByValue is Ordered where the cells are known to be meant as values, however many words there are.
func (r *Respeller) ByValue(s *Spelling, v *Vector, active Bitmap) (*Vector, *CellError) {
	return r.rewritePresent(s, v, active, func(cell []byte) ([]byte, Styles, diag.Text) { return s.sortable(&r.space, cell) })
}

// Paired is Ordered for text that is compared cell by cell with other text. Each pair decides for itself, so numbers and dates are plain.
func (r *Respeller) Paired(s *Spelling, v *Vector, active Bitmap) (*Vector, *CellError) {
	return r.rewritePresent(s, v, active, func(cell []byte) ([]byte, Styles, diag.Text) {
		return s.asWord(&r.space, cell, NumberStyles|DateStyles)
	})
}

// asWord is respell among words, where Infinity and nan are words too. A NUL after one keeps its place among them.
func (s *Spelling) asWord(space *[]byte, cell []byte, wanted Styles) (plain []byte, style Styles, problem diag.Text) {
	if _, ok := NonFinite(cell); ok {
		*space = append(append((*space)[:0], cell...), 0)
		return *space, Loose, ""
	}
	return s.restyle(space, cell, wanted, s.Wary)
}

func (r *Respeller) rewritePresent(s *Spelling, v *Vector, active Bitmap, read cellReader) (*Vector, *CellError) {
	if s == nil {
		return v, nil
	}
	if v.Type.Kind == String {
		v = r.untype(v)
	}
	v, cell := r.Present(s, v)
	if cell != nil {
		return nil, cell
	}
	return r.rewrite(s, v, active, read)
}

// sortable is respell for Ordered.
func (s *Spelling) sortable(space *[]byte, cell []byte) (plain []byte, style Styles, problem diag.Text) {
	if len(cell) == 0 {
		return cell, 0, ""
	}
	plain, style, problem = s.respell(space, cell, anyValue)
	if style&(NumberStyles|DateStyles) != 0 || style&Money != 0 && s.isPriced() || problem != "" {
		var a amount
		if r, err := s.Settle(); err == nil && r.Holds&labels != 0 && a.scan(trimSpaces(cell)) && a.isLettered() {
			return cell, 0, ""
		} else if err == nil && r.Unfit != 0 {
			plain, style, problem = s.respell(space, cell, anyValue&^r.Unfit)
		}
	}
	if style&^Loose != 0 || problem != "" || !mayBeDuration(trimSpaces(cell)) {
		return plain, style, problem
	}
	switch length, ok, err := s.AppendSortableDuration((*space)[:0], cell); {
	case err != nil:
		return cell, 0, unsurveyed(err)
	case ok:
		*space = length
		return length, Loose, ""
	}
	return plain, style, ""
}

// Keys is Values for a column that names the folders of typed files. A Mixed one stays as it is.
func (r *Respeller) Keys(s *Spelling, v *Vector) (*Vector, *CellError) {
	if s == nil || s.Wordy || s.Marked || v.Type.Kind != Text {
		return v, nil
	}
	return r.rewrite(s, v, nil, func(cell []byte) ([]byte, Styles, diag.Text) {
		plain, style, problem := s.respell(&r.space, cell, NumberStyles|DateStyles)
		if style != 0 || problem != "" {
			if reading, _ := s.Settle(); reading.Mixed {
				return cell, 0, ""
			}
		}
		return plain, style, problem
	})
}

func (r *Respeller) untype(v *Vector) *Vector {
	r.untyped = *v
	if v.Dict != nil { // whose own type would count
		r.untyped.Dict = Relabelled(v.Dict, Of(Text))
	}
	r.untyped.Type = Of(Text)
	return &r.untyped
}

func (r *Respeller) rewrite(s *Spelling, v *Vector, active Bitmap, read cellReader) (*Vector, *CellError) {
	if s == nil {
		return v, nil
	}
	cells, changed := cellsOf(v), false
	for i := range v.Len {
		if v.IsNull(i) || active != nil && !active.Get(i) {
			continue
		}
		view := cells.view(i)
		if isCounting(*view) && !s.Dates.Compact || beginsWord(*view) || s.Declared&DecimalComma == 0 && isPlainFraction(view) {
			continue
		}
		cell := view.Bytes(cells.buffers)
		plain, style, problem := read(cell)
		if style == 0 && problem == "" {
			continue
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
			s.null(MarkOf(cell))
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
