package diagnose

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/kernel/key"

	"github.com/tenon/tenon/internal/column"
)

// This file finds keys that a spreadsheet has changed: dates that became serial numbers, and ids that lost their last digits.

// keptDigits is how many a spreadsheet keeps of a number.
const keptDigits = 15

func isLongID(cell []byte) bool {
	return len(cell) > keptDigits && len(bytes.Trim(cell, "0123456789")) == 0
}

// serialTime reads, to the second, a number that would be a serial date from 1927 to 2173.
func serialTime(cell []byte) (_ column.DateTime, ok bool) {
	const epochSerial, digits = 25569, len("45420")
	if len(cell) < digits || cell[0]-'1' >= 9 || len(cell) > digits && cell[digits] != '.' {
		return column.DateTime{}, false
	}
	serial, places, ok := column.PlainDecimal(cell)
	days := float64(serial)/float64(column.PowersOfTen[places]) - epochSerial
	return column.DateTime{Seconds: int64(math.Round(days * column.SecondsPerDay)), HasClock: places > 0}, ok && (len(cell) > digits || places == 0)
}

// damageSigns is what one side's cells show.
type damageSigns struct{ serials, dates, zeroedIDs, wholeIDs bool }

func (s *damageSigns) observe(cell []byte) {
	if _, ok := serialTime(cell); ok {
		s.serials = true
	} else if isLongID(cell) {
		zeroed := len(bytes.TrimRight(cell, "0")) <= keptDigits
		s.zeroedIDs, s.wholeIDs = s.zeroedIDs || zeroed, s.wholeIDs || !zeroed
	} else if !s.dates && len(cell) >= len("1/2/24") && bytes.ContainsAny(cell[:len("1/2/24")], "-/. ") {
		s.dates = column.IsDateTime(cell)
	}
}

func (s *damageSigns) merge(o damageSigns) {
	*s = damageSigns{s.serials || o.serials, s.dates || o.dates, s.zeroedIDs || o.zeroedIDs, s.wholeIDs || o.wholeIDs}
}

// suspectedDamage needs every long id of a side to end in zeros, since a tenth of any do by chance.
func suspectedDamage(sides [2]damageSigns) (l loosening) {
	for side, own := range sides {
		if own.serials && sides[1-side].dates {
			l |= serialDates
		}
		if own.zeroedIDs && !own.wholeIDs && sides[1-side].wholeIDs {
			l |= zeroedDigits
		}
	}
	return l
}

// mender makes a damaged part of a key the same as a sound one: it turns serial numbers into dates, and ends every long id in zeros.
type mender struct {
	damage            loosening
	isText, isInteger bool
	out               column.Builder
}

// mend takes parts that a keyer gave.
func (m *mender) mend(parts *column.Vector) *column.Vector {
	out := m.out.StartCopy(parts)
	for i, view := range parts.Views() {
		cell := parts.Bytes(i)
		if !m.isText {
			if id, ok := key.Integer(view); ok && m.isInteger && m.damage&zeroedDigits != 0 && id >= 1e15 {
				out.Views()[i] = key.OfInteger(id - id%int64(column.PowersOfTen[len(strconv.FormatInt(id, 10))-keptDigits]))
			}
		} else if when, ok := serialTime(cell); ok && m.damage&serialDates != 0 {
			m.out.SetAppended(i, append(m.out.Text(), bytes.Replace(when.AppendText(nil), []byte("T"), []byte(" "), 1)...))
		} else if m.damage&zeroedDigits != 0 && isLongID(cell) {
			m.out.SetAppended(i, append(append(m.out.Text(), cell[:keptDigits]...), strings.Repeat("0", len(cell)-keptDigits)...))
		}
	}
	return m.out.Finish()
}
