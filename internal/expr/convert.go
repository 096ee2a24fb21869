package expr

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// cast converts text, as an unused caster says, to vectors that load may take.
func cast(at span, text *Expr, how column.Caster) *Expr {
	if how.To.Kind.Styles() != 0 {
		how.Spelling = spellingOf(text)
	}
	return derive(at, nullClass, how.To, []*Expr{text}, func(w *worker) evaluate {
		input, caster := text.start(w), how
		var wanted column.Builder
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
		value, ok := column.ReadBool(text)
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
		parsed := onceForEachEntry(e, operation{class: c, t: t, each: parseSpelt(e, c)}.on(e.span, e))
		return fold(parsed.inCurrencyOf(e))
	case e.class == exactClass && c == floatClass:
		return fold(operation{class: c, t: t, each: func(r *row) error { return r.setFloat(r.toFloat(r.exact(0))) }}.on(e.span, e).formed(opToFloat, 0, e).inCurrencyOf(e))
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
