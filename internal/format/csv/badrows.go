package csv

import (
	"io"

	"github.com/tenon/tenon/internal/storage"
)

// badRows holds the rows of the wrong width until the run ends, so that several inputs can share one file in their order.
type badRows struct {
	file       *storage.Temp
	size, rows int64
	upTo       int64 // the offset in the text that has been looked at, since a file may be scanned twice
	bounds     []uint32
	pending    []byte
}

// setAside keeps the bad rows of a chunk that was just claimed, which begins at an offset in the text.
func (t *table) setAside(c *chunk, offset int64) (err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	b, text := &t.bad, c.buffer[:c.end]
	b.bounds, b.pending = c.shape.bounds(b.bounds, c.end), b.pending[:0]
	for row := range c.shape.rows(text, b.bounds) {
		start := int(row[0]) + 1
		if !fits(text, row, len(t.schema), t.trailing) && filledCells(text, row) > 0 && offset+int64(start-margin) >= b.upTo {
			for i := 1; t.options.BadRows.Options.EscapeFormulas && i < len(row); i++ {
				from, to := int(row[i-1])+1, int(row[i])
				if t.dialect.quoting && to-from > 1 && text[from] == t.dialect.quote {
					from, to = from+1, to-1
				}
				if isFormula(text[from:to]) {
					b.pending, start = append(append(b.pending, text[start:from]...), '\''), from
				}
			}
			b.pending = append(b.pending, text[start:afterBreak(text, int(row[len(row)-1]))]...)
			b.rows++
		}
	}
	if b.upTo = max(b.upTo, offset+int64(c.end-margin)); len(b.pending) == 0 {
		return nil
	}
	if b.file == nil {
		if b.file, err = t.env.Store.Temp(); err != nil {
			return err
		}
	}
	b.size += int64(len(b.pending))
	return b.file.WriteAt(b.pending, b.size-int64(len(b.pending)))
}

// WriteBadRows writes the rows that were set aside.
func (t *table) WriteBadRows(out io.Writer) error { return t.bad.file.CopyTo(out, 0, t.bad.size) }

// Close ends the table's use of its run. Its columns' spellings may live on, with what they know by then.
func (t *table) Close() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.bad.file != nil {
		_ = t.bad.file.Close() // nothing in it is wanted
	}
	t.bad, t.closed = badRows{}, true
}
