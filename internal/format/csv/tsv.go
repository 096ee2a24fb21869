package csv

import (
	"bytes"
	"regexp"

	"github.com/tenon/tenon/internal/column"
)

// A file that is named as TSV has tabs, unless it plainly has another delimiter, as --out-delimiter can give it.

// bareMark is another delimiter that is not punctuation.
var bareMark = regexp.MustCompile(`[,;|]([^ ]|$)`)

// detectInTSV takes the text as read with tabs. That stands unless there is no tab, and another delimiter with no space
// after it parts the header and every row alike.
func (t *table) detectInTSV(tabs *sample, text []byte, atEOF bool) *sample {
	if bytes.IndexByte(text, '\t') >= 0 {
		return tabs
	}
	best := tabs
	for _, mark := range []byte(",;|") {
		if rune(mark) == t.options.Quote || t.options.NoHeader && tabs.first != nil && tabs.isPunctuation(mark) {
			continue
		}
		s := t.readSample(text, atEOF, mark)
		if len(s.first) > max(len(best.first), 2) && s.misfits == 0 && s.header == tabs.header && bareMark.Match(s.line(s.first)) && !s.isProse(s.first) {
			best = s
		}
	}
	return best
}

// passesForSeveral reports whether detectInTSV could part the only name of a header, were it not quoted.
func (w *writer) passesForSeveral(schema column.Schema) bool {
	return w.delimiter == '\t' && len(schema) == 1 && bareMark.MatchString(schema[0].Name)
}
