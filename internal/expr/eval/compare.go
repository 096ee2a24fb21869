package eval

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/big"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// A comparison's outcomes have a bit for each result that makes it true, from the lowest: less, equal and greater.
const equal, unequal = 0b010, 0b101

// Compare returns the comparison of two values of one class, or of any two numbers. Text compares by its bytes.
func Compare(outcomes uint8, a, b Class) Kernel {
	k := Kernel{Each: testOrder(outcomes, orderOf(a, b))}
	switch {
	case a != b:
	case a == ExactClass:
		k.All = compareAll(outcomes, compareScaled)
	case a == DateTimeClass:
		k.All = compareAll(outcomes, compareAllDateTimes)
	case a == FloatClass:
		k.All = compareAll(outcomes, compareAllFloats)
	case a == TextClass && (outcomes == equal || outcomes == unequal):
		k.All = equalTexts(outcomes, nil)
	}
	return k
}

// OrderCells returns the comparison of untyped text in which each pair of cells decides for itself how it orders.
func OrderCells(outcomes uint8) Kernel { return Kernel{Each: testOrder(outcomes, compareCells)} }

const castAdvice = "to compare numbers, cast both with ::decimal(38,10) or ::float64; to compare text, cast both with ::text"

// EquateCells returns the equality of untyped text that holds for one datetime in two spellings, and fails on cells such as 19.9 and
// 19.90, of which nothing says how they are meant.
func EquateCells(outcomes uint8, spellings [2]*column.Spelling) Kernel {
	each := Compare(outcomes, TextClass, TextClass).Each
	all := equalTexts(outcomes, func(a, b []byte) bool { return column.MayBeSameNumber(a, b) || column.MayBeSameDateTime(a, b) })
	return Kernel{All: all, Each: func(r *Row) error {
		cells := [2][]byte{r.Text(0), r.Text(1)}
		if bytes.Equal(cells[0], cells[1]) {
			return each(r)
		}
		var same bool
		var doubt *column.CellError
		if column.MayBeSameDateTime(cells[0], cells[1]) {
			if same, doubt = column.SameDateTime(spellings, cells); same {
				return r.SetBool(outcomes == equal)
			}
		}
		if doubt == nil && column.MayBeSameNumber(cells[0], cells[1]) {
			if same, doubt = column.SameNumber(spellings, cells); doubt != nil {
				doubt.Problem += "; " + castAdvice
			}
		}
		switch {
		case doubt != nil:
			return BadText{doubt.Row, doubt.Problem}
		case same:
			return diag.Errorf(diag.DataError, "%s and %s are the same number, spelt differently", diag.Quote(string(cells[0])), diag.Quote(string(cells[1]))).
				Hintf(castAdvice)
		}
		return each(r)
	}}
}

//go:noinline
func testOrder(outcomes uint8, order func(*Row) (int, error)) func(*Row) error {
	return func(r *Row) error {
		result, err := order(r)
		_ = r.SetBool(outcomes>>(result+1)&1 != 0)
		return err
	}
}

func orderOf(a, b Class) func(*Row) (int, error) {
	switch {
	case a == ExactClass && b == ExactClass:
		return func(r *Row) (int, error) { return r.Compare(r.Exact(0), r.Exact(1)), nil }
	case a == FloatClass && b == FloatClass:
		return func(r *Row) (int, error) { return compareFloats(r.Float(0), r.Float(1)), nil }
	case a == ExactClass:
		return func(r *Row) (int, error) { return r.compareWithFloat(r.Exact(0), r.Float(1)), nil }
	case a == FloatClass:
		return func(r *Row) (int, error) { return -r.compareWithFloat(r.Exact(1), r.Float(0)), nil }
	case a == DateTimeClass:
		return func(r *Row) (int, error) { return CompareDateTimes(r.DateTime(0), r.DateTime(1)) }
	case a == IntervalClass:
		return func(r *Row) (int, error) { return compareIntervals(r.Interval(0), r.Interval(1)) }
	case a == BoolClass:
		return func(r *Row) (int, error) { return cmp.Compare(r.args[0].Data[r.i], r.args[1].Data[r.i]), nil }
	}
	return func(r *Row) (int, error) { return bytes.Compare(r.Text(0), r.Text(1)), nil }
}

// compareFloats puts NaN after every number, and equal to itself.
func compareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

func (n *Numbers) compareWithFloat(x Exact, f float64) int {
	if order := compareFloats(n.ToFloat(x), f); order != 0 || !IsFinite(f) || x.Places|x.large == 0 && math.Abs(f) < 1<<53 {
		return order
	}
	if x.large == 0 && x.Places <= 22 && x.Digits < 1<<53 && x.Digits > -1<<53 { // so that only the difference is rounded
		return cmp.Compare(0, math.FMA(f, math.Pow10(int(x.Places)), -float64(x.Digits)))
	}
	return n.toRat(x).Cmp(new(big.Rat).SetFloat64(f))
}

// ZoneAdvice is the remedy where only one of two times has a zone.
const ZoneAdvice = "follow one with at time zone 'UTC', or another"

