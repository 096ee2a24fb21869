package column

import "bytes"

// shape is what a glance at a cell shows.
type shape uint8

const (
	wordShape  shape = iota // no number or date in any style, though it may be NaN
	wholeShape              // -12
	pointShape              // 19.90
	isoShape                // it begins like 2024-02-29
	otherShape
)

// shapeOf takes a cell that is not empty.
func shapeOf(cell []byte) shape {
	const shortestNamedDate = len("May 1 24")
	if cell[0] == '-' || cell[0] == '+' {
		cell = cell[1:]
	}
	whole := digitRun(cell)
	switch rest := cell[whole:]; {
	case len(cell) == 0:
		return wordShape
	case len(rest) == 0:
		return wholeShape
	case rest[0] == '.' && digitRun(rest[1:]) == len(rest)-1:
		return pointShape
	case whole == 4 && len(cell) >= 10 && cell[4] == '-' && cell[7] == '-' && twoDigits(cell, 8) >= 0:
		return isoShape
	case whole == 0 && rest[0] > '9' && (len(cell) < shortestNamedDate || !startsWithMonth(cell)):
		return wordShape
	}
	return otherShape
}

// mayBeGrouped reports whether the point in a cell of pointShape could be a thousands mark.
func mayBeGrouped(cell []byte) bool {
	if cell[0] == '-' || cell[0] == '+' {
		cell = cell[1:]
	}
	return len(cell) >= 5 && len(cell) <= 7 && cell[len(cell)-4] == '.' && cell[0] != '0'
}

// Evidence is what some cells show of their column's spelling. It does not depend on their order. The zero value has seen none.
type Evidence struct {
	excluded Styles
	seen     uint8

	holds      Contents
	marks      Marks
	currencies Currencies
}

const (
	sawWord = 1 << iota
	sawNumber
	sawDate
	sawPoint   // 19.90
	sawGrouped // 1.500
	sawSpelt   // a number that is not plain
	sawSpeltDate
	sawMarked // that, or one like 123 456 789, which alone may be a telephone's
)

// Observe adds a cell that is not null.
func (e *Evidence) Observe(cell []byte, dates DatePattern) {
	const isoDate = len("2024-02-29")
	var a amount
	if !isBare(cell) {
		if mark := MarkOf(cell); mark != 0 {
			e.marks |= mark
			return
		}
		if cell = TrimSpaces(cell); a.scan(cell) {
			if cell = a.digits; a.currency != nil && string(a.currency) != e.currencies[0] && string(a.currency) != e.currencies[1] {
				e.currencies.add(string(a.currency))
				e.holds |= money
			}
		}
	}
	var number Number
	switch shape := shapeOf(cell); {
	case shape == wholeShape:
		e.seen, e.holds = e.seen|sawNumber, e.holds|numbers
	case shape == isoShape && (len(cell) == isoDate || (cell[isoDate] == 'T' || cell[isoDate] == ' ') && twoDigits(cell, isoDate+1) >= 0):
		e.seen, e.holds = e.seen|sawDate, e.holds|moments
	case shape == isoShape:
		e.seen, e.holds = e.seen|sawDate, e.holds|words
	case shape == pointShape && mayBeGrouped(cell):
		if e.seen, e.holds = e.seen|sawNumber|sawGrouped, e.holds|numbers; a.mayCountThousands() {
			e.seen |= sawSpelt
		}
	case shape == pointShape && len(cell) > len("-."), shape != wordShape && number.Scan(cell):
		if e.seen, e.holds = e.seen|sawNumber, e.holds|numbers; shape == pointShape || bytes.IndexByte(cell, '.') >= 0 {
			e.seen, e.excluded = e.seen|sawPoint, e.excluded|DecimalComma
		}
	case shape == wordShape:
		if _, ok := NonFinite(cell); !ok {
			e.seen |= sawWord
		}
		e.observeOther(cell)
	default:
		e.observeSpelt(cell, dates.fitting(make([]byte, 0, 48), cell))
	}
}

// observeOther adds what a cell holds. After a word, no more need be known than whether some word is a code.
func (e *Evidence) observeOther(cell []byte) {
	if e.holds&words == 0 || e.holds&codes == 0 && isDigit(cell[0]) {
		e.holds |= contentsOf(cell)
	}
}

// ObserveAll adds the cells of a text vector.
func (e *Evidence) ObserveAll(v *Vector, dates DatePattern) {
	cells := cellsOf(v)
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		view := cells.view(row)
		if isCounting(*view) {
			e.seen, e.holds = e.seen|sawNumber, e.holds|numbers
		} else if beginsWord(*view) {
			e.seen, e.holds = e.seen|sawWord, e.holds|words
		} else if isPlainFraction(view) {
			e.seen, e.holds, e.excluded = e.seen|sawNumber|sawPoint, e.holds|numbers, e.excluded|DecimalComma
		} else {
			e.Observe(view.Bytes(cells.buffers), dates)
		}
	}
}

func (e *Evidence) observeSpelt(cell []byte, fitting Styles) {
	switch {
	case fitting&NumberStyles != 0:
		e.seen, e.excluded, e.holds = e.seen|sawNumber, e.excluded|NumberStyles&^fitting, e.holds|numbers
		if e.seen |= sawMarked; bytes.ContainsAny(cell, ".,") || bytes.IndexByte(cell, ' ') < 0 {
			e.seen |= sawSpelt
		}
	case fitting != 0:
		e.seen, e.holds = e.seen|sawDate|sawSpeltDate, e.holds|moments
		if fitting&YearFirst == 0 {
			e.excluded |= (DayFirst | MonthFirst) &^ fitting
		}
	default:
		if e.seen |= sawWord; e.holds&figures == 0 && hasOnlyFigures(cell) {
			e.holds |= figures
		}
		e.observeOther(cell)
	}
}

// Merge adds what other has seen.
func (e *Evidence) Merge(other Evidence) {
	e.excluded, e.seen = e.excluded|other.excluded, e.seen|other.seen
	e.holds, e.marks, e.currencies = e.holds|other.holds, e.marks|other.marks, e.currencies.or(other.currencies)
}

// Spelt returns the families of styles in which some cell is not plain.
func (e Evidence) Spelt() (families Styles) {
	if e.seen&sawSpelt != 0 {
		families |= NumberStyles
	}
	if e.seen&sawSpeltDate != 0 {
		families |= DateStyles
	}
	return families
}

// Reading returns what the cells allow. Unless wary, a cell like 1.500 has been taken as it stands.
func (e Evidence) Reading(wary bool) Reading {
	r := Reading{Styles: e.Spelt(), Mixed: e.seen&sawWord != 0 || e.seen&(sawNumber|sawDate) == sawNumber|sawDate}
	r.Holds, r.Marks, r.Currencies = e.holds, e.marks, e.currencies
	switch {
	case e.seen&sawGrouped != 0 && wary:
		r.Styles |= NumberStyles
	case e.seen&sawGrouped != 0 && e.excluded&NumberStyles == DecimalPoint:
		r.Unknown = NumberStyles
	case e.seen&(sawGrouped|sawPoint) != 0:
		r.Styles |= DecimalPoint
	}
	r.Styles &^= e.excluded
	if e.holds&figures != 0 || e.seen&sawMarked != 0 && (r.Styles|r.Unknown)&NumberStyles == 0 {
		r.Unfit |= NumberStyles
	}
	if e.excluded&DateStyles == DayFirst|MonthFirst {
		r.Unfit |= DateStyles
	}
	r.Mixed = r.Mixed || r.Unfit != 0
	return r
}
