package expr

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

func nulls(at syntax.Span, c class, t column.Type) *Expr {
	return constant(at, c, t, new(column.Builder).Nulls(classTypes[c], 1))
}

// constant gives every row the one value of v, which has the form of class c.
func constant(at syntax.Span, c class, t column.Type, v *column.Vector) *Expr {
	repeat := func(_ *Expr, w *worker, _ []evaluate) evaluate {
		var out column.Builder
		repeated := new(column.Vector)
		var view column.Vector
		return func(column.Bitmap) (*column.Vector, error) {
			if repeated.Len < w.batch.Len {
				repeated = gather.Take(&out, v, make([]uint32, w.batch.Len), nil)
			}
			view = *repeated
			view.Len = w.batch.Len
			return &view, nil
		}
	}
	return operator{identity: identity{kind: constantOp, detail: valueOf(v, c)}, total: true, kernel: repeat}.on(at, c, t)
}

// floatBits is a float that is equal only to itself, even if it is NaN or zero.
type floatBits uint64

// valueOf returns the first value of a vector that has the form of class c, or nil for null.
func valueOf(v *column.Vector, c class) any {
	switch {
	case c == nullClass || v.IsNull(0):
		return nil
	case c == boolClass:
		return v.Data[0] != 0
	case c == exactClass:
		return exactAt(v, 0)
	case c == floatClass:
		return floatBits(math.Float64bits(v.Float(0)))
	case c == momentClass:
		return column.Values[column.Moment](v)[0]
	case c == intervalClass:
		return column.Values[column.Interval](v)[0]
	}
	return string(v.Bytes(0))
}

// constantOf returns the value of a constant, if it is a T.
func constantOf[T any](e *Expr) (T, bool) {
	value, ok := e.op.detail.(T)
	return value, ok && e.op.kind == constantOp
}

// Bool returns the constant true or false.
func Bool(value bool) *Expr {
	text := strconv.FormatBool(value)
	e, _ := as(textConstant(syntax.Whole(text), text), boolClass)
	return e
}

// True returns the constant true.
func True() *Expr { return Bool(true) }

// Int returns a constant of type int64.
func Int(value int64) *Expr {
	text := strconv.FormatInt(value, 10)
	e, _ := numberConstant(syntax.Whole(text), text)
	return e
}

func textConstant(at syntax.Span, text string) *Expr {
	var b column.Builder
	b.Start(column.Of(column.Text), 1)
	b.SetBytes(0, []byte(text))
	return constant(at, textClass, column.Of(column.Text), b.Finish())
}

// value works an expression out at once. It returns nil if that takes a row or a spelling, or if the value cannot outlive a batch.
func (e *Expr) value() (*column.Vector, error) {
	if len(e.columns) > 0 || e.respells {
		return nil, nil
	}
	w := newWorker(nil, e)
	w.begin(&column.Batch{Len: 1})
	v, err := w.start(e)(nil)
	if failure, ok := errors.AsType[*spec.Error](err); ok {
		failure.Kind = spec.UsageError
	}
	if err != nil || len(w.large) > 0 {
		return nil, err
	}
	return v, nil
}

// fold returns e as a constant, if it can be worked out at once.
func fold(e *Expr) (*Expr, error) {
	if e.op.kind == constantOp || e.class == pointClass {
		return e, nil
	}
	v, err := e.value()
	if v == nil {
		return e, err
	}
	return constant(e.Span, e.class, e.Type, v).standingFor(e), nil
}

// constantText returns the text of an expression that reads no column and is not null.
func (e *Expr) constantText() ([]byte, bool) {
	if len(e.columns) > 0 {
		return nil, false
	}
	if text, ok := constantOf[string](e); ok {
		return []byte(text), true
	}
	v, _ := asText(e).value()
	if v == nil || v.IsNull(0) {
		return nil, false
	}
	return bytes.Clone(v.Bytes(0)), true
}
