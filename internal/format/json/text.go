package json

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// padding is how many zeros follow all text that is scanned. They end every loop, and let it load whole words.
const padding = 32

const (
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

func wordAt(text []byte, i int) uint64 { return binary.LittleEndian.Uint64(text[i : i+8]) }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(text []byte, i int) int {
	for isSpace(text[i]) {
		i++
	}
	return i
}

// specials sets the high bit of word's first quote, backslash or control character, and of no byte before that.
func specials(word uint64) uint64 {
	return (((word ^ '"'*everyByte) - everyByte) | ((word ^ '\\'*everyByte) - everyByte) | (word - ' '*everyByte)) &^ word & highBits
}

// plainEnd returns the place of the first quote, backslash or control character from i on.
func plainEnd(text []byte, i int) int {
	for ; ; i += 8 {
		if found := specials(wordAt(text, i)); found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
}

// appendString appends the value of the string that opens at i, and returns the place after it, or that of a problem.
func appendString(dst, text []byte, i int) (_ []byte, end int, problem diag.Text) {
	for i++; ; {
		end = plainEnd(text, i)
		dst = append(dst, text[i:end]...)
		switch text[end] {
		case '"':
			return dst, end + 1, ""
		case '\n', '\r':
			return dst, end, "a string is not closed before its line ends"
		case '\\':
			c, size := column.ReadJSONEscape(text[end:])
			if size == 0 {
				return dst, end, "a string holds an escape that JSON does not have"
			}
			if utf16.IsSurrogate(c) {
				return dst, end, "a string holds half of a surrogate pair, which is no character"
			}
			dst, i = utf8.AppendRune(dst, c), end+size
		default:
			return dst, end, "a string holds a control character that is not escaped"
		}
	}
}

// skipString returns the place after the valid string that opens at i.
func skipString(text []byte, i int) int {
	for i = plainEnd(text, i+1); text[i] != '"'; {
		i = plainEnd(text, i+2)
	}
	return i + 1
}

// skipValue returns the place after the valid value that starts at i.
func skipValue(text []byte, i int) int {
	switch text[i] {
	case '"':
		return skipString(text, i)
	case '{', '[':
		return skipNested(text, i)
	}
	for i = digitsEnd(text, i+1); text[i] > ' ' && text[i] != ',' && text[i]|0x20 != '}'; { // ] differs from } by that bit
		i = digitsEnd(text, i+1)
	}
	return i
}

func skipNested(text []byte, i int) int {
	for depth := 0; ; {
		switch text[i] {
		case '"':
			i = skipString(text, i)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if i++; depth == 0 {
			return i
		}
	}
}

// appendCompact appends the valid JSON from i up to end, without its white space.
func appendCompact(dst, text []byte, i, end int) []byte {
	for i < end {
		next := i + 1
		if text[i] == '"' {
			next = skipString(text, i)
		}
		dst, i = append(dst, text[i:next]...), skipSpace(text, next)
	}
	return dst
}
