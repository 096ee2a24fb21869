package key

import (
	"bytes"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Mixed is the type of a key whose cells compare by value where they are numbers or dates, and otherwise as text.
// It refuses no cell.
const Mixed = "mixed"

// ValueReader gives each number and each date one spelling. It serves one goroutine, and each result is valid until its
// next call.
type ValueReader struct {
	Spelling          *column.Spelling
	plain, upper, out []byte
}

// respell rewrites the numbers and dates of flat text. A cell whose value is in doubt stays as it is.
func (r *ValueReader) respell(b *column.Builder, v *column.Vector) *column.Vector {
	compact := r.Spelling != nil && r.Spelling.Dates.Compact
	b.StartCopy(v)
	for i := range v.Len {
		cell := v.Bytes(i)
		if _, whole := column.PlainInt(cell); len(cell) == 0 || whole && !compact {
			continue
		}
		if date, ok := r.Date(cell); ok {
			b.SetBytes(i, date)
		} else if number, ok := r.number(cell); ok {
			b.SetBytes(i, number)
		}
	}
	return b.Finish()
}

// Date returns a date or a timestamp in ISO 8601, with midnight left out unless it has a zone.
func (r *ValueReader) Date(cell []byte) ([]byte, bool) {
	if len(cell) < len("311224") {
		return nil, false
	}
	plain, problem := r.Spelling.Plain(&r.plain, cell, column.DateStyles)
	if problem != "" || plain[0] > '9' {
		return nil, false
	}
	if bytes.ContainsAny(plain, "tz") { // as case folding leaves them
		r.upper = append(r.upper[:0], plain...)
		for i, c := range r.upper {
			if c == 't' || c == 'z' {
				r.upper[i] = c - 'a' + 'A'
			}
		}
		plain = r.upper
	}
	m, ok := column.ParseDateTime(plain)
	if !ok {
		return nil, false
	}
	m.HasClock = m.Zoned || m.Nanos != 0 || m.Seconds%column.SecondsPerDay != 0
	r.out = m.AppendText(r.out[:0])
	return r.out, true
}

// number returns a number with no sign or zero that it does not need. Among codes, 12E4 is likelier one more of them than
// a number, so a cell with an exponent is none.
func (r *ValueReader) number(cell []byte) ([]byte, bool) {
	if cell[0] > '9' {
		return nil, false
	}
	var number column.Number
	if !r.Spelling.Trusts() || !number.Scan(cell) {
		var problem diag.Text
		if cell, problem = r.Spelling.Plain(&r.plain, cell, column.NumberStyles); problem != "" || !number.Scan(cell) {
			return nil, false
		}
	}
	if bytes.ContainsAny(cell, "eE") {
		return nil, false
	}
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(cell, "+-0"), []byte{'.'})
	if r.out = r.out[:0]; number.Sign() < 0 {
		r.out = append(r.out, '-')
	}
	if r.out = append(r.out, whole...); len(whole) == 0 {
		r.out = append(r.out, '0')
	}
	if fraction = bytes.TrimRight(fraction, "0"); len(fraction) > 0 {
		r.out = append(append(r.out, '.'), fraction...)
	}
	return r.out, true
}
