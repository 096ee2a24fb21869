package window

import "github.com/tenon/tenon/internal/kernel/aggregate"

// valueCursor finds the nth value of each frame that is not null. It counts the values in a span of rows whose ends only
// move forward while the frames do, so it looks at a row a few times however many frames have it.
type valueCursor struct {
	*Worker
	position int
	nth      int64 // from 0, or back from -1

	frame, span aggregate.Frame // the latest frame, and the part of it between the value and the end that nth counts from
	values      int64           // in span
}

func (c *valueCursor) locate(rows []int64) (err error) {
	for i := 0; i < len(rows) && err == nil; i++ {
		rows[i], err = c.find(c.frames[i])
	}
	return err
}

func (c *valueCursor) find(f aggregate.Frame) (int64, error) {
	if f.From >= f.To {
		return noRow, nil
	}
	if f.From < c.frame.From || f.To < c.frame.To || f.From >= c.span.To {
		c.span, c.values = aggregate.Frame{From: f.From, To: f.From}, 0
	}
	c.frame = f
	for c.span.From < f.From {
		if err := c.step(&c.span.From, -1); err != nil {
			return noRow, err
		}
	}
	for c.span.To < f.To && (c.nth < 0 || c.values <= c.nth) {
		if err := c.step(&c.span.To, 1); err != nil {
			return noRow, err
		}
	}
	if c.nth < 0 {
		return c.trim(-c.nth)
	}
	if c.values <= c.nth {
		return noRow, nil
	}
	return c.span.To - 1, nil
}

// trim shortens the span until it begins with the first of its last n values, and returns that row.
func (c *valueCursor) trim(n int64) (int64, error) {
	for ; c.values >= n; c.span.From++ {
		v, row, err := c.cell(c.position, c.span.From)
		switch {
		case err != nil:
			return noRow, err
		case v.IsNull(row):
		case c.values == n:
			return c.span.From, nil
		default:
			c.values--
		}
	}
	return noRow, nil
}

// step moves an end of the span past a row, which changes the count if it has a value.
func (c *valueCursor) step(end *int64, change int64) error {
	v, row, err := c.cell(c.position, *end)
	if err != nil {
		return err
	}
	if *end++; !v.IsNull(row) {
		c.values += change
	}
	return nil
}
