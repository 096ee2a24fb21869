package expr

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// This file moves values between the forms of columns and those of classes.

// raw returns a column's vector as it is in the batch, which no operation but load may take.
func raw(at span, position int, field column.Field) *Expr {
	return &Expr{Type: field.Type, span: at, columns: []int{position}, position: position, name: field.Name, start: func(w *worker) evaluate {
		index := slices.Index(w.layout, position)
		return func(column.Bitmap) (*column.Vector, error) { return w.batch.Columns[index], nil }
	}}
}

// load gives vectors of a column's type the form of its class.
func load(e *Expr) *Expr {
	loaded := *e
	loaded.class = classOf(e.Type)
	loaded.start = func(w *worker) evaluate {
		input := e.start(w)
		var flat, out, ints column.Builder
		return func(active column.Bitmap) (*column.Vector, error) {
			v, err := input(active)
			if err != nil {
				return nil, err
			}
			v = gather.Flatten(&flat, v)
			switch kind := v.Type.Kind; {
			case kind == column.UUID || kind.IsNested():
				return out.Format(v, column.Of(column.Text)), nil
			case kind == column.Int64 || kind == column.Float64 || kind == column.Bool || kind == column.Null || kind.HasViews():
				return v, nil
			}
			dst := out.Start(classTypes[loaded.class], v.Len)
			if dst.Valid = v.Valid; w.loadValues(dst, v) {
				return narrow(&ints, dst), nil
			}
			return dst, nil
		}
	}
	return &loaded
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
	case e.position >= 0:
		return raw(e.span, e.position, column.Field{Name: e.name, Type: e.Type})
	case e.member != nil:
		return e.member
	case e.class == boolClass || e.class == pointClass || kind == column.Float64 || kind == column.Null:
		return e
	case kind.HasViews() || kind == column.UUID:
		return cast(e.span, asText(e), column.Caster{To: e.Type})
	}
	return derive(e.span, e.class, e.Type, []*Expr{e}, func(w *worker) evaluate {
		var values *column.Vector
		again := derive(e.span, e.class, e.Type, nil, func(*worker) evaluate {
			return func(column.Bitmap) (*column.Vector, error) { return values, nil }
		})
		input, throughText := e.start(w), cast(e.span, asText(again), column.Caster{To: e.Type}).start(w)
		var out column.Builder
		return func(active column.Bitmap) (_ *column.Vector, err error) {
			if values, err = input(active); err != nil || values.Type.Equal(e.Type) {
				return values, err
			}
			if dst := out.Start(e.Type, values.Len); storeDirectly(&out, dst, values) {
				dst.Valid = values.Valid
				return dst, nil
			}
			return throughText(active)
		}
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
