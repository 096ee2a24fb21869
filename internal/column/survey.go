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

// Evidence is what some cells show of their column's spelling. Its Reading does not depend on their order. The zero value has seen none.
type Evidence struct {
	excluded Styles
	seen     uint16

	holds      Contents
	marks      Marks
	currencies Currencies

	tally        Tally
	wholeAmounts int // those of its values that are like MOP 12
}

const (
	sawWord = 1 << iota
	sawNumber
	sawDate
	sawPoint   // 19.90
	sawGrouped // 1.500
	sawSpelt   // a number that is not plain
	sawSpeltDate
	sawMarked      // that, or one like 123 456 789, which alone may be a telephone's
	sawSignedComma // $50,000
	sawCommasBeside
)

// Observe adds a cell that is not null.
func (e *Evidence) Observe(cell []byte, dates DatePattern) {
	var a amount
	if !isBare(cell) {
		if mark := MarkOf(cell); mark != 0 {
			e.marks |= mark
			return
		}
		if cell = trimSpaces(cell); a.scan(cell) {
			e.observeCurrency(&a, cell)
			cell = a.digits
		} else {
			a = amount{}
		}
	}
	holds := e.observeBare(cell, dates, a.mayCountThousands())
	if e.holds |= holds; holds&(words|initials) != 0 {
		e.tally.Words++
	} else if _, ok := NonFinite(cell); !ok { // which may as well be a name
		e.tally.Values++
	}
}

func (e *Evidence) observeCurrency(a *amount, cell []byte) {
	if a.currency == nil {
		return
	}
	if e.holds |= money; string(a.currency) != e.currencies[0] && string(a.currency) != e.currencies[1] {
		e.currencies.add(string(a.currency))
	}
	if a.isLettered() {
		if e.holds |= lettered; digitRun(a.digits) == len(a.digits) {
			e.wholeAmounts++
		}
	} else if a.partsThousandsByCommas(cell) {
		e.seen |= sawSignedComma
	}
}

// observeBare takes a cell that has nothing around it, and returns what that is.
func (e *Evidence) observeBare(cell []byte, dates DatePattern, mayCountThousands bool) Contents {
	const isoDate = len("2024-02-29")
	var number Number
	switch shape := shapeOf(cell); {
	case shape == wholeShape:
		if e.seen |= sawNumber; len(cell) > 1 && cell[0] == '0' {
			return numbers | padded
		}
		return numbers
	case shape == isoShape && (len(cell) == isoDate || (cell[isoDate] == 'T' || cell[isoDate] == ' ') && twoDigits(cell, isoDate+1) >= 0):
		e.seen |= sawDate
		return dateTimeContents(cell)
	case shape == isoShape:
		e.seen |= sawDate
		return words
	case shape == pointShape && mayBeGrouped(cell):
		if e.seen |= sawNumber | sawGrouped; mayCountThousands {
			e.seen |= sawSpelt
		}
		return numbers | fractions
	case shape == pointShape && len(cell) > len("-."), shape != wordShape && number.Scan(cell):
		if e.seen |= sawNumber; shape == pointShape || bytes.IndexByte(cell, '.') >= 0 {
			e.seen, e.excluded = e.seen|sawPoint, e.excluded|DecimalComma
		}
		return numbers | fractions
	case shape == wordShape:
		if _, ok := NonFinite(cell); !ok {
			e.seen |= sawWord
		}
		return e.contentsOfOther(cell)
	}
	return e.observeSpelt(cell, dates)
}

// contentsOfOther says what a cell is that is no number or date. Beside a code, so is whatever begins with a digit.
func (e *Evidence) contentsOfOther(cell []byte) Contents {
	holds := words | codes
	if e.holds&codes == 0 || !isDigit(cell[0]) {
		holds = contentsOf(cell)
	}
	if holds&words != 0 && isLabel(cell) {
		holds |= labels
	}
	return holds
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
			e.tally.Values++
		} else if beginsWord(*view) {
			e.seen, e.holds = e.seen|sawWord, e.holds|words
			if e.tally.Words++; e.holds&labels == 0 && isLabel(view.Bytes(cells.buffers)) {
				e.holds |= labels
			}
		} else if isPlainFraction(view) {
			e.seen, e.holds, e.excluded = e.seen|sawNumber|sawPoint, e.holds|numbers|fractions, e.excluded|DecimalComma
			e.tally.Values++
		} else {
			e.Observe(view.Bytes(cells.buffers), dates)
		}
	}
}

func (e *Evidence) observeSpelt(cell []byte, dates DatePattern) Contents {
	var space [48]byte
	fitting := dates.fitting(space[:0], cell)
	if fitting == 0 {
		holds := e.contentsOfOther(cell)
		if e.seen |= sawWord; hasOnlyFigures(cell) {
			holds |= figures
		}
		if isSerial(cell) {
			holds |= serials
		}
		return holds
	}
	plain, _ := dates.appendPlain(space[:0], cell, fitting&-fitting)
	if fitting&NumberStyles == 0 {
		if e.seen |= sawDate | sawSpeltDate; fitting&YearFirst == 0 {
			e.excluded |= (DayFirst | MonthFirst) &^ fitting
		}
		return dateTimeContents(plain)
	}
	e.seen, e.excluded = e.seen|sawNumber|sawMarked, e.excluded|NumberStyles&^fitting
	if bytes.ContainsAny(cell, ".,") || bytes.IndexByte(cell, ' ') < 0 {
		e.seen |= sawSpelt
	}
	if bytes.IndexByte(plain, '.') >= 0 {
		return numbers | fractions
	}
	return numbers
}

// SuspectCommas records that another column of the file has decimal commas.
func (e *Evidence) SuspectCommas() { e.seen |= sawCommasBeside }

// Tally counts the cells. Among words, the likes of MOP 12 and CUP 250 are words too unless all name one currency.
func (e Evidence) Tally() Tally {
	if e.tally.Words > 0 && e.currencies[1] != "" {
		return e.tally.plus(Tally{e.wholeAmounts, -e.wholeAmounts})
	}
	return e.tally
}

// Merge adds what other has seen.
func (e *Evidence) Merge(other Evidence) {
	e.excluded, e.seen = e.excluded|other.excluded, e.seen|other.seen
	e.holds, e.marks, e.currencies = e.holds|other.holds, e.marks|other.marks, e.currencies.or(other.currencies)
	e.tally, e.wholeAmounts = e.tally.plus(other.tally), e.wholeAmounts+other.wholeAmounts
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
	r.Holds, r.Marks, r.Currencies, r.Tally = e.holds, e.marks, e.currencies, e.Tally()
	if e.seen&(sawSignedComma|sawCommasBeside) == sawSignedComma && e.excluded&DecimalPoint == 0 {
		e.excluded |= DecimalComma
	}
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
	if e.holds&serials != 0 || e.excluded&DateStyles == DayFirst|MonthFirst {
		r.Unfit |= DateStyles
	}
	r.Mixed = r.Mixed || r.Unfit != 0
	return r
}

// Inferred returns the spelling of a column that nothing declares, given the evidence of its first cells and the way to that of all.
func Inferred(first Evidence, all func() (Evidence, error)) *Spelling {
	seen := first.Reading(false)
	return &Spelling{Outlook: Outlook{Tally: first.Tally(), Wordy: seen.Mixed, Glimpse: seen.Holds}, Survey: func() (Reading, error) {
		evidence, err := all()
		return evidence.Reading(false), err
	}}
}
