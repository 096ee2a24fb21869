package xlsx

import "slices"

// extraNames words what a workbook may hold and a written one never does, by the element or the relationship that shows it.
// Looks, such as fonts and widths, do not count.
var extraNames = map[string]string{
	"f": "formulas", "mergeCell": "merged cells", "table": "the definition of a table", "hyperlink": "links",
	"dataValidation": "rules of validation", "conditionalFormatting": "conditional formats", "definedName": "named ranges",
	"drawing": "charts or pictures", "sparkline": "charts or pictures", "comments": "comments", "threadedComment": "comments",
	"pivotTable": "a pivot table", "oleObject": "embedded objects", "control": "controls", "vbaProject": "macros",
	"externalLink": "links", "connections": "connections to data",
}

func (w *workbook) noteExtra(name string) {
	if extra := extraNames[name]; extra != "" && !slices.Contains(w.extras, extra) {
		w.extras = append(w.extras, extra)
	}
}
