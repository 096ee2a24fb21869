package csv

import (
	"bytes"
	"context"
	"io"
)

// checkLongHeader refuses a header whose end has not been read, if it has too many cells already. It then counts the rest
// without keeping them, so as to say what limit they need.
func (t *table) checkLongHeader(ctx context.Context) error {
	if cells, _ := t.countCells(bytes.NewReader(t.head)); t.env.CheckColumns(t.in.Path, cells) == nil {
		return nil
	}
	text := t.decoded(&inputReader{in: t.in, ctx: ctx})
	if _, err := io.CopyN(io.Discard, text, t.start.offset); err != nil {
		return err
	}
	cells, err := t.countCells(text)
	if err != nil {
		return err
	}
	return t.env.CheckColumns(t.in.Path, cells)
}

// countCells returns the cells of the first line that has several, by the delimiter that gives the most.
func (t *table) countCells(text io.Reader) (int, error) {
	marks := delimiters
	if t.options.Delimiter != 0 || t.hasSepLine || t.usual == '\t' {
		marks = string(t.dialect.delimiter)
	}
	var counts [256]int
	most := func() (n int) {
		for _, mark := range []byte(marks) {
			n = max(n, counts[mark])
		}
		return n
	}
	buffer, quoted := make([]byte, sampleSize), false
	for {
		n, err := readFull(text, buffer)
		for _, c := range buffer[:n] {
			switch {
			case c == t.dialect.quote && t.dialect.quoting:
				quoted = !quoted
			case quoted:
			case (c == '\n' || c == '\r') && most() > 0:
				return most() + 1, nil
			default:
				counts[c]++
			}
		}
		if n < len(buffer) || err != nil {
			return most() + 1, err
		}
	}
}
