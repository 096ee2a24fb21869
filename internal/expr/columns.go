package expr

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// This file moves values between the forms of columns and those of classes.

// Reference returns the expression that is one column.
func Reference(id int, field column.Field) *Expr {
	return reference(syntax.Whole(field.Name), id, field, 0)
}

func reference(at syntax.Span, id int, field column.Field, input int) *Expr {
	op := operator{identity: identity{kind: columnOp, detail: id}, total: true, kernel: readColumn}
	return load(Expr{Type: field.Type, op: op, Span: at, name: field.Name, input: input, varies: true}.with())
}

func readColumn(e *Expr, w *worker, _ []evaluate) evaluate {
	index := slices.Index(w.layout, e.columns[0])
	return func(column.Bitmap) (*column.Vector, error) { return w.batch.Columns[index], nil }
}

// load gives vectors that have a column's form, as those of a column, a member and a cast do, the form of their class.
func load(e *Expr) *Expr {
	loaded := *e
	loaded.class, loaded.op = classOf(e.Type), operator{identity: identity{kind: loadOp}, total: true, kernel: loadVectors}
	return loaded.with(e)
}

func loadVectors(e *Expr, w *worker, inputs []evaluate) evaluate {
	var flat, out, ints column.Builder
	return inputs[0].then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
		v = gather.Flatten(&flat, v)
		switch kind := v.Type.Kind; {
		case kind == column.UUID || kind.IsNested():
			return out.Format(v, column.Of(column.Text)), nil
		case kind == column.Int64 || kind == column.Float64 || kind == column.Bool || kind == column.Null || kind.HasViews():
			return v, nil
		}
		dst := out.Start(classTypes[e.class], v.Len)
		if dst.Valid = v.Valid; w.loadValues(dst, v) {
			return narrow(&ints, dst), nil
		}
		return dst, nil
	})
}

func (w *worker) loadValues(dst, v *column.Vector) (isExact bool) {
	switch kind := v.Type.Kind; {
	case kind == column.Float32:
		for i, value := range column.Values[float32](v) {
			column.Values[float64](dst)[i] = float64(value)
		}
	case kind.IsNumber():
		values := column.Values[exact](dst)
		for i := range values {
			fits := true
			if values[i] = (exact{places: int32(v.Type.Scale)}); kind == column.Decimal {
				values[i].digits, fits = column.Values[column.Int128](v)[i].Int64()
			} else {
				values[i].digits = v.Int(i)
			}
			if !fits || kind == column.Uint64 && values[i].digits < 0 {
				values[i], _ = w.parse(column.AppendText(nil, v, i))
			}
		}
		return true
	case kind == column.Duration:
		for i := range v.Len {
			column.Values[column.Interval](dst)[i] = column.IntervalAt(v, i)
		}
	default:
		for i := range v.Len {
			column.Values[column.Moment](dst)[i] = column.MomentAt(v, i)
		}
	}
	return false
}

// stored is the reverse of load. A value that e's type cannot hold is an error.
func stored(e *Expr) *Expr {
	switch kind := e.Type.Kind; {
	case e.op.kind == loadOp:
		return e.args[0]
	case e.class == boolClass || e.class == pointClass || kind == column.Float64 || kind == column.Null:
		return e
	case kind.HasViews() || kind == column.UUID:
		return cast(e.Span, asText(e), column.Caster{To: e.Type})
	}
	fits := e.op.kind == callOp && e.op.total && e.Type.Kind == column.Int64 // such as a length or a year
	if e.op.kind == constantOp {
		_, err := operator{kernel: storeVectors}.on(e.Span, nullClass, e.Type, e).value()
		fits = err == nil
	}
	return operator{identity: conversion("store"), total: fits, kernel: storeVectors}.on(e.Span, nullClass, e.Type, e)
}

func storeVectors(e *Expr, w *worker, inputs []evaluate) evaluate {
	var values *column.Vector
	var out column.Builder
	text := asText(e.args[0])
	printed := text.start(w, func(column.Bitmap) (*column.Vector, error) { return values, nil })
	throughText := cast(e.Span, text, column.Caster{To: e.Type}).start(w, printed)
	return inputs[0].then(func(v *column.Vector, active column.Bitmap) (*column.Vector, error) {
		if values = v; v.Type.Equal(e.Type) {
			return v, nil
		}
		if dst := out.Start(e.Type, v.Len); storeDirectly(&out, dst, v) {
			dst.Valid = v.Valid
			return dst, nil
		}
		return throughText(active)
	})
}

// storeDirectly handles the usual values of the usual types, and reports whether that was all of them.
func storeDirectly(b *column.Builder, dst, values *column.Vector) bool {
	t := dst.Type
	for i := range dst.Len {
		var value int64
		var ok bool
		switch {
		case values.IsNull(i):
			clear(dst.Data[i*dst.Width():][:dst.Width()])
			continue
		case t.Kind == column.Decimal && t.Precision > 18:
			if x := exactAt(values, i); x.places <= int32(t.Scale) {
				value, ok = x.at(int32(t.Scale))
				column.Values[column.Int128](dst)[i] = column.Int128Of(value)
			}
		case t.Kind == column.Timestamp:
			value, ok = column.Values[column.Moment](values)[i].Ticks(t.Unit)
			b.SetInt(i, value)
		case t.Kind == column.Duration:
			value, ok = column.Values[column.Interval](values)[i].Ticks(t.Unit)
			b.SetInt(i, value)
		case t.Kind == column.Date:
			value = column.Values[column.Moment](values)[i].Seconds / column.SecondsPerDay
			ok = value == int64(int32(value))
			b.SetInt(i, value)
		}
		if !ok {
			return false
		}
	}
	return true
}
