// Package similar finds the records that nearly match another, and says how sure each match is. docs/similar.md gives the method.
package similar

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
)

// MostColumns is how many a record may have.
const MostColumns = 32

// A cell's words beyond mostWords count as one, and so do a word's letters beyond mostLetters.
const (
	mostWords   = 96
	mostLetters = 40
)

// word is some letters, or some digits, of one cell.
type word struct {
	text []rune
	hash uint64
	// letters has a bit for each, so that most words can be told apart at a glance.
	letters uint64
	column  uint8
	kind    kind
	// aside says that it is in brackets, or is one of the fillers.
	aside bool
}

type kind uint8

const (
	gap kind = iota
	letters
	digits
	// unspaced is a script without spaces, whose words are taken to be its pairs of characters.
	unspaced
)

func kindOf(r rune) kind {
	switch {
	case r < utf8.RuneSelf && r-'a' < 26 && r >= 'a':
		return letters
	case unicode.IsDigit(r):
		return digits
	case r < utf8.RuneSelf:
		return gap
	case r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan) && !unicode.IsPunct(r), r == 'ー':
		return unspaced
	case unicode.IsLetter(r) || unicode.IsMark(r) || unicode.Is(unicode.So, r) && r > 0x2190:
		return letters
	}
	return gap
}

