package csv

import "bytes"

// guard quotes those cells at the start of comma-separated output that would mislead a reader's detection: a name that holds
// another delimiter and, in a file of one column, such a cell after an empty line, which would pass for a header under a title.
type guard struct {
	reach      int // bytes that a reader may still look at
	pastHeader bool
	wide       bool
	afterEmpty bool
}

// pass takes the output's next whole cells. It returns those that it has looked at, as they are to be written, and the rest.
func (g *guard) pass(text []byte) (guarded, rest []byte) {
	for len(text) > 0 && (g.reach > 0 || !g.pastHeader) {
		end, quoted := 0, false
		for ; quoted || text[end] != ',' && text[end] != '\n'; end++ {
			quoted = quoted != (text[end] == '"')
		}
		cell := text[:end]
		if (!g.pastHeader || g.afterEmpty) && bytes.ContainsAny(cell, delimiters) && cell[0] != '"' {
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
