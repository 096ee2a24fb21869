package column

import (
	"encoding/hex"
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