func mix(hash, more uint64) uint64 {
	hash = (hash ^ more) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

// hashOf continues a hash, so that two words' is that of both written as one.
func hashOf(hash uint64, text []rune) uint64 {
	for _, r := range text {
		hash = mix(hash, uint64(r))
	}
	return hash
}

func lettersOf(text []rune) (set uint64) {
	for _, r := range text {
		set |= 1 << (r & 63)
	}
	return set
}

// Cells holds the text of one row.
type Cells struct{ texts [][]byte }

// Of returns a row's cells as they print, until its next call. A null is empty.
func (c *Cells) Of(columns []*column.Vector, row int) [][]byte {
	c.texts = column.Resize(c.texts, len(columns))
	for i, v := range columns {
		c.texts[i] = column.AppendText(c.texts[i][:0], v, row)
	}
	return c.texts
}

// splitter cuts records into words.
type splitter struct {
	words []word
	// filled has a bit for each column that has a word, and spelling is a hash of the cells as they are, but for letter case.
	filled   uint32
	spelling uint32
	runes    []rune
	plain    []byte
}

// split sets the words of some cells, which last until its next call.
func (s *splitter) split(cells [][]byte) {
	s.words, s.runes, s.filled = s.words[:0], s.runes[:0], 0
	var spelling uint64
	for c, cell := range cells {
		first := len(s.words)
		for _, r := range string(cell) {
			spelling = mix(spelling, uint64(unicode.ToLower(r)))
		}
		if column.MarkOf(cell) != 0 && string(cell) != "Na" {
			continue
		}
		s.cut(s.fold(cell), uint8(c))
		if len(s.words)-first > mostWords {
			rest := &s.words[first+mostWords]
			for _, w := range s.words[first+mostWords+1:] {
				rest.hash = mix(rest.hash, w.hash)
			}
			rest.kind, s.words = digits, s.words[:first+mostWords+1]
		}
		if len(s.words) > first {
			s.filled |= 1 << c
		}
	}
	s.spelling = uint32(spelling)
}

// fold returns a cell in small letters, without accents or apostrophes.
func (s *splitter) fold(cell []byte) []rune {
	if norm.NFKC.QuickSpan(cell) < len(cell) {
		cell = norm.NFKC.Bytes(cell)
	}
	start := len(s.runes)
	s.plain = key.AppendUnaccented(s.plain[:0], cell)
	for i, r := range string(s.plain) {
		if r == ',' && partsThousands(s.plain, i) {
			continue
		}
		switch r = unicode.ToLower(r); r {
		case '\'', '’', 'ʼ', 'ʻ', '`':
		case 'ß':
			s.runes = append(s.runes, 's', 's')
		case 'ς':
			s.runes = append(s.runes, 'σ')
		default:
			s.runes = append(s.runes, asciiDigit(r))
		}
	}
	return s.runes[start:]
}

// asciiDigit returns any other character as it is. Each script's digits are in a row, from a zero that follows no digit or a nine.
func asciiDigit(r rune) rune {
	if r < utf8.RuneSelf || !unicode.IsDigit(r) {
		return r
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

// cutNumber returns the number that some digits begin, with its fraction and without idle zeros, and how much of the text that takes.
func cutNumber(text []rune, whole int) (number []rune, taken int) {
	taken, end := whole, whole
	if whole+1 < len(text) && (text[whole] == '.' || text[whole] == ',') && kindOf(text[whole+1]) == digits {
		for text[whole], taken = '.', whole+1; taken < len(text) && kindOf(text[taken]) == digits; taken++ {
			if text[taken] != '0' {
				end = taken + 1
			}
		}
	}
	for number = text[:end]; whole > 1 && number[0] == '0'; whole-- {
		number = number[1:]
	}
	return number, taken
}

// signIn returns the marks in a gap that change the meaning of the word before it, as in C++ and O-, or of the number after it.
func signIn(text []rune, from, to int) []rune {
	end := from
	for end < to && strings.ContainsRune("+#-", text[end]) {
		end++
	}
	if from > 0 && end > from && (end == len(text) || text[end] == ' ') && (text[from] != '-' || from == 1 || text[from-2] == ' ' || text[from-2] == 'a' && text[from-1] == 'b') {
		return text[from:end]
	}
	if to < len(text) && kindOf(text[to]) == digits && text[to-1] == '-' && (to == 1 || text[to-2] == ' ') {
		return text[to-1 : to]
	}
	return nil
}

func partsThousands(text []byte, comma int) bool {
	after := text[comma+1:]
	return comma > 0 && text[comma-1]-'0' < 10 && !bytes.HasSuffix(text[max(comma-2, 0):comma], []byte(" 0")) && string(text[:comma]) != "0" && len(after)-len(bytes.TrimLeft(after, "0123456789")) == 3
}

func (s *splitter) cut(text []rune, c uint8) {
	aside := false
	add := func(text []rune, k kind) {
		kept := text[:min(len(text), mostLetters)]
		hash := hashOf(1, text)
		s.words = append(s.words, word{text: kept, hash: hash, letters: lettersOf(kept), column: c, kind: k, aside: aside || fillers[hash]})
	}
	for whole := text; len(text) > 0; {
		k, n := kindOf(text[0]), 1
		for n < len(text) && kindOf(text[n]) == k {
			n++
		}
		run, at := text[:n], len(whole)-len(text)
		if k == digits {
			run, n = cutNumber(text, n)
		}
		switch text = text[n:]; k {
		case gap:
			if sign := signIn(whole, at, at+n); sign != nil {
				add(sign, digits)
			}
			for _, r := range run {
				aside = aside && r != ')' && r != ']' || r == '(' || r == '['
			}
		case digits:

			add(run, k)
		case letters:
			if isRomanNumeral(run) {
				k = digits
			}
			add(run, k)
		case unspaced:
			for i, r := range run {
				if n == 1 || unicode.In(r, unicode.Han, unicode.Hangul) { // each of which means something alone
					add(run[i:i+1], k)
				}
				if i+1 < n {
					add(run[i:i+2], k)
				}
			}
		}
	}
}

// isRomanNumeral leaves out those of one letter, which are more often initials.
func isRomanNumeral(text []rune) bool {
	const numerals = 1<<('i'&63) | 1<<('v'&63) | 1<<('x'&63)
	return len(text) > 1 && text[0] < utf8.RuneSelf && lettersOf(text)&^numerals == 0 && romanNumeral().MatchString(string(text))
}

// fillers are words that a name often has or lacks, however rare a table makes them seem.
var fillers = func() map[uint64]bool {
	hashes := map[uint64]bool{}
	for text := range strings.FieldsSeq("the and inc incorporated ltd limited llc llp plc corp corporation co company gmbh ag sa srl sarl bv nv pty") {
		hashes[hashOf(1, []rune(text))] = true
	}
	return hashes
}()

var romanNumeral = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^x{0,3}(ix|iv|v?i{0,3})$`) })
