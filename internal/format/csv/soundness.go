package csv

import (
	"bytes"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// This file finds the faults that leave a chunk's rows well formed.

// dropUnsound ends the chunk before its first row that has such a fault, and returns the fault.
func (r *reader) dropUnsound() (fault error) {
	c := &r.chunk
	if r.encoding != nil {
		r.replaced.Add(int64(bytes.Count(c.buffer[margin:c.end], []byte(string(utf8.RuneError)))))
	}
	at, fault := r.checkUTF8(c.buffer[margin:c.end], c.line)
	if fault != nil {
		c.end = afterLast(c.shape.rowEnds, margin+at)
	}
	// Many writers of TSV know no quoting, so there a quote may well be text. --quote says that it is not.
	if !c.shape.hasQuotedBreaks || r.dialect.delimiter != '\t' || r.options.Quote != 0 || len(r.schema) == 1 {
		return fault
	}
	r.bounds = c.shape.bounds(r.bounds, c.end)
	for row := range c.shape.rows(c.buffer[:c.end], r.bounds) {
		if text := c.buffer[row[0]+1 : row[len(row)-1]]; r.isSeveralRows(text) {
			c.end = int(row[0]) + 1
			return diag.Errorf(diag.DataError, "a quote here makes one cell of %s that look like rows: %s",
				diag.Count(int64(countLines(text)+1), "line"), diag.Quote(string(text))).At(r.placeOf(row[0]+1)).
				Hintf(`if quotes in this file are ordinary characters, %v; if it is one cell, %v`, opt.Quote.Pass("none"), opt.Quote.Pass(`'"'`))
		}
	}
	return fault
}

// isSeveralRows reports whether a row has several lines, of which the first and the last would be whole rows if quotes were text.
// Those between may be as ragged as any file's.
func (t *table) isSeveralRows(row []byte) bool {
	isRow := func(line []byte) bool {
		tab := []byte{'\t'}
		return bytes.Count(line, tab) >= len(t.schema)-1 && bytes.Count(bytes.TrimRight(line, "\t "), tab) < len(t.schema)
	}
	end := bytes.IndexAny(row, "\r\n")
	return end >= 0 && isRow(row[:end]) && isRow(row[bytes.LastIndexAny(row, "\r\n")+1:])
}
