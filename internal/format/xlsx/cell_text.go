package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
)

// fitsSheet reports whether a float is neither infinite, NaN nor subnormal, which Excel takes for zero.
func fitsSheet(value float64) bool {
	const leastNormal = 0x1p-1022
	return value == 0 || math.Abs(value) >= leastNormal && math.Abs(value) <= math.MaxFloat64
}

// digits returns how many digits a number has from its first that is not zero, leaving out the zeros that end a fraction.
func digits(number []byte) int {
	if bytes.ContainsRune(number, '.') {
		number = bytes.TrimRight(number, "0")
	}
	number = bytes.TrimLeft(number, "-0.")
	return len(number) - bytes.Count(number, []byte{'.'})
}

// appendText ends a cell, whose tag is open, as text, which is never taken for a formula.
func appendText(dst, text []byte) (_ []byte, problem diag.Text) {
	if !utf8.Valid(text) {
		return dst, "is not UTF-8 text, which a sheet requires"
	}
	dst = append(dst, ` t="inlineStr"><is><t xml:space="preserve">`...)
	characters := 0
	for i, c := range string(text) {
		switch characters += utf16.RuneLen(c); {
		case c == '<' || c == '>' || c == '&' || c == '\r':
			dst = fmt.Appendf(dst, "&#%d;", c)
		case lacksXML(c), c == '_' && looksEscaped(text[i:]):
			dst = fmt.Appendf(dst, "_x%04X_", c)
		default:
			dst = utf8.AppendRune(dst, c)
		}
	}
	if characters > maxCharacters {
		problem = diag.Textf("has more than the %s characters that a sheet's cell holds", diag.Thousands(maxCharacters))
	}
	return append(dst, "</t></is></c>"...), problem
}

func lacksXML(c rune) bool {
	return c < ' ' && c != '\n' && c != '\t' && c != '\r' || c == 0xfffe || c == 0xffff
}

// looksEscaped reports whether text begins with what would be read as an escape, whose end may be the start of a real one.
func looksEscaped(text []byte) bool {
	const open = len("_x0041")
	if len(text) <= open || text[1] != 'x' {
		return false
	}
	_, err := strconv.ParseUint(string(text[2:open]), 16, 16)
	next, _ := utf8.DecodeRune(text[open:])
	return err == nil && (next == '_' || lacksXML(next))
}
