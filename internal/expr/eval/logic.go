package eval

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Not is the kernel of "not".
var Not = Kernel{All: func(b *column.Builder, args []*column.Vector) *column.Vector {
	out := b.Start(args[0].Type, args[0].Len)
	for i := range out.Data {
		out.Data[i] = args[0].Data[i] ^ 1
	}
	return out
}}

// IsNull gives whether each value is null.
func IsNull(input Func) Func {
	var b column.Builder
	return input.Then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
		out := b.Start(column.Of(column.Bool), v.Len)
		clear(out.Data)
		for i := range v.Valid.Zeros(v.Len) {
			out.Data[i] = 1
		}
		return out, nil
	})
}

// having returns the word of a bitmap, at the given position, of the rows in which a Bool vector has the value.
func having(v *column.Vector, w int, value byte) (word uint64) {
	for i, truth := range v.Data[w*64 : min(w*64+64, v.Len)] {
		word |= uint64(truth^value^1) << (i & 63)
	}
	if v.Valid != nil {
		word &= v.Valid[w]
	}
	return word
}

// CopyActive returns a set of active rows as a bitmap, even if it is nil, in the memory of dst.
func CopyActive(dst, active column.Bitmap, n int) column.Bitmap {
	dst = dst.Filled(n)
	copy(dst, active)
	return dst
}

// Connect is "and" where 0 is decisive, and "or" where 1 is. A row that one input decides is not active in a later one.
func (ctx *Context) Connect(decisive byte, inputs []Func) Func {
	var b column.Builder
	var open column.Bitmap
	return func(active column.Bitmap) (*column.Vector, error) {
		out := b.Start(column.Of(column.Bool), ctx.Batch.Len)
		open = CopyActive(open, active, out.Len)
		for _, input := range inputs {
			v, err := input(open)
			if err != nil {
				return nil, err
			}
			for i := range open {
				open[i] &^= having(v, i, decisive)
			}
			propagateNulls(&b, nil, v.Valid)
		}
		for i := range out.Data {
			out.Data[i] = decisive ^ byte(open[i/64]>>(i&63)&1)
		}
		for i := range out.Valid {
			out.Valid[i] |= ^open[i]
		}
		return out, nil
	}
}

// Choose takes conditions and results in turn, and last the result for no condition. Each is active only where it is needed.
func (ctx *Context) Choose(c Class, inputs []Func) Func {
	return (&chooser{Context: ctx, class: c, inputs: inputs}).evaluate
}

type chooser struct {
	*Context
	class       Class
	inputs      []Func
	open, taken column.Bitmap
	rows        []uint32
	out, ints   column.Builder
}

func (c *chooser) evaluate(active column.Bitmap) (*column.Vector, error) {
	out := c.out.Nulls(c.class.Type(), c.Batch.Len)
	c.open = CopyActive(c.open, active, out.Len)
	for inputs := c.inputs; len(inputs) > 0; inputs = inputs[1:] {
		if c.taken = CopyActive(c.taken, c.open, out.Len); len(inputs) > 1 {
			condition, err := inputs[0](c.open)
			if err != nil {
				return nil, err
			}
			for w := range c.taken {
				c.taken[w] &= having(condition, w, 1)
				c.open[w] &^= c.taken[w]
			}
			inputs = inputs[1:]
		}
		result, err := inputs[0](c.taken)
		if err != nil {
			return nil, err
		}
		c.rows = c.taken.Ones(c.rows, out.Len)
		c.copyRows(out, result)
	}
	if c.class == ExactClass {
		return narrow(&c.ints, out), nil
	}
	return out, nil
}

func (c *chooser) copyRows(out, result *column.Vector) {
	if c.class != ExactClass {
		gather.Overlay(&c.out, out, result, c.rows)
		return
	}
	for _, row := range c.rows {
		if i := int(row); !result.IsNull(i) {
			column.Values[Exact](out)[i] = ExactAt(result, i)
			out.Valid.Set(i)
		}
	}
}
