package eval

import (
	"math"
	"regexp"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Kernel is an operation that gives null where an argument is null.
type Kernel struct {
	// Each works out one row, in which no argument is null.
	Each func(*Row) error
	// All, if there is one, works out a whole batch at once if it can, and otherwise returns nil. It need not mind nulls, and cannot fail.
	All func(b *column.Builder, args []*column.Vector) *column.Vector
}

// Start returns what evaluates the kernel for one goroutine, with results of class c. explain makes a message of a row's error.
func (k Kernel) Start(ctx *Context, c Class, inputs []Func, explain func(*Row, error) error) Func {
	r := &Row{Context: ctx, args: make([]*column.Vector, len(inputs))}
	var ints column.Builder
	return func(active column.Bitmap) (_ *column.Vector, err error) {
		for i, input := range inputs {
			if r.args[i], err = input(active); err != nil {
				return nil, err
			}
		}
		if k.All != nil {
			if out := k.All(&r.builder, r.args); out != nil {
				propagateNulls(&r.builder, r.args, nil)
				return out, nil
			}
		}
		r.out = r.builder.Start(c.Type(), r.Batch.Len)
		clear(r.out.Data)
		propagateNulls(&r.builder, r.args, active)
		room := math.MaxInt
		if r.MostText > 0 && r.Batch.Len > 1 {
			room = max(r.MostText-r.made, 0)
		}
		if err := r.forEach(k.Each, room); err != nil {
			return nil, explain(r, err)
		}
		if r.made += len(r.Buffer()); r.i < r.out.Len {
			return nil, ErrMuchText
		}
		if c == ExactClass {
			return narrow(&ints, r.out), nil
		}
		return r.builder.Finish(), nil
	}
}

// forEach stops early if the results' text outgrows room.
func (r *Row) forEach(each func(*Row) error, room int) error {
	for r.i = 0; r.i < r.out.Len && len(r.Buffer()) <= room; r.i++ {
		if !r.out.IsNull(r.i) {
			if err := each(r); err != nil {
				return err
			}
		}
	}
	return nil
}

func propagateNulls(b *column.Builder, args []*column.Vector, active column.Bitmap) {
	restrict := func(valid column.Bitmap) {
		if valid != nil {
			out := b.Validity()
			for w := range out {
				out[w] &= valid[w]
			}
		}
	}
	restrict(active)
	for _, arg := range args {
		restrict(arg.Valid)
	}
}

// BadText is the error for the text of an argument. Problem completes a sentence that begins with that.
type BadText struct {
	Arg     int
	Problem diag.Text
}

func (b BadText) Error() string { return b.Problem.String() }

// Message returns the problem.
func (b BadText) Message() diag.Text { return b.Problem }

// Row is what a kernel sees of one row: its arguments, by their numbers, and a place for its result.
// Each setter returns nil, so that a kernel can end with one.
type Row struct {
	*Context
	// Scratch is for the kernel to use as it likes.
	Scratch []byte

	args    []*column.Vector
	i       int
	builder column.Builder
	out     *column.Vector
	pattern string
	regexp  *regexp.Regexp
}

// Index returns the row's number in its batch.
func (r *Row) Index() int { return r.i }

// Args returns the number of arguments.
func (r *Row) Args() int { return len(r.args) }

// Text returns an argument of TextClass.
func (r *Row) Text(arg int) []byte { return r.args[arg].Bytes(r.i) }

// Float returns an argument of FloatClass.
func (r *Row) Float(arg int) float64 { return column.Values[float64](r.args[arg])[r.i] }

// Exact returns an argument of ExactClass.
func (r *Row) Exact(arg int) Exact { return ExactAt(r.args[arg], r.i) }

// Int returns an argument that has passed through ToInt.
func (r *Row) Int(arg int) int64 { return r.Exact(arg).Digits }

// DateTime returns an argument of DateTimeClass.
func (r *Row) DateTime(arg int) column.DateTime {
	return column.Values[column.DateTime](r.args[arg])[r.i]
}

// Interval returns an argument of IntervalClass.
func (r *Row) Interval(arg int) column.Interval {
	return column.Values[column.Interval](r.args[arg])[r.i]
}

// Regexp returns an argument, as translate rewrites it, as a regular expression. It is compiled again only when its text changes.
func (r *Row) Regexp(arg int, translate func(string) string) (_ *regexp.Regexp, err error) {
	if r.regexp == nil || r.pattern != string(r.Text(arg)) {
		r.pattern = string(r.Text(arg))
		r.regexp, err = regexp.Compile(translate(r.pattern))
	}
	return r.regexp, err
}

// SetText sets the result to a copy of text.
func (r *Row) SetText(text []byte) error { r.builder.SetBytes(r.i, text); return nil }

// Buffer returns what to append a result to, for SetAppended.
func (r *Row) Buffer() []byte { return r.builder.Text() }

// SetAppended sets the result to what was appended to Buffer.
func (r *Row) SetAppended(grown []byte) error { r.builder.SetAppended(r.i, grown); return nil }

// SetNull makes the result null.
func (r *Row) SetNull() error { r.builder.SetNull(r.i); return nil }

// SetBool sets a result of BoolClass.
func (r *Row) SetBool(value bool) error { r.out.Data[r.i] = Bit(value); return nil }

// SetFloat sets a result of FloatClass.
func (r *Row) SetFloat(value float64) error { return set(r, value, nil) }

// SetInt sets a result of ExactClass.
func (r *Row) SetInt(value int64) error { return set(r, Exact{Digits: value}, nil) }

// SetExact sets a result of ExactClass, and returns the error that came with it.
func (r *Row) SetExact(value Exact, err error) error { return set(r, value, err) }

// SetDateTime sets a result of DateTimeClass.
func (r *Row) SetDateTime(value column.DateTime) error { return set(r, value, nil) }

// SetInterval sets a result of IntervalClass.
func (r *Row) SetInterval(value column.Interval) error { return set(r, value, nil) }

func set[T any](r *Row, value T, err error) error {
	column.Values[T](r.out)[r.i] = value
	return err
}
