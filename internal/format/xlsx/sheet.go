package xlsx

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
)

// sheet turns the elements of a worksheet into lines of CSV.
type sheet struct {
	*workbook
	out          *lines
	uncalculated int64

	rows          int // that have been given, or are empty and wait for one that is not
	line          []byte
	cells, column int // in line, and of the current cell from 1
	text          richText
	kind          string
	style         style
	hasValue      bool
	hasFormula    bool
	inRows        bool
	isBare        bool // nothing in the row so far has a format
}

func (s *sheet) visit(e *element) error {
	switch {
	case e.name == "sheetData":
		s.inRows = e.opens
	case !s.inRows:
	case e.name == "row" && e.opens:
		return s.beginRow(e)
	case e.name == "row":
		return s.endRow()
	case e.name == "c" && e.opens:
		return s.beginCell(e)
	case e.name == "c":
		return s.endCell()
	default:
		s.hasValue, s.hasFormula = s.hasValue || e.name == "v" || e.name == "is", s.hasFormula || e.name == "f"
		return s.text.visit(e)
	}
	return nil
}

func (s *sheet) beginRow(e *element) (err error) {
	number := s.rows + 1
	if text := e.attribute("r"); text != "" {
		number, err = strconv.Atoi(text)
	}
	if err != nil || number <= s.rows || number > maxRows {
		return fmt.Errorf("the row after %d has a number that is out of place", s.rows)
	}
	s.rows, s.line, s.cells, s.column = number, s.line[:0], 0, 0
	s.isBare = len(e.attributes) <= 1
	return nil
}

// endRow gives no row that is only formatted after the last value, since a sheet may have a million of those.
func (s *sheet) endRow() (err error) {
	if s.cells == 0 && !s.isBare {
		return nil
	}
	for s.out.count < int64(s.rows-1) && err == nil {
		err = s.out.add(nil, 0)
	}
	if err == nil {
		err = s.out.add(s.line, s.cells)
	}
	s.line, s.cells = s.line[:0], 0
	return err
}

func (s *sheet) beginCell(e *element) error {
	number := 0
	for _, c := range []byte(e.attribute("r")) {
		if c >= 'A' && c <= 'Z' {
			number = min(number*26+int(c-'A')+1, maxColumns+1)
		}
	}
	if number = cmp.Or(number, s.column+1); number <= s.column || number > maxColumns {
		return fmt.Errorf("a cell of row %d is out of place", s.rows)
	}
	s.isBare = s.isBare && e.attribute("s") == ""
	s.column, s.kind, s.style, s.hasValue, s.hasFormula = number, e.attribute("t"), plainStyle, false, false
	if at, err := strconv.Atoi(cmp.Or(e.attribute("s"), "0")); err == nil && at >= 0 && at < len(s.styles) {
		s.style = s.styles[at]
	}
	return nil
}

func (s *sheet) endCell() error {
	value := s.text.take()
	if isText := s.kind == "inlineStr" || s.kind == "str"; !s.hasValue || len(value) == 0 && !isText {
		if s.hasFormula {
			s.uncalculated++
		}
		return nil
	}
	switch s.kind {
	case "s":
		at, err := strconv.Atoi(string(value))
		if err != nil || at < 0 || at >= len(s.ends) {
			return fmt.Errorf("a cell of row %d refers to text that is missing", s.rows)
		}
		if value = s.shared[:s.ends[at]]; at > 0 {
			value = value[s.ends[at-1]:]
		}
	case "b":
		value = strconv.AppendBool(nil, string(value) != "0" && string(value) != "false")
	case "", "n":
		value = s.number(value)
	}
	if isText := s.kind == "s" || s.kind == "inlineStr" || s.kind == "str"; isText && couldBeNumber(value) {
		s.textNumbers[s.column-1] = int64(s.rows)
	}
	for s.cells = max(s.cells, 1); s.cells < s.column; s.cells++ {
		s.line = append(s.line, ',')
	}
	if len(value) == 0 || bytes.ContainsAny(value, ",\"\r\n") || bytes.HasPrefix(value, []byte("\ufeff")) {
		value = slices.Concat([]byte{'"'}, bytes.ReplaceAll(value, []byte{'"'}, []byte(`""`)), []byte{'"'})
	}
	if s.line = append(s.line, value...); len(s.line) > format.MaxCellBytes {
		return fmt.Errorf("row %d has over %s", s.rows, memory.FormatSize(format.MaxCellBytes))
	}
	return nil
}

// couldBeNumber reports whether text is a number that a sheet would have had room for as one.
func couldBeNumber(text []byte) bool {
	const sheetDigits = 15
	var n column.Number
	return len(text) <= sheetDigits && n.Scan(text)
}

// number returns the time that a number stands for, or its shortest printing: 19.9 is stored as 19.899999999999999.
func (s *sheet) number(stored []byte) []byte {
	value, err := strconv.ParseFloat(string(stored), 64)
	if err != nil {
		return stored
	}
	if text, ok := s.style.appendTime(nil, value, s.since1904); ok {
		return text
	}
	if !bytes.ContainsAny(stored, ".eE") {
		return stored
	}
	if value == math.Trunc(value) && math.Abs(value) < 1<<53 {
		return strconv.AppendInt(nil, int64(value), 10)
	}
	text := column.AppendFloat(nil, value, 64)
	if s.decimalComma {
		return bytes.Replace(text, []byte{'.'}, []byte{','}, 1)
	}
	return text
}
