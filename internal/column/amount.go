package column

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// This file takes off what people write around a value: spaces, a currency, and the accountant's ways to mark a loss.

// TrimSpaces removes the spaces and tabs around a cell, and the no-break spaces that spreadsheets write.
func TrimSpaces(text []byte) []byte {
	if n := len(text); n == 0 || text[0]-'!' <= '~'-'!' && text[n-1]-'!' <= '~'-'!' {
		return text
	}
	return bytes.Trim(text, " \t\u00a0\u202f")
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// isBare reports whether a cell surely has nothing around its value.
func isBare(cell []byte) bool {
	n := len(cell)
	if n > 1 && cell[n-1] == 'Z' { // as an instant ends
		n--
	}
	return n > 0 && isDigit(cell[n-1]) && (isDigit(cell[0]) || cell[0] == '-' && isDigit(cell[1]))
}

// amount is a number, such as ($1,200.00) or 900,25- EUR, taken apart.
type amount struct {
	digits, currency []byte
	negative         bool
	// style is Money if there is a currency or there are brackets, and otherwise Loose.
	style Styles
}

const minusSign = "\u2212"

// scan reports whether text, which has no spaces around it, is a number with something around it that Number.Scan refuses.
func (a *amount) scan(text []byte) bool {
	if *a = (amount{}); len(text) < 2 || text[0]-'a' < 26 || text[1]-'a' < 26 && text[0] > '9' { // most words
		return false
	}
	for signed, more := false, true; more && len(text) > 1; text = TrimSpaces(text) {
		switch first, last := text[0], text[len(text)-1]; {
		case !signed && first == '(' && last == ')':
			text, signed, a.negative, a.style = text[1:len(text)-1], true, true, Money
		case !signed && (first == '-' || first == '+'):
			text, signed, a.negative = text[1:], true, first == '-'
		case !signed && last == '-':
			text, signed, a.negative, a.style = text[:len(text)-1], true, true, max(a.style, Loose)
		case !signed && bytes.HasPrefix(text, []byte(minusSign)):
			text, signed, a.negative, a.style = text[len(minusSign):], true, true, max(a.style, Loose)
		case a.currency == nil:
			if a.currency, text = cutCurrency(text); a.currency != nil {
				a.style = Money
			}
			more = a.currency != nil
		default:
			more = false
		}
	}
	if a.digits = text; a.style == 0 || len(text) == 0 || !isDigit(text[0]) && text[0] != '.' {
		return false
	}
	var space [48]byte
	return new(Number).Scan(text) || new(DatePattern).fitting(space[:0], text)&NumberStyles != 0
}

// mayCountThousands reports whether the point in an amount such as 1.500 € is in doubt whatever its file is like.
func (a *amount) mayCountThousands() bool { return a.currency != nil && string(a.currency) != "$" }

// cutCurrency takes from either end of text a currency's sign, such as € or R$, or its ISO 4217 code and a space.
func cutCurrency(text []byte) (found, rest []byte) {
	const codeSize = 3
	isCapital := func(c byte) bool { return c-'A' < 26 }
	isCode := func(letters []byte) bool {
		_, err := currency.ParseISO(asString(letters))
		return err == nil
	}
	from := 0
	for from < min(codeSize, len(text)) && isCapital(text[from]) {
		from++
	}
	if sign, size := utf8.DecodeRune(text[from:]); sign == '$' || sign >= utf8.RuneSelf && unicode.Is(unicode.Sc, sign) {
		return text[:from+size], text[from+size:]
	}
	if rest = TrimSpaces(text[from:]); from == codeSize && len(rest) < len(text)-from && isCode(text[:from]) {
		return text[:from], rest
	}
	sign, size := utf8.DecodeLastRune(text)
	if sign != '$' && (sign < utf8.RuneSelf || !unicode.Is(unicode.Sc, sign)) {
		size = 0
	}
	to := len(text) - size
	for to > max(len(text)-size-codeSize, 0) && isCapital(text[to-1]) {
		to--
	}
	if rest = TrimSpaces(text[:to]); size > 0 || len(text)-to == codeSize && len(rest) < to && isCode(text[to:]) {
		return text[to:], rest
	}
	return nil, text
}

// Currencies has the two least of a column's currencies, so that it does not depend on the order of the cells.
type Currencies [2]string

func (c *Currencies) add(name string) {
	switch {
	case name == "" || name == c[0]:
	case c[0] == "" || name < c[0]:
		c[0], c[1] = name, c[0]
	case c[1] == "" || name < c[1]:
		c[1] = name
	}
}

func (c Currencies) or(other Currencies) Currencies {
	c.add(other[0])
	c.add(other[1])
	return c
}

// CurrencyAdvice ends a message about two currencies.
const CurrencyAdvice = "to take the figures as they are, remove the currencies with replace()"

// Currency returns the one in which amounts of the column have been read, if any have.
func (s *Spelling) Currency() string {
	if s == nil || !s.priced.Load() {
		return ""
	}
	r, _ := s.Settle()
	return r.Currencies[0]
}

// checkCurrency is for a cell that has one. It says what is wrong if the column has another.
func (s *Spelling) checkCurrency() (problem string) {
	switch r, err := s.Settle(); {
	case err != nil:
		return unsurveyed(err)
	case r.Currencies[1] != "":
		return "is in a column that has two currencies, " + r.Currencies[0] + " and " + r.Currencies[1] + "; " + CurrencyAdvice
	case r.Partial:
		return "has a currency, and its column cannot be read again to look for others; " + CurrencyAdvice
	}
	if !s.priced.Load() {
		s.priced.Store(true)
	}
	return ""
}
