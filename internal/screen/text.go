package screen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// Visible spells out, as in \n, \x1b and \u200b, whatever a terminal would obey or hide, and bytes that are not UTF-8.
func Visible(text string) string {
	var shown strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case c == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, `\x%02x`, text[0])
		case isHidden(c):
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		default:
			shown.WriteString(text[:size])
		}
		text = text[size:]
	}
	return shown.String()
}

func isHidden(c rune) bool {
	const noBreakSpace, narrowNoBreakSpace, nonJoiner, joiner = '\u00a0', '\u202f', '\u200c', '\u200d'
	switch {
	case c < utf8.RuneSelf:
		return unicode.IsControl(c)
	case c == nonJoiner || c == joiner: // several scripts, and emoji, are spelt with these
		return false
	}
	return c == noBreakSpace || c == narrowNoBreakSpace || unicode.In(c, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Width returns the columns that visible text takes.
func Width(text string) int { return displaywidth.String(text) }

// cut returns as much of visible text as fits, with a mark if that is not all.
func (s Screen) cut(text string, width int) string {
	return displaywidth.TruncateString(text, width, s.ellipsis())
}

// Wrap returns text as lines of at most the given width, broken at spaces. A longer word has a line to itself.
func Wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && Width(lines[last])+1+Width(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
