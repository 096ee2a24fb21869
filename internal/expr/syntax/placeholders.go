package syntax

import (
	"strconv"
	"strings"
)

// Placeholder is a question mark or a $name.
type Placeholder struct {
	// Name is a question mark's place among those, from 1.
	Name string
	// From and To are its bytes in the text, with the brackets of "in (?)".
	From, To int
	// Listed says that it follows "in", and is all that it lists.
	Listed bool
}

// Placeholders returns those of a text, or none if that cannot be read.
func Placeholders(text string) (all []Placeholder) {
	tokens, _ := lex(Span{source: text}) // parsing reports the failure
	is := func(i int, kind tokenKind, text string) bool {
		return i >= 0 && i < len(tokens) && tokens[i].kind == kind && strings.EqualFold(tokens[i].text, text)
	}
	marks := 0
	for i, t := range tokens {
		p := Placeholder{t.text, t.start, t.end, is(i-1, wordToken, "in")}
		if is(i, symbolToken, "?") {
			marks++
			p.Name = strconv.Itoa(marks)
		} else if t.kind != parameterToken {
			continue
		}
		if is(i-2, wordToken, "in") && is(i-1, symbolToken, "(") && is(i+1, symbolToken, ")") {
			p.From, p.To, p.Listed = tokens[i-1].start, tokens[i+1].end, true
		}
		all = append(all, p)
	}
	return all
}
