package key

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/tenon/tenon/internal/column"
)

// loosener removes from flat text the differences that a comparison was told to ignore.
type loosener struct {
	trimmed, unspaced, decomposed, folded column.Builder
	folder                                *cases.Caser
}

// isBlank counts zero-width characters as spaces, since nobody can see them in a cell.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r >= '\u200b' && r <= '\u200d' || r == '\u2060' || r == '\ufeff'
}

func isVisibleASCII(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

// Unwrap returns text without its outer spaces and without the ="…" by which an export makes a spreadsheet keep it as text.
func Unwrap(text []byte) (bare []byte, wasWrapped bool) {
	text = bytes.TrimFunc(text, isBlank)
	if inner, ok := bytes.CutPrefix(text, []byte(`="`)); ok && len(inner) > 0 && bytes.IndexByte(inner, '"') == len(inner)-1 {
		return bytes.TrimFunc(inner[:len(inner)-1], isBlank), true
	}
	return text, false
}

func (l *loosener) trim(v *column.Vector) *column.Vector {
	l.trimmed.StartCopy(v)
	for i := range v.Len {
		if text := v.Bytes(i); len(text) > 0 && (text[0] == '=' || !isVisibleASCII(text[0]) || !isVisibleASCII(text[len(text)-1])) {
			bare, _ := Unwrap(text)
			l.trimmed.SetBytes(i, bare)
		}
	}
	return l.trimmed.Finish()
}

func (l *loosener) unspace(v *column.Vector) *column.Vector {
	l.unspaced.StartCopy(v)
	for i := range v.Len {
		if text := v.Bytes(i); slices.ContainsFunc(text, func(c byte) bool { return !isVisibleASCII(c) }) {
			grown := l.unspaced.Text()
			for word := range bytes.FieldsFuncSeq(text, isBlank) {
				grown = append(grown, word...)
			}
			l.unspaced.SetAppended(i, grown)
		}
	}
	return l.unspaced.Finish()
}

// decompose puts text in Unicode's form D, in which a letter's marks follow it in a fixed order.
func (l *loosener) decompose(v *column.Vector, unaccented bool) *column.Vector {
	l.decomposed.StartCopy(v)
	for i := range v.Len {
		text := v.Bytes(i)
		if !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }) {
			continue
		}
		start := len(l.decomposed.Text())
		grown := append(l.decomposed.Text(), norm.NFD.Bytes(text)...)
		if unaccented {
			grown = dropAccents(grown[:start], grown[start:])
		}
		l.decomposed.SetAppended(i, grown)
	}
	return l.decomposed.Finish()
}

// stroked has the letters whose mark Unicode does not take apart from them.
var stroked = map[rune]byte{'ø': 'o', 'Ø': 'O', 'ł': 'l', 'Ł': 'L', 'đ': 'd', 'Đ': 'D'}

// isAccent leaves out the marks that are letters in all but name: the vowels of Indic scripts, and the Greek iota
// subscript, which folds to an iota.
func isAccent(r rune) bool { return r >= '\u0300' && r <= '\u036f' && r != '\u0345' }

// AppendUnaccented appends text without the accents that a comparison can be told to ignore.
func AppendUnaccented(dst, text []byte) []byte {
	if !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }) {
		return append(dst, text...)
	}
	return append(dst, norm.NFC.Bytes(dropAccents(nil, norm.NFD.Bytes(text)))...)
}

// dropAccents appends text of form D. It never writes ahead of what it has read, so text may lie in dst's spare capacity.
func dropAccents(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 2 && stroked[r] != 0 {
			dst = append(dst, stroked[r])
		} else if !isAccent(r) {
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}

func (l *loosener) foldCase(v *column.Vector) *column.Vector {
	l.folded.Start(v.Type, v.Len)
	for i := range v.Len {
		l.folded.SetAppended(i, l.appendFolded(l.folded.Text(), v.Bytes(i)))
	}
	return l.folded.Finish()
}

func (l *loosener) appendFolded(dst, text []byte) []byte {
	start := len(dst)
	dst = append(dst, text...)
	for i, c := range text {
		if c >= utf8.RuneSelf {
			if l.folder == nil {
				l.folder = new(cases.Fold())
			}
			return append(dst[:start], l.folder.Bytes(text)...)
		}
		if c-'A' <= 'Z'-'A' {
			dst[start+i] = c + 'a' - 'A'
		}
	}
	return dst
}
