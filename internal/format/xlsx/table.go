package xlsx

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/csv"
)

// table is a sheet, as CSV.
type table struct {
	csv.Sheet
	tab    tab
	sheet  *sheet // what was found as it was read
	reopen func(use func(*workbook) error) error
	notes  []diag.Text
}

func (t *table) Notes() []diag.Text { return append(t.Sheet.Notes(), t.notes...) }

func (t *table) Properties() format.Properties {
	return format.Properties{Rows: t.sheet.out.count, RowBytes: t.Sheet.Properties().RowBytes}
}

// Scan refuses a formula without a value only if its column is wanted.
func (t *table) Scan(request format.Request) (format.Source, error) {
	for _, position := range request.Columns {
		if cells, ok := t.sheet.uncalculated.below(position+1, t.RowsAbove()); ok {
			return nil, t.uncalculatedError(cells)
		}
	}
	return t.Sheet.Scan(request)
}

func (t *table) uncalculatedError(cells area) error {
	state := "has never been calculated"
	if t.sheet.isStale {
		state = "has not been calculated since a sheet was replaced"
	}
	return diag.Errorf(diag.DataError, "the formula in %s of the sheet %q %s, so the file lacks its value", cells, t.tab.name, state).
		At(diag.Place{Path: t.sheet.path, Line: int64(cells.top)}).Hintf("open the workbook in a spreadsheet, recalculate it and save it")
}

// WhyMissing returns the likely reason that no column has a name, or "".
func (t *table) WhyMissing(name string) diag.Text {
	var elsewhere diag.Text
	_ = t.reopen(func(book *workbook) error { // a failure only costs the hint
		if at := slices.IndexFunc(book.tabs, func(other tab) bool { return other != t.tab && other.hasCells && book.beginsWith(other, name) }); at >= 0 {
			elsewhere = diag.Textf("the sheet %q was read, and %q has this name: to read that, %v", t.tab.name, book.tabs[at].name, opt.Sheet.Pass(strconv.Quote(book.tabs[at].name)))
		}
		return nil
	})
	return cmp.Or(elsewhere, t.Sheet.WhyMissing(name))
}

// Merged returns, by the name of each column that has one number for several rows, a range in which it does. A number
// is given to its first row only, and a figure, which is one stored as text, to each.
func (t *table) Merged() (numbers, figures map[string]string) {
	named := func(found findings) map[string]string {
		ranges := map[string]string{}
		for position, field := range t.Schema() {
			if cells, ok := found.below(position+1, t.RowsAbove()); ok {
				ranges[field.Name] = cells.String()
			}
		}
		return ranges
	}
	return named(t.sheet.mergedAmounts), named(t.sheet.mergedFigures)
}

// SheetName returns that of the one that is read.
func (t *table) SheetName() string { return t.tab.name }

// Extras words what the workbook holds besides the table.
func (t *table) Extras() (extras []string) {
	var others []string
	for _, other := range t.sheet.tabs {
		if other != t.tab {
			others = append(others, other.name)
		}
	}
	if others != nil {
		extras = append(extras, "other sheets ("+diag.List(others)+")")
	}
	if t.SkipsText() {
		extras = append(extras, "rows above the header")
	}
	var retyped []string
	for position, field := range t.Schema() {
		if last := t.sheet.lastOfKind; !t.sheet.isOwn && position < len(last) && turnsToText(last[position], t.RowsAbove()) {
			retyped = append(retyped, field.Name)
		}
	}
	if retyped != nil {
		extras = append(extras, "the types of the cells in "+diag.List(retyped))
	}
	return append(extras, t.sheet.extras...)
}
