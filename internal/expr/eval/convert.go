package eval

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Print returns the kernel that prints values of a class, which is not that of null or text, and of type t.
func Print(c Class, t column.Type) Kernel {
	switch bits := 8 * t.Kind.Width(); {
	case c == BoolClass:
		return Kernel{Each: func(r *Row) error { return r.SetAppended(strconv.AppendBool(r.Buffer(), r.args[0].Data[r.i] != 0)) }}
	case c == ExactClass:
		return Kernel{Each: func(r *Row) error { return r.SetAppended(r.appendText(r.Buffer(), r.Exact(0))) }}
	case c == FloatClass:
		return Kernel{Each: func(r *Row) error { return r.SetAppended(column.AppendFloat(r.Buffer(), r.Float(0), bits)) }}
	case c == IntervalClass:
		return Kernel{Each: func(r *Row) error { return r.SetAppended(r.Interval(0).AppendText(r.Buffer())) }}
	case t.Kind == column.Time:
		return Kernel{Each: func(r *Row) error { return r.SetAppended(r.DateTime(0).AppendClock(r.Buffer())) }}
	}
	return Kernel{Each: func(r *Row) error { return r.SetAppended(r.DateTime(0).AppendText(r.Buffer())) }}
}

// Parse returns the kernel that reads text as another class. Empty text, like a missing value, is null.
//
//go:noinline
func Parse(c Class, spelling *column.Spelling) Kernel {
	parse, styles := parsers[c], classes[c].spelt.Styles()
	return Kernel{Each: func(r *Row) error {
		cell := r.Text(0)
		if len(cell) > 0 && spelling.Trusts() && parse(r, cell) == nil {
			return nil
		}
		switch plain, problem := spelling.Plain(&r.Scratch, cell, styles); {
		case problem != "":
			return BadText{0, problem}
		case len(plain) == 0:
			return r.SetNull()
		default:
			return parse(r, plain)
		}
	}}
}

func notNumber(text []byte) diag.Text {
	if _, isDateTime := column.ParseDateTime(text); isDateTime {
		return "is not a number; to take it as a time, cast it with ::date or ::timestamp"
	}
	return "is not a number"
}

// parsers read text as another class.
var parsers = map[Class]func(*Row, []byte) error{
	BoolClass: func(r *Row, text []byte) error {
		value, ok := column.ReadBool(text)
		return unless(ok, r.SetBool(value != 0), "is not true or false")
	},
	ExactClass: func(r *Row, text []byte) error {
		value, ok := r.Parse(text)
		if !ok {
			return unless(false, nil, notNumber(text))
		}
		return r.SetExact(value, nil)
	},
	FloatClass: func(r *Row, text []byte) error {
		value, ok := column.NearestFloat(text)
		return unless(ok, r.SetFloat(value), "is not a number")
	},
	DateTimeClass: func(r *Row, text []byte) error {
		value, ok := column.ParseDateTime(text)
		return unless(ok, r.SetDateTime(value), column.NotDateTime)
	},
	IntervalClass: func(r *Row, text []byte) error {
		value, ok := column.ParseInterval(string(text))
		return unless(ok, r.SetInterval(value), "is not an interval like '2 days' or '1h30m'")
	},
}

func unless(ok bool, err error, problem diag.Text) error {
	if !ok {
		return BadText{0, problem}
	}
	return err
}

// ToFloat returns the kernel that gives the float that is nearest to an exact number.
func ToFloat() Kernel {
	return Kernel{Each: func(r *Row) error { return r.SetFloat(r.ToFloat(r.Exact(0))) }, All: func(b *column.Builder, args []*column.Vector) *column.Vector {
		const exactPlaces = 22 // whose power of ten is a float
		if !isScaled(args[0]) || args[0].Type.Scale > exactPlaces {
			return nil
		}
		out := b.Start(FloatClass.Type(), args[0].Len)
		floats, magnitude := column.Values[float64](out), int64(0)
		for i, value := range column.Values[int64](args[0]) {
			floats[i], magnitude = float64(value), magnitude|(value^value>>63)
		}
		if unit := math.Pow10(int(args[0].Type.Scale)); unit > 1 {
			if magnitude >= 1<<53 { // which would be rounded twice
				return nil
			}
			for i := range floats {
				floats[i] /= unit
			}
		}
		return out
	}}
}

// ToFloat32 gives the float32 that is nearest to a float, if there is one so large.
func ToFloat32(r *Row) error {
	if narrow := float64(float32(r.Float(0))); IsFinite(narrow) {
		return r.SetFloat(narrow)
	}
	return r.SetFloat(r.Float(0))
}

// ToShortest prints an exact number without the zeros that end its fraction, and so alike for all that are equal.
func ToShortest(r *Row) error {
	text := r.appendText(r.Buffer(), r.Exact(0))
	if r.Exact(0).Places > 0 {
		text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte{'.'})
	}
	return r.SetAppended(text)
}

// ToDate gives the date of a datetime.
func ToDate(r *Row) error { return r.SetDateTime(r.DateTime(0).Date()) }

var errFraction = errors.New("the value is not a whole number of 64 bits")

// ToInt returns the kernel that gives numbers as whole ones that fit in 64 bits, and true and false as 1 and 0.
//
//go:noinline
func ToInt(from Class) Kernel {
	switch from {
	case BoolClass:
		return Kernel{Each: func(r *Row) error { return r.SetInt(int64(r.args[0].Data[r.i])) }}
	case FloatClass:
		return Kernel{Each: func(r *Row) error {
			if value := r.Float(0); value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
				return r.SetInt(int64(value))
			}
			return errFraction
		}}
	}
	return Kernel{Each: func(r *Row) error {
		if whole, ok := r.whole(r.Exact(0)); ok {
			return r.SetInt(whole)
		}
		return errFraction
	}, All: func(b *column.Builder, args []*column.Vector) *column.Vector {
		if !isWhole(args[0]) {
			return nil
		}
		return b.StartCopy(args[0])
	}}
}

// whole returns x as an integer, if it is one that fits.
func (n *Numbers) whole(x Exact) (int64, bool) {
	whole, rest, _ := n.divide(x, Exact{Digits: 1})
	return whole.Digits, whole.large == 0 && n.Compare(rest, Exact{}) == 0
}
