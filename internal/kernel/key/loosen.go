package key

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"github.com/tenon/tenon/internal/column"
)

// loosener removes from flat text the differences that a comparison was told to ignore.
type loosener struct {
	trimmed, folded column.Builder
	folder          *cases.Caser
}

// isBlank counts zero-width characters as spaces, since nobody can see them in a cell.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r >= '\u200b' && r <= '\u200d' || r == '\u2060' || r == '\ufeff'
}

func isVisibleASCII(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

func (l *loosener) trim(v *column.Vector) *column.Vector {
	l.trimmed.StartCopy(v)
	for i := range v.Len {
		if text := v.Bytes(i); len(text) > 0 && (!isVisibleASCII(text[0]) || !isVisibleASCII(text[len(text)-1])) {
			l.trimmed.SetBytes(i, bytes.TrimFunc(text, isBlank))
		}
	}
	return l.trimmed.Finish()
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
