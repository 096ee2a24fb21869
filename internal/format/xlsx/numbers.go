package xlsx

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
)

// sheetDigits is how many significant digits a spreadsheet shows.
const sheetDigits = 15

// numberFormat is what a cell's format says of its value, and not only of its looks.
type numberFormat struct {
	style
	digits int // that a whole number is padded to with zeros, as a postal code is
}

// formatOf takes a format's number and, unless it is built in, its code.
func formatOf(id, code string) numberFormat {
	f := numberFormat{style: styleOf(id, code)}
	if positive, _, _ := strings.Cut(literals().ReplaceAllString(code, ""), ";"); strings.Trim(positive, "0- ") == "" {
		f.digits = strings.Count(positive, "0")
	}
	return f
}

// number returns the time that a stored number stands for, or else its digits. A fraction has those that a spreadsheet shows,
// since the others are the noise of binary arithmetic: 3 × 19.9 is stored as 59.699999999999996.
func (w *workbook) number(stored []byte, f numberFormat) cell {
	value, err := strconv.ParseFloat(string(stored), 64)
	if err != nil {
		return cell{stored, numberCell}
	}
	if text, ok := f.appendTime(nil, value, w.since1904); ok {
		switch {
		case f.style == durationStyle:
			return cell{text, durationCell}
		case bytes.IndexByte(text, '-') < 0:
			return cell{text, clockCell}
		}
		return cell{text, dateTimeCell}
	}
	if value != math.Trunc(value) && len(stored) > sheetDigits && !w.isOwn {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', sheetDigits, 64), 64)
	}
	text, fraction, _ := bytes.Cut(stored, []byte{'.'})
	switch {
	case len(bytes.Trim(fraction, "0")) == 0 && len(text) > 0 && !bytes.ContainsAny(text, "eE"): // whole, however long
	case value == math.Trunc(value) && math.Abs(value) < 1<<53:
		text = strconv.AppendInt(nil, int64(value), 10)
	case w.decimalComma:
		return cell{bytes.Replace(column.AppendFloat(nil, value, 64), []byte{'.'}, []byte{','}, 1), numberCell}
	default:
		return cell{column.AppendFloat(nil, value, 64), numberCell}
	}
	if digits := bytes.TrimPrefix(text, []byte{'-'}); len(digits) < f.digits {
		return cell{slices.Concat(text[:len(text)-len(digits)], bytes.Repeat([]byte{'0'}, f.digits-len(digits)), digits), paddedCell}
	}
	return cell{text, numberCell}
}
