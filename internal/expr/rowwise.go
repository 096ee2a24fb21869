package expr

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// row is what an operation sees as it works on one row at a time: its arguments, none null, and a place for its result.
type row struct {
	*worker
	args    []*column.Vector
	i       int
	builder column.Builder
	out     *column.Vector
	scratch []byte
	ints    column.Builder
	pattern pattern
}

func (r *row) text(arg int) []byte          { return r.args[arg].Bytes(r.i) }
func (r *row) float(arg int) float64        { return column.Values[float64](r.args[arg])[r.i] }
func (r *row) moment(arg int) column.Moment { return column.Values[column.Moment](r.args[arg])[r.i] }
func (r *row) interval(arg int) column.Interval {
	return column.Values[column.Interval](r.args[arg])[r.i]
}
func (r *row) exact(arg int) exact { return exactAt(r.args[arg], r.i) }

// int returns an argument that was bound with asInt.
func (r *row) int(arg int) int64 { return r.exact(arg).digits }

func (r *row) setText(text []byte) error { r.builder.SetBytes(r.i, text); return nil }

// setAppended takes the result from what was appended to the builder's Text.
func (r *row) setAppended(grown []byte) error { r.builder.SetAppended(r.i, grown); return nil }

func (r *row) setFloat(value float64) error { column.Values[float64](r.out)[r.i] = value; return nil }
func (r *row) setInt(value int64) error     { return r.setExact(exact{digits: value}, nil) }
func (r *row) setNull() error               { r.builder.SetNull(r.i); return nil }

func (r *row) setBool(value bool) error { r.out.Data[r.i] = boolByte(value); return nil }

func (r *row) setExact(value exact, err error) error {
	column.Values[exact](r.out)[r.i] = value
	return err
}

func (r *row) setMoment(value column.Moment) error {
	column.Values[column.Moment](r.out)[r.i] = value
	return nil
}

func boolByte(value bool) byte {
	if value {
		return 1
	}
	return 0
}

// badText is a problem with the text of an argument.
type badText struct {
	arg     int
	problem string
}

func (b badText) Error() string { return b.problem }

// shortcut works out a whole batch at once if it can, and otherwise returns nil. It need not mind nulls.
type shortcut func(b *column.Builder, args []*column.Vector) *column.Vector

// operation gives null where an argument is null.
type operation struct {
	identity
	total bool
	step  Step
	class class
	t     column.Type
	each  func(*row) error
	all   shortcut // optional
}

func (o operation) on(at syntax.Span, args ...*Expr) *Expr {
	return operator{identity: o.identity, total: o.total, step: o.step, kernel: o.kernel}.on(at, o.class, o.t, args...)
}

func (o operation) kernel(e *Expr, w *worker, inputs []evaluate) evaluate {
	r := &row{worker: w, args: make([]*column.Vector, len(inputs))}
	return func(active column.Bitmap) (_ *column.Vector, err error) {
		for i, input := range inputs {
			if r.args[i], err = input(active); err != nil {
				return nil, err
			}
		}
		if o.all != nil {
			if out := o.all(&r.builder, r.args); out != nil {
				propagateNulls(&r.builder, r.args, nil)
				return out, nil
			}
		}
		if err := o.eachRow(r, active); err != nil {
			if bad, ok := errors.AsType[badText](err); ok {
				return nil, w.fault(e.args[bad.arg], r.i, r.text(bad.arg), bad.problem)
			}
			return nil, w.failure(e.Span, r.i, err)
		}
		if o.class == exactClass {
			return narrow(&r.ints, r.out), nil
		}
		return r.builder.Finish(), nil
	}
}

func (o operation) eachRow(r *row, active column.Bitmap) error {
	r.out = r.builder.Start(classTypes[o.class], r.batch.Len)
	clear(r.out.Data)
	propagateNulls(&r.builder, r.args, active)
	for r.i = 0; r.i < r.out.Len; r.i++ {
		if !r.out.IsNull(r.i) {
			if err := o.each(r); err != nil {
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
