package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// maxQuoted bounds how much of a cell, or of an expression, a message quotes.
const maxQuoted = 80

// Quote returns a cell as messages show it.
func Quote(cell string) string {
	if len(cell) > maxQuoted {
		cell = strings.ToValidUTF8(cell[:maxQuoted], "") + "…"
	}
	return fmt.Sprintf("%q", cell)
}

// Excerpt returns as much of an expression as a message shows: part of the one line that holds an offset.
func Excerpt(text string, at int) string {
	from := strings.LastIndexAny(text[:at], "\r\n") + 1
	to := at + strings.IndexAny(text[at:]+"\n", "\r\n")
	from = max(from, min(at-maxQuoted/2, to-maxQuoted))
	to = min(to, from+maxQuoted)
	shown := text[from:to]
	if strings.TrimSpace(text[:from]) != "" {
		shown = "…" + strings.TrimLeft(shown, " \t")
	}
	if strings.TrimSpace(text[to:]) != "" {
		shown += "…"
	}
	return strings.ToValidUTF8(shown, "")
}

// List returns names in quotes, as many as a message has room for.
func List(names []string) string { return ListOf(names[:min(len(names), MostListed)], len(names)) }

// MostListed is how many names a List spells out.
const MostListed = 40

// ListOf is List for so many names in all, of which the first are given.
func ListOf(first []string, all int) string {
	var quoted []string
	for _, name := range first {
		quoted = append(quoted, Quote(name))
	}
	if all > len(first) {
		quoted = append(quoted, "and "+Thousands(int64(all-len(first)))+" more")
	}
	return strings.Join(quoted, ", ")
}

// Count returns n with thousands marks and the noun, which takes an s unless n is 1.
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Thousands(n) + " " + noun
}

// Thousands returns n with thousands marks.
func Thousands(n int64) string { return humanize.Comma(n) }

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
