package window

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// This file keeps a frame's values for the functions that need them all. As the frame moves on, a collection takes the
// rows that enter it and gives up those that leave.

// collection is one worker's values of a frame.
type collection interface {
	reset()
	add(v *column.Vector, row int)
	// remove is given the earliest row that is still held.
	remove(v *column.Vector, row int)
	// size returns about how many bytes are held.
	size() int
	// write appends the function's value, and returns about its column.Vector.Extent.
	write(out *column.Appender) int
}

func collecting(t column.Type, position, periods int, newCollection func(*Frame) collection) Function {
	return Function{Type: t, periods: periods, bind: func(s *Sorted) func(*Worker) evaluate {
		return func(w *Worker) evaluate {
			c := &collector{Worker: w, position: position, values: newCollection(&s.Frame), out: column.NewAppender(t)}
			return c.evaluate
		}
	}}
}

type collector struct {
	*Worker
	position int
	values   collection
	held     aggregate.Frame
	base     int64 // where held began at the last reset
	out      *column.Appender
	most     int // bytes that have been charged for
}

func (c *collector) evaluate(from int) (*column.Vector, error) {
	c.out.Reset()
	for written := 0; from < len(c.frames) && written <= c.SliceBytes; from++ {
		if err := c.hold(c.frames[from]); err != nil {
			return nil, err
		}
		written += c.values.write(c.out)
		if err := c.charge(c.values.size() + written); err != nil {
			return nil, err
		}
	}
	return c.out.Finish(), nil
}

// hold makes the collection that of a frame. It starts afresh once more rows have left than remain, which at most doubles
// the work, and lets a collection keep the memory of the rows that it removes.
func (c *collector) hold(f aggregate.Frame) error {
	f.To = max(f.To, f.From)
	if f.From < c.held.From || f.To < c.held.To || f.From-c.base > c.held.To-f.From {
		c.values.reset()
		c.held, c.base = aggregate.Frame{From: f.From, To: f.From}, f.From
	}
	if err := c.advance(&c.held.From, f.From, collection.remove); err != nil {
		return err
	}
	return c.advance(&c.held.To, f.To, collection.add)
}

// advance moves an end of the held rows, and visits those that it passes.
func (c *collector) advance(end *int64, to int64, visit func(collection, *column.Vector, int)) error {
	for *end < to {
		v, row, err := c.cell(c.position, *end)
		if err != nil {
			return err
		}
		for ; row < v.Len && *end < to; row, *end = row+1, *end+1 {
			visit(c.values, v, row)
		}
		if err := c.charge(c.values.size()); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) charge(size int) error {
	if size <= c.most {
		return nil
	}
	more := int64(2*size - c.most)
	err := c.pool.Charge(more)
	if err == nil {
		c.most = 2 * size
		c.charged.Add(more)
	}
	return err
}
