package column

import (
	"bytes"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// This file gives one cell its plain spelling, as its column allows.

// Styles returns those in which text may spell a value of the kind.
func (k Kind) Styles() Styles {
	switch {
	case k.IsNumber():
		return NumberStyles | Loose | Money | Missing
	case k.IsDateTime():
		return DateStyles | Loose | Missing
	case k == Bool:
		return Loose | Missing | Initials
	case k == Time || k == Duration:
		return Loose | Missing
	}
	return 0
}

// anyValue has the styles of every kind of value.
const anyValue = NumberStyles | DateStyles | Loose | Money

// Plain returns a cell in the plain spelling, if it is in one of the wanted styles that its column allows, and otherwise as
// it is. The result may lie in *space. A problem completes a sentence that begins with a cell whose value is in doubt.
func (s *Spelling) Plain(space *[]byte, cell []byte, wanted Styles) (plain []byte, problem diag.Text) {
	plain, style, problem := s.respell(space, cell, wanted)
	if style == Missing {
		s.null(MarkOf(cell))
	} else {
		s.use(style)
	}
	return plain, problem
}

// respell is Plain, but leaves no record. It returns the styles of a cell that it changes.
func (s *Spelling) respell(space *[]byte, cell []byte, wanted Styles) (plain []byte, style Styles, problem diag.Text) {
	switch {
	case s == nil:
		return cell, 0, ""
	case wanted&Loose == 0 || isBare(cell):
		return s.restyle(space, cell, wanted, s.Wary)
	case len(cell) == 0:
		return cell, wanted & Missing, ""
	case wanted&Missing != 0 && MarkOf(cell) != 0:
		null, problem := s.marksAreNull(wanted)
		if null {
			return nil, Missing, ""
		}
		if problem == "" && (s.Glimpse&values != 0 || s.edited) {
			problem = MarkIsText
		}
		return cell, 0, problem
	}
	text := trimSpaces(cell)
	var a amount
	if wanted&(NumberStyles|Money) != 0 && a.scan(text) {
		return s.respellAmount(space, cell, &a, wanted)
	}
	if wanted&(NumberStyles|DateStyles) == 0 {
		if clock, ok := appendTwelveHour((*space)[:0], text); ok {
			*space = clock
			return clock, Loose, ""
		}
	}
	switch plain, style, problem = s.restyle(space, text, wanted, s.Wary); {
	case len(text) == len(cell):
		return plain, style, problem
	case problem != "" || style == 0 && contentsOf(text)&words != 0:
		return cell, 0, problem
	}
	return plain, style | Loose, ""
}

func (s *Spelling) respellAmount(space *[]byte, cell []byte, a *amount, wanted Styles) (plain []byte, style Styles, problem diag.Text) {
	if wanted&a.style == 0 {
		return cell, 0, ""
	}
	if a.currency != nil {
		problem = s.checkCurrency()
	}
	if problem == "" {
		plain, style, problem = s.restyle(space, a.digits, NumberStyles, s.Wary || a.mayCountThousands())
	}
	if problem != "" {
		return cell, 0, problem
	}
	if a.negative {
		var signed [48]byte
		*space = append((*space)[:0], append(append(signed[:0], '-'), plain...)...)
		plain = *space
	}
	return plain, style | a.style, ""
}

// restyle is respell for a cell that has nothing around it.
func (s *Spelling) restyle(space *[]byte, cell []byte, wanted Styles, wary bool) (plain []byte, style Styles, problem diag.Text) {
	if wanted &= NumberStyles | DateStyles; len(cell) == 0 || wanted == 0 {
		return cell, 0, ""
	}
	compact := s.Dates.Compact && wanted == DateStyles
	if shape := shapeOf(cell); shape == wordShape || shape == isoShape || shape == wholeShape && !compact || shape == pointShape && !wary {
		return cell, 0, ""
	} else if shape == pointShape && !mayBeGrouped(cell) {
		if s.Declared&wanted&DecimalComma != 0 {
			problem = "has a decimal point, and " + opt.DecimalComma.Name() + " was passed"
		}
		return cell, 0, problem
	}
	var texts [2][48]byte
	fitting := wanted & s.Dates.fitting(texts[0][:0], cell)
	if fitting == 0 {
		return cell, 0, ""
	}
	family := NumberStyles
	if fitting&family == 0 {
		family = DateStyles
	}
	r := Reading{Styles: s.Declared}
	if s.Declared&family == 0 {
		var err error
		if r, err = s.Settle(); err != nil {
			return cell, 0, unsurveyed(err)
		}
	}
	if r.Unknown&fitting != 0 {
		return cell, 0, "is not spelt plainly, and other cells of its column may have been read as if all were; " + s.remedy(family)
	}
	for next := DecimalPoint; next <= YearFirst; next <<= 1 {
		if fitting&r.Styles&next == 0 {
			continue
		}
		text, _ := s.Dates.appendPlain(texts[0][:0], cell, next)
		if style != 0 && !bytes.Equal(text, plain) {
			return cell, 0, diag.Plain("may be "+string(plain)+" or "+string(text)+"; ") + s.remedy(family)
		}
		plain, style = append(texts[1][:0], text...), style|next
	}
	if style == 0 {
		return cell, 0, "is not in a spelling that its whole column allows; " + s.remedy(family)
	}
	if bytes.Equal(plain, cell) {
		return cell, 0, ""
	}
	*space = append((*space)[:0], plain...)
	return *space, style, ""
}

func (s *Spelling) remedy(family Styles) diag.Text {
	text := opt.DecimalMark.Pass()
	switch {
	case s.Declared&family != 0 && family == DateStyles:
		text = "check " + opt.DateFormat.Name()
	case s.Declared&family != 0:
		text = "check " + opt.DecimalComma.Name()
	case family == DateStyles:
		text = opt.DateFormat.Pass() + ", such as DD/MM/YYYY or MM/DD/YYYY"
	}
	if s.Wordy {
		text += "; if the column is text, " + opt.Types.Pass("NAME:text")
	} else if len(s.parts) > 1 {
		text += "; if the column is made of others that differ, give them " + opt.Types.Name()
	}
	return text
}
