package table

import (
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Display returns t's names, its types and its first and last rows, in aligned columns.
func Display(t *Table) string {
	const edgeRows = 10
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cell func(c int) string) {
		cells := make([]string, len(t.Schema))
		for c := range cells {
			cells[c] = cell(c)
		}
		_, _ = aligned.Write([]byte(strings.Join(cells, "\t") + "\n")) // to a strings.Builder
	}
	line(func(c int) string { return shown(t.Schema[c].Name) })
	line(func(c int) string { return t.Schema[c].Type.String() })
	for row := 0; row < t.Rows.Len; row++ {
		if row == edgeRows && t.Rows.Len > 2*edgeRows {
			line(func(int) string { return "…" })
			row = t.Rows.Len - edgeRows
		}
		line(func(c int) string {
			if v := t.Rows.Columns[c]; !v.IsNull(row) {
				return shown(string(column.AppendText(nil, v, row)))
			}
			return "null"
		})
	}
	_ = aligned.Flush()
	return text.String() + "(" + diag.Count(int64(t.Rows.Len), "row") + ")"
}

// shown quotes text that could be mistaken or that cannot be seen, and cuts what is long.
func shown(text string) string {
	const longest = 60
	if characters := []rune(text); len(characters) > longest {
		text = string(characters[:longest-1]) + "…"
	}
	if text == "" || text == "null" || text != strings.TrimSpace(text) || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
