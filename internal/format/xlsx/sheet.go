package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// sheet turns the elements of a worksheet into rows.
type sheet struct {
	*workbook
	rows
	totals       []area // the totals rows of its tables
	uncalculated findings
	mergedDown   []area // as they are met, after the rows

	inRows bool
	latest string // the latest element to open outside them
	isBare bool   // nothing in the row so far has a format

	// Of the current cell:
	column     int
	text       richText
	kind       string
	style      numberFormat
	hasValue   bool
	hasFormula bool
	results    area // the cells that its formula fills
}

// readSheet gives the rows of a worksheet to out. Merged cells, and a sheet's own request to be calculated, come
// after the rows, so a sheet that has either is read twice.
func (w *workbook) readSheet(part string, out *lines) (*sheet, error) {
	totals, err := w.totalsRows(part)
	if err != nil {
		return nil, err
	}
	read := func(merges []area) (*sheet, error) {
		out.reset()
		s := &sheet{workbook: w, totals: totals, uncalculated: findings{}}
		s.rows = rows{out: out, merges: merges, keepsBlanks: w.isOwn, textValues: map[int]int{}, points: map[int]int{}, mergedAmounts: findings{}, mergedFigures: findings{}}
		return s, w.walk(part, s.visit)
	}
	awaited := w.awaitsCalculation
	s, err := read(nil)
	if err == nil && (len(s.mergedDown) > 0 || w.awaitsCalculation != awaited) {
		slices.SortFunc(s.mergedDown, compareAreas)
		s, err = read(s.mergedDown)
	}
	if err != nil {
		return nil, err
	}
	return s, out.flush()
}

// totalsRows returns those that a sheet's tables declare.
func (w *workbook) totalsRows(part string) (totals []area, _ error) {
	related, err := w.relations(part)
	for _, r := range related {
		if w.noteExtra(r.kind); r.kind != "table" || err != nil {
			continue
		}
		err = w.each(r.target, []string{"table"}, func(e *element) {
			if count, _ := strconv.Atoi(e.attribute("totalsRowCount")); count > 0 {
				a := parseArea(e.attribute("ref"))
				a.top = max(a.top, a.bottom-count+1)
				totals = append(totals, a)
			}
		})
	}
	return totals, err
}

func (s *sheet) visit(e *element) error {
	switch {
	case e.name == "sheetData":
		s.inRows = e.opens
	case !s.inRows:
		return s.visitOutside(e)
	case e.name == "row" && e.opens:
		return s.beginRow(e)
	case e.name == "row": // a sheet may have a million rows that are only formatted, after its last value
		return s.end(s.isBare)
	case e.name == "c" && e.opens:
		return s.beginCell(e)
	case e.name == "c":
		return s.endCell()
	case e.name == "f" && e.opens:
		s.hasFormula, s.results = true, area{s.row, s.column, s.row, s.column}
		if a := parseArea(e.attribute("ref")); e.attribute("t") == "array" && a.holds(s.row, s.column) {
			s.results = a
		}
		s.noteExtra(e.name)
	default:
		s.hasValue = s.hasValue || e.name == "v" || e.name == "is"
		return s.text.visit(e)
	}
	return nil
}

func (s *sheet) visitOutside(e *element) error {
	const areaBytes = 32
	switch {
	case e.name == "sheetCalcPr":
		s.awaitsCalculation = s.awaitsCalculation || e.isSet("fullCalcOnLoad")
	case e.opens:
		s.latest = e.name
		s.noteElement(e)
	case len(bytes.TrimSpace(e.text)) > 0 && (strings.HasSuffix(s.latest, "Header") || strings.HasSuffix(s.latest, "Footer")):
		s.noteExtra("printedText")
	}
	if e.name != "mergeCell" {
		return nil
	}
	if a := parseArea(e.attribute("ref")); a.bottom > a.top {
		s.mergedDown = append(s.mergedDown, a)
	}
	if len(s.mergedDown) > mostListed/areaBytes {
		return errors.New("a sheet has too many merged cells")
	}
	return nil
}

func (s *sheet) beginRow(e *element) (err error) {
	number := s.row + 1
	if text := e.attribute("r"); text != "" {
		number, err = strconv.Atoi(text)
	}
	if err != nil || number <= s.row || number > maxRows {
		return fmt.Errorf("the row after %d has a number that is out of place", s.row)
	}
	s.noteElement(e)
	s.column, s.isBare = 0, len(e.attributes) <= 1
	return s.begin(number)
}

func (s *sheet) beginCell(e *element) error {
	number := cmp.Or(columnOf(e.attribute("r")), s.column+1)
	if number <= s.column || number > maxColumns {
		return fmt.Errorf("a cell of row %d is out of place", s.row)
	}
	s.isBare = s.isBare && e.attribute("s") == ""
	s.column, s.kind, s.style, s.hasValue, s.hasFormula = number, e.attribute("t"), numberFormat{}, false, false
	if at, err := strconv.Atoi(cmp.Or(e.attribute("s"), "0")); err == nil && at >= 0 && at < len(s.styles) {
		s.style = s.styles[at]
	}
	return nil
}

// standIn takes the place of a formula that was never calculated, so that its row keeps its shape. It is never given as a value.
const standIn = "\x00="

func (s *sheet) endCell() error {
	c := cell{text: s.text.take()}
	isNull := !s.hasValue || len(c.text) == 0 && s.kind != "inlineStr" && s.kind != "str"
	// A writer that calculates nothing stores 0, false or empty text, and asks for the workbook to be calculated when it is opened.
	isPlaceholder := s.hasFormula && s.awaitsCalculation && s.kind != "s" && (len(bytes.Trim(c.text, "0.")) == 0 || string(c.text) == "false")
	switch {
	case slices.ContainsFunc(s.totals, func(a area) bool { return a.holds(s.row, s.column) }):
		s.isBare = false
		return nil
	case s.hasFormula && (isNull || isPlaceholder || s.isStale):
		for column := s.results.left; column <= s.results.right && int64(s.results.bottom) > s.out.skipped; column++ {
			s.uncalculated.add(column, s.results)
		}
		c = cell{text: []byte(standIn + cellName(s.row, s.column))}
	case isNull:
		return nil
	case s.kind == "s":
		var ok bool
		if c.text, ok = s.sharedText(c.text); !ok {
			return fmt.Errorf("a cell of row %d refers to text that is missing", s.row)
		}
	case s.kind == "b":
		c = cell{strconv.AppendBool(nil, string(c.text) != "0" && string(c.text) != "false"), boolCell}
	case s.kind == "d":
		c.kind = dateTimeCell
	case s.kind == "e":
		c.kind = errorCell
	case s.kind == "" || s.kind == "n":
		c = s.number(c.text, s.style)
	}
	return s.put(s.column, c)
}
