package expr

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

func nulls(at syntax.Span, c eval.Class, t column.Type) *Expr {
	return constant(at, c, t, new(column.Builder).Nulls(c.Type(), 1))
}

// constant gives every row the one value of v, which has the form of class c.
func constant(at syntax.Span, c eval.Class, t column.Type, v *column.Vector) *Expr {
	repeat := func(_ *Expr, w *worker, _ []eval.Func) eval.Func { return w.Repeat(v) }
	return operator{identity: identity{kind: constantOp, detail: valueOf(v, c)}, total: true, kernel: repeat}.on(at, c, t)
}

// floatBits is a float that is equal only to itself, even if it is NaN or zero.
type floatBits uint64

// valueOf returns the first value of a vector that has the form of class c, or nil for null.
func valueOf(v *column.Vector, c eval.Class) any {
	switch {
	case c == eval.NullClass || v.IsNull(0):
		return nil
	case c == eval.BoolClass:
		return v.Data[0] != 0
	case c == eval.ExactClass:
		return eval.ExactAt(v, 0)
	case c == eval.FloatClass:
		return floatBits(math.Float64bits(v.Float(0)))
	case c == eval.DateTimeClass:
		return column.Values[column.DateTime](v)[0]
	case c == eval.IntervalClass:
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
func Bool(value bool) *Expr { return boolConstant(syntax.Whole(strconv.FormatBool(value)), value) }

func boolConstant(at syntax.Span, value bool) *Expr {
	return constant(at, eval.BoolClass, eval.BoolClass.Type(), &column.Vector{Type: eval.BoolClass.Type(), Len: 1, Data: []byte{eval.Bit(value)}})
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
	return constant(at, eval.TextClass, column.Of(column.Text), b.Finish())
}

func parameter(at syntax.Span, p spec.Parameter) (*Expr, error) {
	text := textConstant(at, p.Text)
	switch p.Type {
	case "":
		return nulls(at, eval.NullClass, column.Of(column.Null)), nil
	case "text":
		return text, nil
	case "interval":
		return asInterval(text)
	case "float64":
		if value, err := strconv.ParseFloat(p.Text, 64); err == nil && eval.IsFinite(value) {
			return numberConstant(at, floatLiteral(value))
		}
	}
	t, err := column.ParseType(p.Type)
	if err != nil {
		return nil, at.Errorf("the parameter is %s, which an expression cannot take", p.Type)
	}
	return fold(load(cast(at, text, column.Caster{To: t})))
}

// floatLiteral spells a float as a person would write it in an expression, where 19.9 is exact.
func floatLiteral(value float64) string {
	if digits := strconv.FormatFloat(value, 'f', -1, 64); value != math.Trunc(value) && len(digits) <= column.MaxPrecision {
		return digits
	}
	return string(column.AppendFloat(nil, value, 64))
}

func numberConstant(at syntax.Span, text string) (*Expr, error) {
	if strings.ContainsAny(text, "eE") {
		return as(textConstant(at, text), eval.FloatClass)
	}
	e, err := as(textConstant(at, text), eval.ExactClass)
	if err != nil {
		return nil, err
	}
	_, fraction, hasPoint := strings.Cut(text, ".")
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		e = e.typed(column.Of(column.Int64))
	} else if len(text) <= column.MaxPrecision+int(eval.Bit(hasPoint)) {
		e = e.typed(decimal(len(fraction)))
	}
	return e, nil
}

// value works an expression out at once. It returns nil if that takes a row or a spelling, or if the value cannot outlive a batch.
func (e *Expr) value() (*column.Vector, error) {
	if len(e.columns) > 0 || e.respells {
		return nil, nil
	}
	w := newWorker(nil, e)
	w.begin(&column.Batch{Len: 1})
	v, err := w.start(e)(nil)
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		failure.Kind = diag.UsageError
	}
	if err != nil || w.HasLarge() {
		return nil, err
	}
	return v, nil
}

// fold returns e as a constant, if it can be worked out at once.
func fold(e *Expr) (*Expr, error) {
	if e.op.kind == constantOp || e.class == eval.CoordinateClass || e.Type.Kind.IsNested() {
		return e, nil
	}
	v, err := e.value()
	if v == nil {
		return e, err
	}
	return constant(e.Span, e.class, e.Type, v).standingFor(e), nil
}

// constantText returns the text, which is then not nil, of an expression that reads no column and is not null.
func (e *Expr) constantText() ([]byte, bool) {
	if len(e.columns) > 0 {
		return nil, false
	}
	if text, ok := constantOf[string](e); ok {
		return append([]byte{}, text...), true
	}
	v, _ := asText(e).value()
	if v == nil || v.IsNull(0) {
		return nil, false
	}
	return append([]byte{}, v.Bytes(0)...), true
}

// Text returns a constant.
func Text(text string) *Expr { return textConstant(syntax.Whole(strconv.Quote(text)), text) }
