package screen

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// Width returns the columns that visible text takes.
func Width(text string) int { return displaywidth.String(text) }

// Cut returns as much of visible text as fits, with a mark if that is not all.
func (s Screen) Cut(text string, width int) string {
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
