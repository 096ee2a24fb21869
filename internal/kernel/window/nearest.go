package window

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// nearest finds the first or the last value of each frame that is not null. It keeps one number for each page and none for
// each row, since a fill has one for every column.
type nearest struct {
	position int
	last     bool
	// values has the row of each page's last or first value, or noRow. Once sealed, a page without one has the nearest before or after it.
	values []int64
	sealed bool
}

func nearestValue(value Column, last bool) Function {
	return fetching(value, frameRows, func(s *Sorted) func(*Worker) locate {
		number := len(s.folds)
		s.folds = append(s.folds, fold{Sliding: &nearest{position: value.Position, last: last, values: make([]int64, len(s.surveys))}})
		return func(w *Worker) locate {
			c := w.sliders[number].(*nearestCursor)
			return func(rows []int64) error { return c.locate(rows, w.frames) }
		}
	})
}

func (n *nearest) Slider(pages aggregate.Pages, _ []int) aggregate.Slider {
	return &nearestCursor{nearest: n, pages: pages, found: noRow}
}

func (n *nearest) Seal() {
	known := int64(noRow)
	for i := range n.values {
		if !n.last {
			i = len(n.values) - 1 - i
		}
		if n.values[i] == noRow {
			n.values[i] = known
		}
		known = n.values[i]
	}
	n.sealed = true
}

// nearestCursor looks at a row about once while the frames move forward.
type nearestCursor struct {
	*nearest
	pages aggregate.Pages
	// found is the last value between from and at. Where first values are wanted, it is the first from at, or else the end of the rows.
	from, at, found int64
	page            aggregate.Frame // the rows that valid is of
	valid           column.Bitmap
}

func (c *nearestCursor) load(page int) error {
	batch, err := c.pages.Page(page)
	if err == nil {
		starts := c.pages.Starts()
		c.page, c.valid = aggregate.Frame{From: starts[page], To: starts[page+1]}, batch.Columns[c.position].Valid
	}
	return err
}

func (c *nearestCursor) reach(row int64) error {
	if row >= c.page.From && row < c.page.To {
		return nil
	}
	return c.load(c.pages.PageOf(row))
}

// search returns the last or the first value among some rows of the loaded page.
func (c *nearestCursor) search(from, to int64) int64 {
	row, step := from, int64(1)
	if c.last {
		row, step = to-1, -1
	}
	for ; row >= from && row < to; row += step {
		if c.valid == nil || c.valid.Get(int(row-c.page.From)) {
			return row
		}
	}
	return noRow
}

func (c *nearestCursor) Summarise(page int) error {
	err := c.load(page)
	if err == nil {
		c.values[page] = c.search(c.page.From, c.page.To)
	}
	return err
}

// Slide gives the row of each frame's value, or noRow.
func (c *nearestCursor) Slide(frames []aggregate.Frame) (*column.Vector, error) {
	rows := make([]int64, len(frames))
	return &column.Vector{Type: column.Of(column.Int64), Len: len(rows), Data: column.AsBytes(rows)}, c.locate(rows, frames)
}

func (c *nearestCursor) locate(rows []int64, frames []aggregate.Frame) (err error) {
	c.page = aggregate.Frame{} // others have read pages since
	for i, f := range frames {
		switch {
		case f.From >= f.To:
		case c.last:
			err = c.lastIn(f)
		case f.From < c.at || f.From > c.found:
			err = c.firstFrom(f.From)
		}
		if rows[i] = within(f, c.found); err != nil {
			return err
		}
	}
	return nil
}

func (c *nearestCursor) lastIn(f aggregate.Frame) error {
	end := f.To
	if end < c.at || f.From < c.from || f.From > c.at {
		c.from, c.at, c.found = f.From, f.From, noRow
	}
	if c.sealed && end > c.at+1 {
		if page := c.pages.PageOf(end - 1); c.pages.Starts()[page] > c.at {
			c.at, c.found = c.pages.Starts()[page], c.values[page-1]
		}
	}
	for c.at < end {
		if err := c.reach(c.at); err != nil {
			return err
		}
		to := min(end, c.page.To)
		c.at, c.found = to, max(c.found, c.search(c.at, to))
	}
	return nil
}

func (c *nearestCursor) firstFrom(row int64) error {
	starts := c.pages.Starts()
	end := starts[len(starts)-1]
	for c.at, c.found = row, noRow; c.found == noRow && row < end; row = c.page.To {
		if err := c.reach(row); err != nil {
			return err
		}
		if c.found = c.search(row, c.page.To); c.found == noRow && c.sealed && c.page.To < end {
			c.found = c.values[c.pages.PageOf(c.page.To)]
			break
		}
	}
	if c.found == noRow {
		c.found = end
	}
	return nil
}
