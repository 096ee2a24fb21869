package diag

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Pointer is a part of a line of a statement. The zero value points at nothing.
type Pointer struct {
	Line                int
	Before, Part, After string
}

// PointAt returns the pointer to a part of a text, as far as that is on its first line.
func PointAt(text string, start, end int) Pointer {
	if strings.TrimSpace(text[start:]) == "" {
		start = len(strings.TrimRight(text, " \t\r\n"))
		end = start
	}
	rest, _, _ := strings.Cut(text[start:], "\n")
	rest = strings.TrimRight(rest, "\r")
	size := min(end-start, len(rest))
	return Pointer{1 + strings.Count(text[:start], "\n"), text[strings.LastIndexByte(text[:start], '\n')+1 : start], rest[:size], rest[size:]}
}

// Lines returns the line with its number, and carets under the part, each after a line break. redact sees each piece before it is cut.
func (p Pointer) Lines(redact func(string) string) string {
	const mostBefore, mostAfter = 60, 40
	if p.Line == 0 {
		return ""
	}
	shown := func(piece string) []rune { return []rune(Visible(redact(strings.ReplaceAll(piece, "\t", " ")))) }
	before, part := shown(p.Before), shown(p.Part)
	if len(before) > mostBefore {
		before = append([]rune("…"), before[len(before)-mostBefore:]...)
	}
	rest := slices.Concat(part, shown(p.After))
	if len(rest) > mostAfter {
		rest = append(rest[:mostAfter], '…')
	}
	lead := fmt.Sprintf("  line %d: %s", p.Line, string(before))
	return "\n" + lead + string(rest) + "\n" + strings.Repeat(" ", utf8.RuneCountInString(lead)) + strings.Repeat("^", min(max(len(part), 1), mostAfter))
}
