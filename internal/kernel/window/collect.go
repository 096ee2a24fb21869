package window

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
)

// This file has the functions that hold a frame's values. A frame that only grows takes just its new rows, and any other
// is read again.

// collection is one worker's values of a frame.
type collection interface {
	reset()
	add(v *column.Vector, row int)
	// write appends the function's value, and returns about how many bytes the collection holds.
	write(out *column.Appender) int
}

func collecting(t column.Type, position, periods int, newCollection func() collection) Function {
	return Function{Type: t, periods: periods, bind: func(*Sorted) func(*Worker) evaluate {
		return func(w *Worker) evaluate {
			c := &collector{Worker: w, position: position, values: newCollection(), out: column.NewAppender(t)}
			return c.evaluate
		}
	}}
}

type collector struct {
	*Worker
	position int
	values   collection
	held     aggregate.Frame
	out      *column.Appender
	most     int // bytes that have been charged for
}

func (c *collector) evaluate() (*column.Vector, error) {
	c.out.Reset()
	for _, f := range c.frames {
		if f.From != c.held.From || f.To < c.held.To {
			c.values.reset()
			c.held = aggregate.Frame{From: f.From, To: f.From}
		}
		for c.held.To < f.To {
			v, row, err := c.cell(c.position, c.held.To)
			if err != nil {
				return nil, err
			}
			for ; row < v.Len && c.held.To < f.To; row, c.held.To = row+1, c.held.To+1 {
				c.values.add(v, row)
			}
			if err := c.charge(c.values.write(nil)); err != nil {
				return nil, err
			}
		}
		if err := c.charge(c.values.write(c.out)); err != nil {
			return nil, err
		}
	}
	return c.out.Finish(), nil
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

// Gathering says which of a frame's values are wanted.
type Gathering struct {
	SkipNulls bool
	// Distinct takes only the first of equal values, though NullsApart or NaNsApart may say that those are never equal.
	Distinct, NullsApart, NaNsApart bool
}

// List is the frame's values, in order.
func List(value Column, g Gathering) Function {
	return collecting(column.ListOf(value.Type), value.Position, frameRows, func() collection {
		return &gathered{Gathering: g, seen: map[string]struct{}{}, list: column.NewAppender(value.Type)}
	})
}

// CountDistinct is the length of List.
func CountDistinct(value Column, g Gathering) Function {
	return collecting(column.Of(column.Int64), value.Position, frameRows, func() collection {
		return &gathered{Gathering: g, seen: map[string]struct{}{}}
	})
}

type gathered struct {
	Gathering
	list    *column.Appender // nil if they are only counted
	seen    map[string]struct{}
	key     []byte
	n, size int
}

func (g *gathered) reset() {
	if g.n, g.size = 0, 0; g.list != nil {
		g.list.Reset()
	}
	clear(g.seen)
}

func (g *gathered) add(v *column.Vector, row int) {
	const entrySize = 48
	if g.SkipNulls && v.IsNull(row) {
		return
	}
	g.key = key.Order{ByBytes: true}.Append(g.key[:0], v, row)
	if g.Distinct && !key.Apart(v, row, g.NullsApart, g.NaNsApart) {
		if _, seen := g.seen[string(g.key)]; seen {
			return
		}
		g.seen[string(g.key)] = struct{}{}
	}
	if g.n, g.size = g.n+1, g.size+len(g.key)+entrySize; g.list != nil {
		g.list.Row(v, row)
	}
}

func (g *gathered) write(out *column.Appender) int {
	switch {
	case out == nil:
	case g.list == nil:
		out.Word(uint64(g.n))
	default:
		out.Child(0).Rows(g.list.Finish(), 0, g.n)
		out.Close()
		return g.size + out.Child(0).Len()*g.size/max(g.n, 1)
	}
	return g.size
}

// FrameQuantile is a quantile of the float64 values in the frame.
func FrameQuantile(position int, q aggregate.Quantile) Function {
	return collecting(column.Of(column.Float64), position, position, func() collection { return &ranked{Quantile: q} })
}

type ranked struct {
	aggregate.Quantile
	values []int64 // ordered floats, of which the first sorted are in order
	sorted int
}

func (r *ranked) reset() { r.values, r.sorted = r.values[:0], 0 }

func (r *ranked) add(v *column.Vector, row int) {
	if !v.IsNull(row) {
		flat, entry := v.Entry(row)
		r.values = append(r.values, column.OrderedFloat(flat.Float(entry)))
	}
}

func (r *ranked) write(out *column.Appender) int {
	switch n := len(r.values); {
	case out == nil:
	case n == 0:
		out.Null()
	default:
		if r.sorted == n-1 {
			at, _ := slices.BinarySearchFunc(r.values[:n-1], r.values[n-1], cmp.Compare)
			r.values = slices.Insert(r.values[:n-1], at, r.values[n-1])
		} else if r.sorted < n {
			slices.Sort(r.values)
		}
		r.sorted = n
		value, _ := r.Of(int64(n), func(i int64) (float64, error) { return column.FloatOf(r.values[i]), nil })
		out.Word(math.Float64bits(value))
	}
	return 8 * len(r.values)
}

// PartitionQuantile is a quantile of the float64 values by which the partition is sorted, which are not null.
// Only the partition's first row has it.
func PartitionQuantile(position int, q aggregate.Quantile) Function {
	t := column.Of(column.Float64)
	return Function{Type: t, periods: ignoresFrame, bind: func(*Sorted) func(*Worker) evaluate {
		return func(w *Worker) evaluate {
			var b column.Builder
			return func() (_ *column.Vector, err error) {
				out := b.Nulls(t, len(w.partitions))
				for _, start := range w.starts[partitionRuns] {
					partition := w.partitions[start]
					out.Valid.Set(int(start))
					if column.Values[float64](out)[start], err = q.Of(partition.To-partition.From, func(i int64) (float64, error) {
						v, row, err := w.cell(position, partition.From+i)
						if err != nil {
							return 0, err
						}
						return v.Float(row), nil
					}); err != nil {
						return nil, err
					}
				}
				return out, nil
			}
		}
	}}
}
