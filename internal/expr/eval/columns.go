package eval

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// This file moves values between the forms of columns and those of classes.

// Load gives vectors that have a column's form the form of their class.
func (ctx *Context) Load(c Class, input Func) Func {
	var flat, out column.Builder
	return input.Then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
		v = gather.Flatten(&flat, v)
		switch kind := v.Type.Kind; {
		case kind == column.UUID || kind.IsNested():
			return out.Format(v, column.Of(column.Text)), nil
		case kind.HasViews() && c == ExactClass:
			dst := out.Start(c.Type(), v.Len)
			for i, values := 0, column.Values[Exact](dst); i < len(values); i++ {
				values[i], _ = ctx.Parse(v.Bytes(i))
			}
			dst.Valid = v.Valid
			return narrow(out.Child(0), dst), nil
		case kind == column.Int64 || kind == column.Float64 || kind == column.Bool || kind == column.Null || kind.HasViews():
			return v, nil
		case c == ExactClass:
			if scaled := loadScaled(&out, v); scaled != nil {
				return scaled, nil
			}
		}
		dst := out.Start(c.Type(), v.Len)
		dst.Valid = v.Valid
		ctx.loadValues(dst, v)
		return dst, nil
	})
}

func (ctx *Context) loadValues(dst, v *column.Vector) {
	switch kind := v.Type.Kind; {
	case kind == column.Float32:
		for i, value := range column.Values[float32](v) {
			column.Values[float64](dst)[i] = float64(value)
		}
	case kind.IsNumber():
		values := column.Values[Exact](dst)
		for i := range values {
			fits := true
			if values[i] = (Exact{Places: int32(v.Type.Scale)}); kind == column.Decimal {
				values[i].Digits, fits = column.Values[column.Int128](v)[i].Int64()
			} else {
				values[i].Digits = v.Int(i)
			}
			if !fits || kind == column.Uint64 && values[i].Digits < 0 {
				values[i], _ = ctx.Parse(column.AppendText(nil, v, i))
			}
		}
	case kind == column.Date:
		days := column.Values[int32](v)
		for i, values := 0, column.Values[column.DateTime](dst)[:len(days)]; i < len(days); i++ {
			values[i] = column.DateTime{Seconds: int64(days[i]) * column.SecondsPerDay}
		}
	case kind == column.Duration:
		for i := range v.Len {
			column.Values[column.Interval](dst)[i] = column.IntervalAt(v, i)
		}
	default:
		for i := range v.Len {
			column.Values[column.DateTime](dst)[i] = column.DateTimeAt(v, i)
		}
	}
}

// Store is the reverse of Load, for a type of fixed width. A batch that has an unusual value goes instead through its text,
// by what throughText makes of the values.
func Store(t column.Type, input Func, throughText func(values Func) Func) Func {
	var values *column.Vector
	var out column.Builder
	slowly := throughText(func(column.Bitmap) (*column.Vector, error) { return values, nil })
	return input.Then(func(v *column.Vector, active column.Bitmap) (*column.Vector, error) {
		if values = v; v.Type.Equal(t) {
			return v, nil
		}
		if dst := out.Start(t, v.Len); storeDirectly(&out, dst, v) {
			dst.Valid = v.Valid
			return dst, nil
		}
		return slowly(active)
	})
}

// storeDirectly handles the usual values of the usual types, and reports whether that was all of them.
func storeDirectly(b *column.Builder, dst, values *column.Vector) bool {
	t := dst.Type
	if t.Kind == column.Decimal && t.Precision > mostPlaces && isScaled(values) {
		if digits, ok := atPlaces(b.Child(0), values, t.Scale); ok {
			for i, stored := 0, column.Values[column.Int128](dst)[:len(digits)]; i < len(digits); i++ {
				stored[i] = column.Int128Of(digits[i])
			}
			return true
		}
	}
	for i := range dst.Len {
		var value int64
		var ok bool
		switch {
		case values.IsNull(i):
			clear(dst.Data[i*dst.Width():][:dst.Width()])
			continue
		case t.Kind == column.Decimal && t.Precision > mostPlaces:
			if x := ExactAt(values, i); x.Places <= int32(t.Scale) {
				value, ok = x.at(int32(t.Scale))
				column.Values[column.Int128](dst)[i] = column.Int128Of(value)
			}
		case t.Kind == column.Timestamp:
			value, ok = column.Values[column.DateTime](values)[i].Ticks(t.Unit)
			b.SetInt(i, value)
		case t.Kind == column.Duration:
			value, ok = column.Values[column.Interval](values)[i].Ticks(t.Unit)
			b.SetInt(i, value)
		case t.Kind == column.Date:
			value = column.Values[column.DateTime](values)[i].Seconds / column.SecondsPerDay
			ok = value == int64(int32(value))
			b.SetInt(i, value)
		}
		if !ok {
			return false
		}
	}
	return true
}

// Cast converts the active rows as an unused caster says. explain makes a message of a cell that does not convert.
func Cast(caster column.Caster, input Func, explain func(*column.CellError) error) Func {
	var wanted column.Builder
	return input.Then(func(v *column.Vector, active column.Bitmap) (*column.Vector, error) {
		if active != nil && !v.Type.Kind.IsNested() {
			v = wanted.StartCopy(v)
			propagateNulls(&wanted, nil, active)
		}
		v, err := caster.Cast(v)
		if cell, ok := errors.AsType[*column.CellError](err); ok {
			return nil, explain(cell)
		}
		return v, err
	})
}

// Member gives a member of structs, which is null where its struct is.
func Member(index int, structs Func) Func {
	var out column.Vector
	var valid column.Bitmap
	return structs.Then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
		if out = *v.Children[index]; v.Valid != nil {
			valid = valid.Filled(v.Len)
			copy(valid, out.Valid)
			for row := range v.Valid.Zeros(v.Len) {
				valid.Clear(row)
			}
			out.Valid = valid
		}
		return &out, nil
	})
}

// Repeat gives every row the one value of v.
func (ctx *Context) Repeat(v *column.Vector) Func {
	var out column.Builder
	repeated := new(column.Vector)
	var view column.Vector
	return func(column.Bitmap) (*column.Vector, error) {
		if repeated.Len < ctx.Batch.Len {
			repeated = gather.Take(&out, v, make([]uint32, ctx.Batch.Len), nil)
		}
		view = *repeated
		view.Len = ctx.Batch.Len
		return &view, nil
	}
}
