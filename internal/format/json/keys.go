package json

import (
	"bytes"
	"encoding/binary"
)

// guess is the key that came next last time, at some point in an object. Most files repeat their keys in one order and
// one spelling, so comparing two words usually does the work of parsing a key and looking it up.
type guess struct {
	words, masks [2]uint64 // of the start of lead
	// lead runs from the opening brace, or the end of the value before, to the start of the member's value.
	lead   []byte
	member int
}

// noGuess matches no text.
var noGuess = guess{words: [2]uint64{1}}

// guessWindow is how many bytes of a lead its words hold.
const guessWindow = 16

// startsAt reports whether the text at i matches the first guessWindow bytes of the lead.
func (g *guess) startsAt(text []byte, i int) bool {
	window := (*[guessWindow]byte)(text[i : i+guessWindow])
	return (binary.LittleEndian.Uint64(window[:])&g.masks[0]^g.words[0])|(binary.LittleEndian.Uint64(window[8:])&g.masks[1]^g.words[1]) == 0
}

// goesOnAt reports whether the text at i, where the lead starts, has the rest of it too. The two tests are apart so that
// each is small enough to be inlined.
func (g *guess) goesOnAt(text []byte, i int) bool {
	return len(g.lead) <= guessWindow || bytes.HasPrefix(text[i:], g.lead)
}

// learn makes the text from i up to end the lead of a member.
func (g *guess) learn(text []byte, i, end, member int) {
	g.lead, g.member = append(g.lead[:0], text[i:end]...), member
	for w := range g.words {
		g.masks[w] = 1<<(8*min(max(len(g.lead)-8*w, 0), 8)) - 1
		g.words[w] = wordAt(text, i+8*w) & g.masks[w]
	}
}
