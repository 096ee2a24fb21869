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

func wordAt(text []byte, i int) uint64 { return binary.LittleEndian.Uint64(text[i : i+8]) }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(text []byte, i int) int {
	for isSpace(text[i]) {
		i++
	}
	return i
}

// plainEnd returns the place of the first quote, backslash or control character from i on.
func plainEnd(text []byte, i int) int {
	for ; ; i += 8 {
		if found := column.JSONSpecials(wordAt(text, i)); found != 0 {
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

// appendCompact appends the valid JSON from i up to end, without its white space.
func appendCompact(dst, text []byte, i, end int) []byte {
	for i < end {
		next := i + 1
		if text[i] == '"' {
			next = column.SkipJSONString(text, i)
		}
		dst, i = append(dst, text[i:next]...), skipSpace(text, next)
	}
	return dst
}
