package column

import (
	"bytes"
	"cmp"
)

// MayBeSameNumber is a quick test that two cells which differ must pass to be one number: they have the same significant digits.
func MayBeSameNumber(a, b []byte) bool {
	const longestNumber = 64
	if len(a) == 0 || len(b) == 0 || max(len(a), len(b)) > longestNumber {
		return false
	}
	if !isDigit(a[len(a)-1]) {
		if x, ok := NonFinite(a); ok {
			y, ok := NonFinite(b)
			return ok && cmp.Compare(x, y) == 0
		}
	}
	if isLetter(a[0]) && (len(a) < 2 || !mayFollowSign(a)) {
		return false
	}
	i, j := firstFigure(a), firstFigure(b)
	for ; i < len(a) && j < len(b); i, j = nextFigure(a, i), nextFigure(b, j) {
		if a[i] != b[j] {
			return false
		}
	}
	return pastZeros(a, i) == len(a) && pastZeros(b, j) == len(b) && bytes.ContainsAny(a, "0123456789")
}

// firstFigure returns the place of the first digit that is not 0, or the end.
func firstFigure(text []byte) (i int) {
	for i < len(text) && !isDigit(text[i]) {
		i++
	}
	return pastZeros(text, i)
}

func pastZeros(text []byte, i int) int {
	for i < len(text) && text[i] == '0' {
		i = nextFigure(text, i)
	}
	return i
}

// nextFigure returns the place of the digit after that at i, or the end if there is none before an exponent.
func nextFigure(text []byte, i int) int {
	for i++; i < len(text) && !isDigit(text[i]); i++ {
		if text[i]|0x20 == 'e' {
			return len(text)
		}
	}
	return i
}

// SameNumber reports whether two cells, each in its column's spelling, are one number. A zero-padded cell is a code, and amounts in
// two currencies differ. If a cell's value is in doubt, the error's Row says which of the two it is.
func SameNumber(spellings [2]*Spelling, cells [2][]byte) (bool, *CellError) {
	if _, ok := NonFinite(cells[0]); ok {
		return MayBeSameNumber(cells[0], cells[1]), nil
	}
	var amounts [2]amount
	var numbers [2]Number
	for i, cell := range cells {
		if !amounts[i].scan(trimSpaces(cell)) {
			amounts[i] = amount{digits: cell}
		}
	}
	if a, b := amounts[0].currency, amounts[1].currency; a != nil && b != nil && !bytes.Equal(a, b) {
		return false, nil
	}
	for i, a := range amounts {
		plain, _, problem := spellings[i].respell(new([]byte), a.digits, NumberStyles|Loose)
		if problem != "" {
			return false, &CellError{i, string(cells[i]), problem}
		}
		if !numbers[i].Scan(plain) || numbers[i].ZeroPadded {
			return false, nil
		}
		numbers[i].negative = numbers[i].negative || a.negative
	}
	return bytes.Equal(numbers[0].AppendCanonical(nil), numbers[1].AppendCanonical(nil)), nil
}

// MayBeSameDateTime is a quick test that two cells which differ must pass to be one date or time. Two that are in the same ISO layout fail it.
func MayBeSameDateTime(a, b []byte) bool {
	const date, wallClock = len("2024-02-29"), len("2024-02-29T15:04:05")
	isISO := func(cell []byte) bool { return len(cell) >= date && cell[4] == '-' && cell[7] == '-' }
	if min(len(a), len(b)) < len("1/2/2024") || !isDigit(a[0]) && !isDigit(b[0]) {
		return false
	} else if !isISO(a) || !isISO(b) {
		return (isISO(a) || isISO(b) || len(a) != len(b)) && shapeOf(a) >= isoShape && shapeOf(b) >= isoShape
	}
	n := len(a)
	return n != len(b) || n > date && (a[date] != b[date] || n >= wallClock && hasOffset(a))
}

func hasOffset(timestamp []byte) bool { return bytes.ContainsAny(timestamp[len("2024-02-29T"):], "+-") }

// SameDateTime is SameNumber for dates and timestamps. A date is its midnight. Doubt of a cell's order is an error only if
// one of the orders makes the two the same.
func SameDateTime(spellings [2]*Spelling, cells [2][]byte) (bool, *CellError) {
	for _, order := range []Styles{DayFirst, MonthFirst} {
		var dateTimes [2]DateTime
		var doubt *CellError
		for i, cell := range cells {
			plain, _, problem := spellings[i].respell(new([]byte), cell, DateStyles|Loose)
			if problem != "" {
				doubt = &CellError{i, string(cell), problem}
				plain, _, _ = (&Spelling{Outlook: Outlook{Declared: order}}).respell(new([]byte), cell, DateStyles|Loose)
			}
			var ok bool
			if dateTimes[i], ok = ParseDateTime(plain); !ok {
				return false, nil
			}
		}
		if a, b := dateTimes[0], dateTimes[1]; a.ComparesWith(b) && a.Seconds == b.Seconds && a.Nanos == b.Nanos {
			return doubt == nil, doubt
		} else if doubt == nil {
			break
		}
	}
	return false, nil
}
