package csv

import (
	"bytes"
	"slices"
)

// guard quotes those cells at the start of comma-separated output that would mislead a reader's detection: a name that holds
// another delimiter and, in a file of one column, such a cell that would pass for a header under a title, or for its row.
type guard struct {
	reach      int // bytes that a reader may still look at
	pastHeader bool
	wide       bool
	afterEmpty bool
	// captions has, for each of the delimiters, the parts of the first cell that it divides.
	captions [len(delimiters)][]kind
}

// pass takes the output's next whole cells. It returns those that it has looked at, as they are to be written, and the rest.
func (g *guard) pass(text []byte) (guarded, rest []byte) {
	for len(text) > 0 && (g.reach > 0 || !g.pastHeader) {
		end, quoted := 0, false
		for ; quoted || text[end] != ',' && text[end] != '\n'; end++ {
			quoted = quoted != (text[end] == '"')
		}
		cell := text[:end]
		if bytes.ContainsAny(cell, delimiters) && cell[0] != '"' && (!g.pastHeader || g.afterEmpty || g.isCaptioned(cell)) {
			cell = appendQuoted(nil, cell)
		}
		guarded = append(append(guarded, cell...), text[end])
		g.wide, g.pastHeader = g.wide || text[end] == ',', g.pastHeader || text[end] == '\n'
		g.afterEmpty = len(bytes.Trim(cell, " "+delimiters)) == 0
		if g.reach, text = g.reach-end-1, text[end+1:]; g.wide {
			g.reach = 0
		}
	}
	return guarded, text
}

// isCaptioned reports whether a part of a cell is a value, where that of an earlier cell is a word.
func (g *guard) isCaptioned(cell []byte) bool {
	captions := g.captions
	for d, names := range captions {
		var kinds []kind
		for part := range bytes.SplitSeq(cell, []byte{delimiters[d]}) {
			k := kindOf(bytes.Trim(part, " \t"))
			if i := len(kinds); i < len(names) && names[i] == wordKind && k&^wordKind != 0 {
				return true
			}
			kinds = append(kinds, k)
		}
		if names == nil && len(slices.DeleteFunc(bytes.Split(cell, []byte{delimiters[d]}), isSpaces)) > 1 {
			captions[d] = kinds
		}
	}
	g.captions = captions
	return false
}

func isSpaces(text []byte) bool { return len(bytes.Trim(text, " \t")) == 0 }
