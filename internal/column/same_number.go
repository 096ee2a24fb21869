package column

import "bytes"

// MayBeSameNumber is a quick test that two cells which differ must pass to be one number: they have the same significant digits.
func MayBeSameNumber(a, b []byte) bool {
	const longestNumber = 64
	if len(a) == 0 || len(b) == 0 || a[0]-'a' < 26 || b[0]-'a' < 26 || max(len(a), len(b)) > longestNumber {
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
	var amounts [2]amount
	var numbers [2]Number
	for i, cell := range cells {
		if !amounts[i].scan(TrimSpaces(cell)) {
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
