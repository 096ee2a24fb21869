package xlsx

import (
	"archive/zip"
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/memory"
)

// workbook is the parts of an archive that a sheet's cells refer to.
type workbook struct {
	ctx     context.Context
	pool    *memory.Pool
	path    string
	archive *zip.Reader

	tabs   []tab
	extras []string // see extraNames

	decimalComma bool // numbers are spelt with one, as the user says that text is
	since1904    bool
	// awaitsCalculation says that its writer asked for every formula to be calculated when it is opened.
	awaitsCalculation bool
	// isStale says that Tenon has replaced a sheet since its formulas were calculated.
	isStale bool
	main    string // the part that lists the sheets
	// isOwn says that Tenon wrote the sheet that is read, and no spreadsheet has saved it since, so that every digit and every row is meant.
	isOwn  bool
	styles []numberFormat
	// The shared strings lie one after another.
	shared []byte
	ends   []int
}

// tab is a sheet of any kind.
type tab struct {
	name, part              string
	hidden, hasCells, isOwn bool
}

func (w *workbook) release() {
	memory.Free(w.pool, w.shared)
	memory.Free(w.pool, w.ends)
}

// load reads all but the sheets.
func (w *workbook) load() error {
	root, err := w.relations("")
	if err != nil {
		return err
	}
	at := slices.IndexFunc(root, func(r relationship) bool { return r.kind == "officeDocument" })
	if at < 0 {
		return errors.New("it names no document")
	}
	main := root[at].target
	if strings.HasSuffix(main, ".bin") {
		return diag.Errorf(diag.DataError, "this is an .xlsb workbook, which Tenon does not read").In(w.path).Hintf("save it as xlsx or CSV")
	}
	w.isStale = w.part(main) != nil && w.part(main).Comment == staleComment
	w.main, w.isOwn = main, w.part(main) != nil && w.part(main).CRC32 == crc32.ChecksumIEEE([]byte(declaration+firstWorkbook))
	related, err := w.relations(main)
	byID := map[string]relationship{}
	for _, r := range related {
		byID[r.id] = r
		switch w.noteExtra(r.kind); {
		case err != nil:
		case r.kind == "styles":
			err = w.readStyles(r.target)
		case r.kind == "sharedStrings":
			err = w.readShared(r.target)
		}
	}
	if err != nil {
		return err
	}
	return w.readTabs(main, byID)
}

func (w *workbook) readTabs(part string, related map[string]relationship) error {
	return w.each(part, []string{"workbookPr", "calcPr", "definedName", "sheet", "workbookProtection", "fileSharing"}, func(e *element) {
		switch name := e.attribute("name"); {
		case !e.opens:
		case e.name == "workbookPr":
			w.since1904 = w.since1904 || e.isSet("date1904") // Excel adds a second of this name, among its extensions
		case e.name == "calcPr":
			w.awaitsCalculation = e.isSet("fullCalcOnLoad")
		case e.name == "sheet":
			r := related[e.attribute("id")]
			w.tabs = append(w.tabs, tab{
				name: name, part: r.target, hidden: strings.HasSuffix(strings.ToLower(e.attribute("state")), "hidden"),
				hasCells: !slices.Contains([]string{"chartsheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet"}, r.kind),
				isOwn:    w.isOwn || w.part(r.target) != nil && w.part(r.target).Comment == ownComment,
			})
		case strings.HasPrefix(name, "_xlnm.Print_"):
			w.noteExtra("printArea")
		case !strings.HasPrefix(name, "_xlnm."): // Excel's other names are for filtering
			w.noteElement(e)
		}
	})
}

// sheetNames returns those of the sheets that have cells.
func (w *workbook) sheetNames() (names []string) {
	for _, t := range w.tabs {
		if t.hasCells {
			names = append(names, t.name)
		}
	}
	return names
}

// choose returns the named sheet, or the first that has cells and is not hidden.
func (w *workbook) choose(wanted string) (tab, error) {
	at := slices.IndexFunc(w.tabs, func(t tab) bool {
		return wanted == "" && t.hasCells && !t.hidden || wanted != "" && strings.EqualFold(t.name, wanted)
	})
	switch listed := diag.List(w.sheetNames()); {
	case at < 0 && wanted == "":
		return tab{}, errors.New("it shows no sheet of cells")
	case at < 0:
		return tab{}, diag.Errorf(diag.UsageError, "there is no sheet %q; the sheets are %s", wanted, listed).In(w.path)
	case !w.tabs[at].hasCells:
		return tab{}, diag.Errorf(diag.UsageError, "the sheet %q is a chart or a form, and has no cells; the others are %s", wanted, listed).In(w.path)
	}
	return w.tabs[at], nil
}

var errSeen = errors.New("enough of the sheet has been seen")

// beginsWith reports whether a cell in the first rows of a sheet is a name, but for case and outer spaces.
func (w *workbook) beginsWith(t tab, name string) (found bool) {
	var text richText
	isShared, rowsLeft := false, 50
	_ = w.walk(t.part, func(e *element) error { // a sheet that is damaged has no such cell
		switch {
		case found || rowsLeft == 0:
			return errSeen
		case e.name == "row" && !e.opens:
			rowsLeft--
		case e.name == "c" && e.opens:
			isShared = e.attribute("t") == "s"
		case e.name == "c":
			value := text.take()
			if isShared {
				value, _ = w.sharedText(value)
			}
			found = strings.EqualFold(strings.TrimSpace(string(value)), strings.TrimSpace(name))
		}
		return text.visit(e)
	})
	return found
}

func (w *workbook) readStyles(part string) error {
	codes, inCells := map[string]string{}, false
	return w.each(part, []string{"numFmt", "cellXfs", "xf"}, func(e *element) {
		switch id := e.attribute("numFmtId"); {
		case e.name == "cellXfs":
			inCells = e.opens
		case e.name == "numFmt" && e.opens:
			codes[id] = e.attribute("formatCode")
		case inCells && e.opens:
			w.styles = append(w.styles, formatOf(id, codes[id]))
		}
	})
}
