package eval

import (
	"encoding/binary"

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
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	truths, flip, at := v.Data[w*64:min(w*64+64, v.Len)], uint64(value^1)*lowBits, 0
	for ; at+8 <= len(truths); at += 8 {
		word |= (binary.LittleEndian.Uint64(truths[at:]) ^ flip) & lowBits * gather >> 56 << (at & 63)
	}
	for ; at < len(truths); at++ {
		word |= uint64(truths[at]^value^1) << (at & 63)
	}
	if v.Valid != nil {
		word &= v.Valid[w]
	}
	return word
}

// spread has a byte for each bit of its index.
var spread = func() (words [256]uint64) {
	for i := range 256 * 8 {
		words[i/8] |= uint64(i/8>>(i%8)&1) << (i % 8 * 8)
	}
	return words
}()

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
		words := column.As[uint64](out.Data[:(out.Len+7)&^7]) // a builder's memory is whole words
		for i, eight := range column.AsBytes(open)[:len(words)] {
			words[i] = spread[eight^-decisive]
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
