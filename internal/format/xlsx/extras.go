package xlsx

import "slices"

// extraNames words what a workbook may hold and a written one never does, by the element or the relationship that shows it.
// Looks, such as fonts and widths, do not count.
var extraNames = map[string]string{
	"f": "formulas", "mergeCell": "merged cells", "table": "the definition of a table", "hyperlink": "links",
	"dataValidation": "rules of validation", "conditionalFormatting": "conditional formats", "definedName": "named ranges",
	"drawing": "charts or pictures", "sparkline": "charts or pictures", "comments": "comments", "threadedComment": "comments",
	"pivotTable": "a pivot table", "oleObject": "embedded objects", "control": "controls", "vbaProject": "macros",
	"externalLink": "links", "connections": "connections to data", "filterColumn": "a filter", "scenario": "scenarios",
	"sheetProtection": "protection", "protectedRange": "protection", "workbookProtection": "protection", "fileSharing": "protection",
	"printedText": "printed headers or footers", "printArea": "print areas", "brk": "page breaks", "hidden": "hidden rows or columns",
	"image": "charts or pictures", "customSheetView": "custom views",
}

// noteElement takes one that opens. Some writers leave those for protection in every workbook, with nothing set.
func (w *workbook) noteElement(e *element) {
	switch {
	case e.name == "row" || e.name == "col":
		if e.isSet("hidden") {
			w.noteExtra("hidden")
		}
	case e.name == "sheetProtection" && !e.isSet("sheet"):
	case e.name == "workbookProtection" && !e.isSet("lockStructure") && !e.isSet("lockWindows") && !e.isSet("lockRevision"):
	default:
		w.noteExtra(e.name)
	}
}

// turnsToText reports whether a column has, below so many rows, values that would be written back as text.
// It takes the last row of each kind of cell.
func turnsToText(lastOfKind [cellKinds]int, rows int) bool {
	var kinds []cellKind
	for kind, row := range lastOfKind {
		if row > rows {
			kinds = append(kinds, cellKind(kind))
		}
	}
	return len(kinds) > 1 || len(kinds) == 1 && (kinds[0] == paddedCell || kinds[0] == durationCell || kinds[0] == errorCell)
}

func (w *workbook) noteExtra(name string) {
	if extra := extraNames[name]; extra != "" && !slices.Contains(w.extras, extra) {
		w.extras = append(w.extras, extra)
	}
}
