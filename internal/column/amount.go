package column

import (
	"bytes"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// This file takes off what people write around a value: spaces, a currency, and the accountant's ways to mark a loss.

// trimSpaces removes the spaces and tabs around a cell, and the no-break spaces that spreadsheets write.
func trimSpaces(text []byte) []byte {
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

var zero = []byte{'0'}

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// mayFollowSign is a quick test that most words and codes fail, of text that begins with a letter.
func mayFollowSign(text []byte) bool {
	last := text[len(text)-1]
	return (isDigit(last) || last == '-' || last == ')') && !isDigit(text[1]) && mayBeginCurrency(text[0])
}

func mayBeginCurrency(letter byte) bool {
	return letter < 'a' || letter == 'k' || letter == 'z' || letter == 'l'
}

// signOfLetters returns the currency's sign that a word is, less its full stop, or nil. These are CLDR's that are no common word or unit.
func signOfLetters(word []byte) []byte {
	word = bytes.TrimSuffix(word, []byte{'.'})
	switch string(word) {
	case "kr", "Kr", "zł", "Kč", "Ft", "lei", "Fr", "Rs", "Rp", "TL", "лв", "руб", "грн", "дин", "ден", "円", "元":
		return word
	}
	return nil
}

// cutSignOfLetters is cutCurrency for a sign such as kr.
func cutSignOfLetters(text []byte) (found, rest []byte) {
	const longest = len("руб.")
	isOfSign := func(c byte) bool { return c > '9' && c != 0xc2 && c != 0xe2 || c == '.' } // those two begin spaces
	from, to := 0, len(text)
	for from < min(longest, len(text)) && isOfSign(text[from]) {
		from++
	}
	if found = signOfLetters(text[:from]); found != nil {
		return found, text[from:]
	}
	if isDigit(text[to-1]) {
		return nil, text
	}
	to = bytes.LastIndexAny(text, "0123456789)-") + 1
	if found = signOfLetters(trimSpaces(text[to:])); found != nil {
		return found, text[:to]
	}
	return nil, text
}

// scan reports whether text, which has no spaces around it, is a number with something around it that Number.Scan refuses.
func (a *amount) scan(text []byte) bool {
	if *a = (amount{}); len(text) < 2 || isLetter(text[0]) && !mayFollowSign(text) {
		return false
	}
	for signed, more := false, true; more && len(text) > 0 && string(text) != "-"; text = trimSpaces(text) {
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
	if a.currency != nil && (string(text) == "-" || len(text) == 0 && a.negative) { // the zero of a spreadsheet's accounting format
		text, a.negative = zero, false
	}
	if a.digits = text; a.style == 0 || len(text) == 0 || !isDigit(text[0]) && text[0] != '.' {
		return false
	}
	return new(Number).Scan(text) || new(DatePattern).fitting(make([]byte, 0, 48), text)&NumberStyles != 0
}

// mayCountThousands reports whether the point in an amount such as 1.500 € is in doubt whatever its file is like.
func (a *amount) mayCountThousands() bool { return a.currency != nil && string(a.currency) != "$" }

// isLettered reports whether the amount's currency is a code or a sign such as kr, which may as well be a word.
func (a *amount) isLettered() bool {
	last, _ := utf8.DecodeLastRune(a.currency)
	return unicode.IsLetter(last)
}

// partsThousandsByCommas reports whether the amount, which is all of cell, has a comma after a sign whose users write a decimal point.
func (a *amount) partsThousandsByCommas(cell []byte) bool {
	switch string(a.currency) {
	case "$", "US$", "£", "¥", "￥", "₹":
		return bytes.IndexByte(a.digits, ',') >= 0 && bytes.Index(cell, a.currency) < bytes.IndexByte(cell, ',')
	}
	return false
}

// currencyCodes has the ISO 4217 codes of legal tender. Those spelt out are newer than the library's tables.
var currencyCodes = sync.OnceValue(func() map[string]bool {
	codes := map[string]bool{"MRU": true, "SLE": true, "STN": true, "VES": true, "XCG": true, "ZWG": true}
	for tender := currency.Query(); tender.Next(); {
		codes[tender.Unit().String()] = true
	}
	return codes
})

// cutCurrency takes from either end of text a currency's sign, such as €, R$ or kr, or its ISO 4217 code and a space.
func cutCurrency(text []byte) (found, rest []byte) {
	const codeSize = 3
	isCapital := func(c byte) bool { return c-'A' < 26 }
	isCode := func(letters []byte) bool { return currencyCodes()[string(letters)] }
	from := 0
	for from < min(codeSize, len(text)) && isCapital(text[from]) {
		from++
	}
	if sign, size := utf8.DecodeRune(text[from:]); sign == '$' || sign >= utf8.RuneSelf && unicode.Is(unicode.Sc, sign) {
		return text[:from+size], text[from+size:]
	}
	if rest = trimSpaces(text[from:]); from == codeSize && len(rest) < len(text)-from && isCode(text[:from]) {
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
	if rest = trimSpaces(text[:to]); size > 0 || len(text)-to == codeSize && len(rest) < to && isCode(text[to:]) {
		return text[to:], rest
	}
	return cutSignOfLetters(text)
}