var errZones = errors.New("one time has a zone and the other has none; " + ZoneAdvice)

// CompareDateTimes fails if only one has a zone.
func CompareDateTimes(a, b column.DateTime) (int, error) {
	if !a.ComparesWith(b) {
		return 0, errZones
	}
	return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), cmp.Compare(a.Nanos, b.Nanos)), nil
}

// compareCells orders numbers as numbers, times as times, and other text by its bytes. Empty text has no order.
func compareCells(r *Row) (int, error) {
	a, b := r.Text(0), r.Text(1)
	if len(a) == 0 || len(b) == 0 {
		return 0, r.SetNull()
	}
	x, aIs := r.Parse(a)
	y, bIs := r.Parse(b)
	if aIs && bIs {
		return r.Compare(x, y), nil
	} else if aIs || bIs {
		return 0, BadText{int(Bit(aIs)), "is not a number, and is compared with one; to compare bytes, cast both with ::text"}
	}
	m, aIs := column.ParseDateTime(a)
	n, bIs := column.ParseDateTime(b)
	if aIs && bIs {
		return CompareDateTimes(m, n)
	} else if aIs || bIs {
		return 0, BadText{int(Bit(aIs)), "is not a date or a timestamp, and is compared with one; to compare bytes, cast both with ::text"}
	}
	return bytes.Compare(a, b), nil
}

// compareAll takes a loop that reports whether it could do every row.
func compareAll(outcomes uint8, loop func(dst []byte, outcomes uint8, b *column.Builder, args []*column.Vector) bool) func(*column.Builder, []*column.Vector) *column.Vector {
	return func(b *column.Builder, args []*column.Vector) *column.Vector {
		if out := b.Start(column.Of(column.Bool), args[0].Len); loop(out.Data, outcomes, b, args) {
			return out
		}
		return nil
	}
}

func compareScaled(dst []byte, outcomes uint8, builder *column.Builder, args []*column.Vector) bool {
	a, b, _, ok := aligned(builder, args)
	if !ok {
		return false
	}
	if a, b = a[:len(dst)], b[:len(dst)]; outcomes == equal {
		for i := range dst {
			dst[i] = Bit(a[i] == b[i])
		}
		return true
	}
	for i := range dst {
		dst[i] = outcomes >> ((Bit(a[i] >= b[i]) + Bit(a[i] > b[i])) & 7) & 1
	}
	return true
}

// compareAllDateTimes goes by seconds, and then mends the rows that have more to them.
func compareAllDateTimes(dst []byte, outcomes uint8, _ *column.Builder, args []*column.Vector) bool {
	a, b := column.Values[column.DateTime](args[0])[:len(dst)], column.Values[column.DateTime](args[1])[:len(dst)]
	for i := range dst {
		x, y := &a[i], &b[i]
		order := Bit(x.Seconds >= y.Seconds) + Bit(x.Seconds > y.Seconds)
		if x.Zoned != y.Zoned && x.HasClock && y.HasClock {
			return false
		} else if x.Nanos != y.Nanos && order == 1 {
			order = 2 * Bit(x.Nanos > y.Nanos)
		}
		dst[i] = outcomes >> (order & 7) & 1
	}
	return true
}

func compareAllFloats(dst []byte, outcomes uint8, _ *column.Builder, args []*column.Vector) bool {
	a, b := column.Values[float64](args[0])[:len(dst)], column.Values[float64](args[1])[:len(dst)]
	for i := range dst {
		order := Bit(a[i] >= b[i]) + Bit(a[i] > b[i])
		if math.IsNaN(a[i]) {
			order = 1 + Bit(!math.IsNaN(b[i]))
		}
		dst[i] = outcomes >> (order & 7) & 1
	}
	return true
}

// equalTexts gives up on a batch in which two cells differ and yet mayBeSame, which may be nil.
//
//go:noinline
func equalTexts(outcomes uint8, mayBeSame func(a, b []byte) bool) func(*column.Builder, []*column.Vector) *column.Vector {
	return func(builder *column.Builder, args []*column.Vector) *column.Vector {
		out, views, others := builder.Start(column.Of(column.Bool), args[0].Len), args[0].Views(), args[1].Views()
		for i, view := range views {
			same := view == others[i]
			if !view.IsInline() {
				same = view.Head == others[i].Head && bytes.Equal(args[0].Bytes(i), args[1].Bytes(i))
			}
			if mayBeSame != nil && !same && !column.PlainlyDiffer(view, others[i]) && mayBeSame(views[i].Bytes(args[0].Buffers), others[i].Bytes(args[1].Buffers)) {
				return nil
			}
			out.Data[i] = Bit(same == (outcomes == equal))
		}
		return out
	}
}

func compareIntervals(v, other column.Interval) (int, error) {
	if v.Months != other.Months && (v.Seconds != other.Seconds || v.Nanos != other.Nanos) {
		return 0, errors.New("months have no fixed length, so they do not compare with days")
	}
	return cmp.Or(cmp.Compare(v.Months, other.Months), cmp.Compare(v.Seconds, other.Seconds), cmp.Compare(v.Nanos, other.Nanos)), nil
}
