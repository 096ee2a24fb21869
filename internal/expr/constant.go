package expr

import (
	"bytes"
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

func nulls(at span, c class, t column.Type) *Expr {
	return derive(at, c, t, nil, func(w *worker) evaluate {
		var out column.Builder
		return func(column.Bitmap) (*column.Vector, error) { return out.Nulls(classTypes[c], w.batch.Len), nil }
	})
}

// constant gives every row the one value of v, which has the form of class c.
func constant(at span, c class, t column.Type, v *column.Vector) *Expr {
	return derive(at, c, t, nil, func(w *worker) evaluate {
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
	})
}

func textConstant(at span, text string) *Expr {
	var b column.Builder
	b.Start(column.Of(column.Text), 1)
	b.SetBytes(0, []byte(text))
	return constant(at, textClass, column.Of(column.Text), b.Finish())
}

// value works out an expression that reads no column. It returns nil if the value cannot outlive a batch.
func (e *Expr) value() (*column.Vector, error) {
	w := &worker{batch: &column.Batch{Len: 1}}
	v, err := e.start(w)(nil)
	if failure, ok := errors.AsType[*spec.Error](err); ok {
		failure.Kind = spec.UsageError
	}
	if err != nil || len(w.large) > 0 {
		return nil, err
	}
	return v, nil
}

// fold works e out at once if it reads no column.
func fold(e *Expr) (*Expr, error) {
	if len(e.columns) > 0 {
		return e, nil
	}
	v, err := e.value()
	if v == nil {
		return e, err
	}
	return constant(e.span, e.class, e.Type, v), nil
}

// constantText returns the text of an expression that reads no column and is not null.
func (e *Expr) constantText() ([]byte, bool) {
	if len(e.columns) > 0 {
		return nil, false
	}
	v, _ := asText(e).value()
	if v == nil || v.IsNull(0) {
		return nil, false
	}
	return bytes.Clone(v.Bytes(0)), true
}
