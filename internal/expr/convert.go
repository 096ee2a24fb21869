package expr

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

// This file moves values between the forms of columns and those of classes, and between classes.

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
		return cast(e.span, asText(e), e.Type, false)
	}
	return derive(e.span, e.class, e.Type, []*Expr{e}, func(w *worker) evaluate {
		var values *column.Vector
		again := derive(e.span, e.class, e.Type, nil, func(*worker) evaluate {
			return func(column.Bitmap) (*column.Vector, error) { return values, nil }
		})
		input, throughText := e.start(w), cast(e.span, asText(again), e.Type, false).start(w)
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

// cast converts text to vectors of type t, which load may take. With lenient, a cell that does not convert is null.
func cast(at span, text *Expr, t column.Type, lenient bool) *Expr {
	var spelling *column.Spelling
	if t.Kind.Styles() != 0 {
		spelling = spellingOf(text)
	}
	return derive(at, nullClass, t, []*Expr{text}, func(w *worker) evaluate {
		input := text.start(w)
		var wanted column.Builder
		caster := column.Caster{To: t, NullOnFailure: lenient, Spelling: spelling}
		return func(active column.Bitmap) (*column.Vector, error) {
			v, err := input(active)
			if err != nil {
				return nil, err
			}
			if active != nil {
				v = wanted.StartCopy(v)
				propagateNulls(&wanted, nil, active)
			}
			v, err = caster.Cast(v)
			if cell, ok := errors.AsType[*column.CellError](err); ok {
				return nil, w.fault(text, cell.Row, []byte(cell.Text), cell.Problem)
			}
			return v, err
		}
	})
}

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

// asText prints any class.
func asText(e *Expr) *Expr {
	o := operation{class: textClass, t: column.Of(column.Text)}
	switch e.class {
	case textClass:
		return e
	case nullClass:
		return nulls(e.span, textClass, o.t)
	case boolClass:
		o.each = func(r *row) error {
			return r.setAppended(strconv.AppendBool(r.builder.Text(), r.args[0].Data[r.i] != 0))
		}
	case exactClass:
		o.each = func(r *row) error { return r.setAppended(r.appendText(r.builder.Text(), r.exact(0))) }
	case floatClass:
		o.each = func(r *row) error {
			return r.setAppended(column.AppendFloat(r.builder.Text(), r.float(0), 8*e.Type.Kind.Width()))
		}
	case intervalClass:
		o.each = func(r *row) error { return r.setAppended(r.interval(0).AppendText(r.builder.Text())) }
	default:
		o.each = func(r *row) error { return r.setAppended(r.moment(0).AppendText(r.builder.Text())) }
		if e.Type.Kind == column.Time {
			o.each = func(r *row) error { return r.setAppended(r.moment(0).AppendClock(r.builder.Text())) }
		}
	}
	return o.on(e.span, e)
}

func notNumber(text []byte) string {
	if _, isMoment := column.ParseMoment(text); isMoment {
		return "is not a number; to take it as a time, cast it with ::date or ::timestamp"
	}
	return "is not a number"
}

// parsers read text as another class.
var parsers = map[class]func(*row, []byte) error{
	boolClass: func(r *row, text []byte) error {
		value, ok := column.ParseBool(text)
		return unless(ok, r.setBool(value != 0), "is not true or false")
	},
	exactClass: func(r *row, text []byte) error {
		value, ok := r.parse(text)
		if !ok {
			return unless(false, nil, notNumber(text))
		}
		return r.setExact(value, nil)
	},
	floatClass: func(r *row, text []byte) error {
		value, ok := column.NearestFloat(text)
		return unless(ok, r.setFloat(value), "is not a number")
	},
	momentClass: func(r *row, text []byte) error {
		value, ok := column.ParseMoment(text)
		return unless(ok, r.setMoment(value), column.NotMoment)
	},
	intervalClass: func(r *row, text []byte) error {
		value, ok := column.ParseInterval(string(text))
		column.Values[column.Interval](r.out)[r.i] = value
		return unless(ok, nil, "is not an interval like '2 days' or '1h30m'")
	},
}

func unless(ok bool, err error, problem string) error {
	if !ok {
		return badText{0, problem}
	}
	return err
}

// as returns e in class c, converting text, null and exact numbers, or says that it is of the wrong type.
func as(e *Expr, c class) (*Expr, error) {
	t := column.Of(column.Text)
	if c == floatClass || c == boolClass {
		t = classTypes[c]
	}
	switch {
	case e.class == c:
		return e, nil
	case c == textClass:
		return asText(e), nil
	case e.class == nullClass && c == exactClass:
		return nulls(e.span, c, column.Of(column.Int64)), nil
	case e.class == nullClass:
		return nulls(e.span, c, t), nil
	case e.class == textClass && c != nullClass:
		return fold(onceForEachEntry(e, operation{class: c, t: t, each: parseSpelt(e, c)}.on(e.span, e)))
	case e.class == exactClass && c == floatClass:
		return fold(operation{class: c, t: t, each: func(r *row) error { return r.setFloat(r.toFloat(r.exact(0))) }}.on(e.span, e).formed(opToFloat, 0, e))
	}
	return nil, e.errorf("expected %s, and this is %s", classNames[c], e.describe())
}

func (e *Expr) describe() string {
	if e.Type.Kind == column.Text {
		return classNames[e.class]
	}
	return e.Type.String()
}

// asInt returns e as whole numbers that fit in 64 bits.
func asInt(e *Expr) (*Expr, error) {
	o := operation{class: exactClass, t: column.Of(column.Int64)}
	errFraction := errors.New("the value is not a whole number of 64 bits")
	if e.class == floatClass {
		o.each = func(r *row) error {
			if value := r.float(0); value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
				return r.setInt(int64(value))
			}
			return errFraction
		}
		return o.on(e.span, e), nil
	}
	o.each = func(r *row) error {
		whole, rest, _ := r.divide(r.exact(0), exact{digits: 1})
		if whole.large != 0 || r.compare(rest, exact{}) != 0 {
			return errFraction
		}
		return r.setInt(whole.digits)
	}
	o.all = func(b *column.Builder, args []*column.Vector) *column.Vector {
		if args[0].Type.Kind != column.Int64 {
			return nil
		}
		return b.StartCopy(args[0])
	}
	e, err := as(e, exactClass)
	if err != nil {
		return nil, err
	}
	return fold(o.on(e.span, e))
}

// onceForEachEntry makes parsed, which converts source, work on a column's dictionary in place of its rows where that
// saves time. A join that tries many pairs thus parses each cell once.
func onceForEachEntry(source, parsed *Expr) *Expr {
	if source.position < 0 {
		return parsed
	}
	return derive(parsed.span, parsed.class, parsed.Type, []*Expr{parsed}, func(w *worker) evaluate {
		index, byRow := slices.Index(w.layout, source.position), parsed.start(w)
		onEntries := &worker{layout: source.columns}
		byEntry := parsed.start(onEntries)
		var dict, entries *column.Vector
		var rows int
		var out column.Builder
		return func(active column.Bitmap) (*column.Vector, error) {
			v := w.batch.Columns[index]
			if v.Dict != dict {
				dict, entries, rows = v.Dict, nil, 0
			}
			if dict != nil && rows < dict.Len && rows+v.Len >= dict.Len {
				*onEntries = worker{batch: &column.Batch{Len: dict.Len, Columns: []*column.Vector{dict}}}
				// An entry that fails may be one that no active row uses, so the rows are left to find it.
				if entries, _ = byEntry(nil); len(onEntries.large) > 0 {
					entries = nil
				}
			}
			if rows += v.Len; entries == nil {
				return byRow(active)
			}
			return gather.Take(&out, entries, v.Codes(), v.Valid), nil
		}
	})
}
