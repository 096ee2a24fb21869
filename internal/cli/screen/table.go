package screen

import (
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

const (
	// wholeRows is the longest result that is shown whole, unless more rows were asked for by number.
	wholeRows = 100
	// firstRows of a longer result are shown: with the header and the footer, they fit the smallest usual terminal.
	firstRows = 18
	// pageRows are held at a time, and measured together.
	pageRows = 1000
)

// Table is a writer that takes the CSV that Tenon writes by default, and shows it in aligned columns. A terminal thus
// shows the very text that a pipe would get. Finish must follow the last Write.
type Table struct {
	// HasChanges says that the rows come from a diff, and are to be coloured.
	HasChanges bool
	out        io.Writer
	screen     Screen
	limit      int64 // on the rows that are shown

	splitter rowSplitter
	header   []cell
	columns  int64
	page     [][]cell
	layout   layout // of the latest page
	shown    int64
	cut      bool // some cell was
	full     bool // no more rows will be shown
}

// NewTable returns a table that shows a result whole if it is short, or has at most the rows that were asked for.
// Of a longer one, it shows the first rows as soon as they come.
func NewTable(out io.Writer, s Screen, askedRows int64) *Table {
	const bytesPerColumn = 8 // few characters take more, even with their accents
	return &Table{out: out, screen: s, limit: max(askedRows, wholeRows), splitter: rowSplitter{mostCells: s.Width, mostBytes: bytesPerColumn * s.Width}}
}

func (t *Table) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0 && !t.full; {
		var row []cell
		var count int64
		if row, count, rest = t.splitter.next(rest); row == nil {
			break
		}
		if err := t.add(row, count); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (t *Table) add(row []cell, count int64) error {
	switch {
	case t.header == nil:
		for i, name := range row {
			if name.null {
				row[i] = newCell(nil, true)
			}
		}
		t.header, t.columns = row, count
		return nil
	case t.shown+int64(len(t.page)) == t.limit:
		if t.full = true; t.limit == wholeRows {
			t.page = t.page[:firstRows]
		}
		return t.showPage()
	}
	if t.page = append(t.page, row); len(t.page) < pageRows {
		return nil
	}
	return t.showPage()
}

// showPage gives the header again whenever the columns must move.
func (t *Table) showPage() error {
	if len(t.page) == 0 && t.layout != nil {
		return nil
	}
	var text strings.Builder
	if fitted := measure(t.header, t.page, t.layout).fit(t.screen.Width); !slices.Equal(fitted, t.layout) {
		if t.layout != nil {
			text.WriteByte('\n')
		}
		t.layout = fitted
		text.WriteString(t.line(t.header, func(_ int, name string) string { return t.screen.Bold(name) }) + fitted.rule(t.screen))
	}
	var names []string
	for i := 0; t.HasChanges && i < len(t.header); i++ {
		names = append(names, t.header[i].text)
	}
	changes := spec.ChangeColumnsOf(names)
	for _, row := range t.page {
		text.WriteString(t.line(row, func(i int, value string) string {
			if row[i].null {
				return t.screen.Faint(value)
			} else if changes.Change < 0 {
				return value
			}
			return t.screen.Coloured(changes.Tone(row[changes.Change].text, i), value)
		}))
	}
	t.shown, t.page = t.shown+int64(len(t.page)), t.page[:0]
	_, err := io.WriteString(t.out, text.String())
	return err
}

func (t *Table) line(row []cell, style func(int, string) string) string {
	for i, p := range t.layout {
		t.cut = t.cut || row[i].width > p.width
	}
	return t.layout.line(t.screen, row, style)
}

// Finish shows the rows that are held, and says how many the result has, what was left out, and how to get that.
func (t *Table) Finish(rows int64) error {
	if t.header == nil {
		return nil
	}
	if err := t.showPage(); err != nil {
		return err
	}
	var footer strings.Builder
	for _, sentence := range t.account(rows) {
		for _, line := range Wrap(sentence, t.screen.Width) {
			footer.WriteString(t.screen.Faint(line) + "\n")
		}
	}
	_, err := io.WriteString(t.out, footer.String())
	return err
}

func (t *Table) account(rows int64) []string {
	size := diag.Count(rows, "row") + ", " + diag.Count(t.columns, "column")
	var lacks []string
	if t.shown < rows {
		lacks = append(lacks, diag.Count(rows-t.shown, "row"))
	}
	if t.cut {
		lacks = append(lacks, "the ends of long cells")
	}
	if hidden := t.columns - int64(len(t.layout)); hidden > 0 {
		var names []string
		for _, name := range t.header[len(t.layout):] {
			names = append(names, name.text)
		}
		list := t.screen.Cut(strings.Join(names, ", "), t.screen.Width)
		lacks = append(lacks, diag.Count(hidden, "column")+" ("+list+")")
	}
	if lacks == nil {
		return []string{size}
	}
	return []string{size + "; not shown: " + strings.Join(lacks, ", "), "To get it all, add -o FILE or --to csv, or pipe it to less."}
}
