package csv

import (
	"bytes"
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// window is some rows that have the table's width.
type window struct {
	buffer []byte
	rows   [][]uint32
}

// Sample implements format.Sampler, with the rows that opening read and, in a file, windows on the rest.
func (t *table) Sample(_ context.Context, _ format.Env, position int) (s format.Sample, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.windows) == 1 && !t.headIsWhole && !t.in.IsStream() && t.encoding == nil {
		if err := t.readWindows(); err != nil {
			return s, err
		}
	}
	for _, w := range t.windows {
		s.Blocks = append(s.Blocks, t.cellsIn(w, position))
	}
	s.Whole = t.headIsWhole
	return s, nil
}

// readWindows takes the first line break in each to end a row. Where that is within quotes, the rows are unlikely to fit.
func (t *table) readWindows() error {
	const share, mostBytes, leastWindows = 200, 256 << 10, 4
	from, end := t.start.offset+int64(len(t.head)), t.in.Size()
	size := max(min(max(2<<10, 8*t.rowBytes), mostBytes/leastWindows, end-from), 1)
	n := max(min(end/share, mostBytes)/size, leastWindows)
	if t.in.IsRemote() {
		n = 1
	}
	text := make([]byte, size)
	for _, offset := range format.Windows(from, end, size, int(n)) {
		if err := t.in.ReadAt(text, offset); err != nil {
			return err
		}
		at, atEOF := bytes.IndexAny(text, "\r\n"), offset+size == end
		if at < 0 {
			continue
		}
		s := newSample(t.dialect, text[afterBreak(text, at):], atEOF)
		w := window{buffer: s.buffer}
		for row := range s.shape.rows(s.buffer, s.shape.bounds(nil, s.shape.wholeRows(s.buffer, atEOF))) {
			if fits(s.buffer, row, len(t.schema), t.trailing) {
				w.rows = append(w.rows, row)
			}
		}
		t.windows = append(t.windows, w)
	}
	return nil
}

// cellsIn leaves any doubled quotes as they are, which changes no estimate.
func (t *table) cellsIn(w window, position int) *column.Vector {
	b := new(column.Builder)
	views := b.Start(column.Of(column.Text), len(w.rows)).Views()
	b.Borrow([][]byte{w.buffer})
	for i, row := range w.rows {
		from, to := int(row[position]+1), int(row[position+1])
		isNull := from == to
		if t.dialect.quoting && to-from >= 2 && w.buffer[from] == t.dialect.quote {
			from, to = from+1, to-1
		}
		if views[i] = column.ViewOf(w.buffer[from:to], 0, from); isNull || t.isNull(w.buffer[from:to]) {
			b.SetNull(i)
		}
	}
	return b.Finish()
}
