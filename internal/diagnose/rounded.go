package diagnose

import (
	"bytes"
	"unicode"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// roundedIDs has, for each side, the least cell of one part of the key that a spreadsheet has rounded, if any.
type roundedIDs [2]string

func (r *roundedIDs) add(side int, cell []byte) {
	if len(cell) > 0 && (r[side] == "" || string(cell) < r[side]) {
		r[side] = string(cell)
	}
}

// observe takes flat text.
func (r *roundedIDs) observe(side int, v *column.Vector) {
	isPadding := func(c rune) bool { return c <= ' ' || c > unicode.MaxASCII }
	for i := range v.Len {
		if cell := v.Bytes(i); len(cell) >= len("1E+15") && bytes.IndexByte(cell, '+') > 0 && !v.IsNull(i) {
			if cell = bytes.TrimFunc(cell, isPadding); isRounded(cell) {
				r.add(side, cell)
			}
		}
	}
}

// isRounded reports whether a cell is like 1.23E+15, as a spreadsheet shows and then saves a long number.
func isRounded(cell []byte) bool {
	const exponent = len("E+15")
	at := len(cell) - exponent
	if at < 1 || cell[at+1] != '+' || cell[at]|0x20 != 'e' || cell[0]-'1' > 8 {
		return false
	}
	power, ok := column.PlainInt(cell[at+2:])
	fraction := cell[1:at]
	if len(fraction) > 0 {
		ok, fraction = ok && (fraction[0] == '.' || fraction[0] == ','), fraction[1:]
	}
	return ok && int64(len(fraction)) < power && len(bytes.Trim(fraction, "0123456789")) == 0
}

// warnOfRounded tells where rounded ids can match: each other, or by value any id.
func (c *checker) warnOfRounded() {
	for part, ids := range c.rounded {
		name := c.given.fields[left][part].Name
		switch cell := max(ids[left], ids[right]); {
		case cell != "" && !c.given.rules[left][part].IsText():
			c.warnf("%q has ids that a spreadsheet rounded, such as %s, and is compared by value, so they may match the wrong rows. "+
				"To prevent that, %v.", name, diag.Quote(cell), opt.KeyType.Pass("mixed"))
		case ids[left] != "" && ids[right] != "":
			c.warnf("Both sides of %q have ids that a spreadsheet rounded, such as %s. Different ids round alike, so they may match the wrong rows: "+
				"export the columns again, as text.", name, diag.Quote(cell))
		}
	}
}
