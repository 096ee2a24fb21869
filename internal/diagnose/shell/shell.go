// Package shell spells commands for people to paste.
package shell

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns words as a POSIX shell must be given them. It is one line, with nothing that a terminal would obey or hide.
func Line(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func quote(word string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	switch {
	case word != "" && word[0] != '=' && strings.Trim(word, safe) == "":
		return word
	case !strings.ContainsFunc(word, isUnseen):
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for len(word) > 0 {
		c, size := utf8.DecodeRuneInString(word)
		for _, b := range []byte(word[:size]) {
			if isUnseen(c) || c == '\'' || c == '\\' {
				fmt.Fprintf(&escaped, `\%03o`, b) // unlike \x, this cannot take in a digit that follows
			} else {
				escaped.WriteByte(b)
			}
		}
		word = word[size:]
	}
	return "$'" + escaped.String() + "'"
}

func isUnseen(c rune) bool { return c == utf8.RuneError || !unicode.IsPrint(c) }
