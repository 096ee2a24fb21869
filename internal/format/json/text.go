package json

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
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
func appendString(dst, text []byte, i int) (_ []byte, end int, problem string) {
	for i++; ; {
		end = plainEnd(text, i)
		dst = append(dst, text[i:end]...)
		switch text[end] {
		case '"':
			return dst, end + 1, ""
		case '\n', '\r':
			return dst, end, "a string is not closed before its line ends"
		case '\\':
			var c rune
			if c, i, problem = readEscape(text, end); problem != "" {
				return dst, end, problem
			}
			dst = utf8.AppendRune(dst, c)
		default:
			return dst, end, "a string holds a control character that is not escaped"
		}
	}
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// readEscape reads the escape whose backslash is at i, or the two that make a surrogate pair.
func readEscape(text []byte, i int) (c rune, end int, problem string) {
	if plain := escapes[text[i+1]]; plain != 0 {
		return rune(plain), i + 2, ""
	}
	c, ok := codeUnit(text[i:])
	if !ok {
		return 0, 0, "a string holds an escape that JSON does not have"
	}
	if !utf16.IsSurrogate(c) {
		return c, i + 6, ""
	}
	second, _ := codeUnit(text[i+6:])
	if c = utf16.DecodeRune(c, second); c == utf8.RuneError {
		return 0, 0, "a string holds half of a surrogate pair, which is no character"
	}
	return c, i + 12, ""
}

// codeUnit reads an escape such as \u00e9.
func codeUnit(text []byte) (rune, bool) {
	if text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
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
