package column

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

var jsonEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// ReadJSONEscape reads the escape that text begins with, or the two that make a surrogate pair. Half a pair is returned as
// it is. The size is 0 if JSON has no such escape. text must have a byte after its backslash.
func ReadJSONEscape(text []byte) (c rune, size int) {
	if plain := jsonEscapes[text[1]]; plain != 0 {
		return rune(plain), 2
	}
	c, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(c) {
		second, _ := codeUnit(text[6:])
		if pair := utf16.DecodeRune(c, second); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return c, 6
}

// codeUnit reads an escape such as \u00e9.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:6])
	if err != nil {
		return 0, false
	}
	return rune(unit[0])<<8 | rune(unit[1]), true
}

// JSONSpecials sets the high bit of word's first quote, backslash or control character, and of no byte before that.
func JSONSpecials(word uint64) uint64 {
	const each = 0x0101010101010101
	return (((word ^ '"'*each) - each) | ((word ^ '\\'*each) - each) | (word - ' '*each)) &^ word & (0x80 * each)
}

// SkipJSONString returns the place after the valid string that opens at i.
func SkipJSONString(text []byte, i int) int {
	for i++; ; i++ {
		for ; i+8 <= len(text); i += 8 {
			if found := JSONSpecials(binary.LittleEndian.Uint64(text[i:])); found != 0 {
				i += bits.TrailingZeros64(found) >> 3
				break
			}
		}
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
}

// SkipJSON returns the place after the valid value that starts at i.
func SkipJSON(text []byte, i int) int {
	switch text[i] {
	case '"':
		return SkipJSONString(text, i)
	case '{', '[':
		return skipNestedJSON(text, i)
	}
	for i++; ; i++ {
		for digits := 8; digits == 8 && i+8 <= len(text); i += digits {
			digits = LeadingDigits(binary.LittleEndian.Uint64(text[i:]))
		}
		if i == len(text) || text[i] <= ' ' || text[i] == ',' || text[i]|0x20 == '}' { // ] differs from } by that bit
			return i
		}
	}
}

func skipNestedJSON(text []byte, i int) int {
	for depth := 0; ; {
		switch text[i] {
		case '"':
			i = SkipJSONString(text, i)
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

// JSONItems yields the names, in their quotes, and the values of a valid object; or the elements of an array, with nil
// names. The container has no outer space.
func JSONItems(container []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		var name []byte
		for i := 1; i < len(container)-1; {
			if c := container[i]; c <= ' ' || c == ',' || c == ':' {
				i++
				continue
			}
			item := container[i:SkipJSON(container, i)]
			if i += len(item); container[0] == '{' && name == nil {
				name = item
			} else if !yield(name, item) {
				return
			} else {
				name = nil
			}
		}
	}
}

// AppendUnquotedJSON appends the value of a valid string. Half a surrogate pair, which encoding/json would replace, becomes the
// three bytes that UTF-8 forbids for it, so that it is either kept or refused.
func AppendUnquotedJSON(dst, quoted []byte) []byte {
	for rest := quoted[1 : len(quoted)-1]; ; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return append(dst, rest...)
		}
		c, size := ReadJSONEscape(rest[at:])
		if dst, rest = append(dst, rest[:at]...), rest[at+max(size, 2):]; utf16.IsSurrogate(c) {
			dst = append(dst, 0xe0|byte(c>>12), 0x80|byte(c>>6)&0x3f, 0x80|byte(c)&0x3f)
		} else {
			dst = utf8.AppendRune(dst, c)
		}
	}
}
