package eval

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Scale makes points of values, such that a lesser value never has a greater point. Values that differ may share a
// point only if its Fraction is odd.
type Scale struct {
	distances, cells bool
	first            *atomic.Pointer[cellKind] // of all the values, where only they can tell
}

// cellKind is what a value must have in common with those that it is compared with.
type cellKind struct {
	class   Class
	moment  column.Moment // for its zone
	example string
}

// NewScale returns a scale. With distances, values that differ have points that differ by as much, or are an error.
// With cells, each text is taken as a number or a time if it is one.
func NewScale(distances, cells bool) *Scale {
	return &Scale{distances, cells, new(atomic.Pointer[cellKind])}
}

// Follow makes the scale require its cells to be of the kind that other's are.
func (s *Scale) Follow(other *Scale) { s.first = other.first }

// Seen returns the class of the values so far, where only they can tell.
func (s *Scale) Seen() (Class, bool) {
	if first := s.first.Load(); first != nil {
		return first.class, true
	}
	return NullClass, false
}

// Points returns the kernel that makes points of values of a class.
//
//go:noinline
func (s *Scale) Points(c Class, reversed bool) Kernel {
	return Kernel{Each: func(r *Row) error {
		point, err := s.pointOf(r, c)
		if reversed {
			point = point.Reversed()
		}
		return set(r, point, err)
	}, All: func(b *column.Builder, args []*column.Vector) *column.Vector {
		if args[0].Type.Kind != column.Int64 {
			return nil
		}
		out := b.Start(PointClass.Type(), args[0].Len)
		points, zero := column.Values[column.Point](out), s.fraction(0, true)
		for i, value := range column.Values[int64](args[0]) {
			if points[i] = (column.Point{Whole: value, Fraction: zero}); reversed {
				points[i] = points[i].Reversed()
			}
		}
		return out
	}}
}

// PointsAmongFloats returns the kernel that makes points of exact numbers that are compared with floats.
func PointsAmongFloats(reversed bool) Kernel {
	return Kernel{Each: func(r *Row) error {
		nearest := r.ToFloat(r.Exact(0))
		order := r.compareWithFloat(r.Exact(0), nearest)
		point := column.Point{Whole: column.OrderedFloat(nearest) + int64(min(order, 0)), Fraction: uint64(order & 1)}
		if reversed {
			point = point.Reversed()
		}
		return set(r, point, nil)
	}}
}

// StepPoints returns the kernel that moves each point that only one value has by a step of 1 or -1, or makes it null if there is
// no point there. A search that includes its ends then leaves that value out.
//
//go:noinline
func StepPoints(reversed bool, step int64) Kernel {
	move := func(p column.Point) (_ column.Point, ok bool) {
		by := step * int64(^(p.Fraction^uint64(Bit(reversed)))&1)
		fraction, carry := bits.Add64(p.Fraction, uint64(by), 0)
		whole := p.Whole + by>>63 + int64(carry)
		return column.Point{Whole: whole, Fraction: fraction}, whole == p.Whole || (whole > p.Whole) == (step > 0)
	}
	return Kernel{Each: func(r *Row) error {
		if point, ok := move(column.Values[column.Point](r.args[0])[r.i]); ok {
			return set(r, point, nil)
		}
		return r.SetNull()
	}, All: func(b *column.Builder, args []*column.Vector) *column.Vector {
		out := b.Start(PointClass.Type(), args[0].Len)
		points, ok := column.Values[column.Point](out), true
		for i, point := range column.Values[column.Point](args[0]) {
			if points[i], ok = move(point); !ok {
				return nil
			}
		}
		return out
	}}
}

// TimestampPoints makes the points of a column of timestamps with no moments in between.
//
//go:noinline
func TimestampPoints(unit column.Unit, reversed bool, input Func) Func {
	perSecond := unit.PerSecond()
	perTick := uint64(column.PointScale / perSecond)
	var flat, b column.Builder
	return input.Then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
		v = gather.Flatten(&flat, v)
		out := b.Start(PointClass.Type(), v.Len)
		out.Valid = v.Valid
		points := column.Values[column.Point](out)
		for i, ticks := range column.Values[int64](v) {
			seconds := FloorDivide(ticks, perSecond)
			if points[i] = (column.Point{Whole: seconds, Fraction: uint64(ticks-seconds*perSecond) * perTick}); reversed {
				points[i] = points[i].Reversed()
			}
		}
		return out, nil
	})
}

// FloorDivide rounds a quotient down. It needs a positive b.
func FloorDivide(a, b int64) int64 { return a/b + a%b>>63 }

// ParseDistance reads a distance between points, which may be those of floats: a number, or a length of time such as 90s.
// It is negative if the text is neither.
func ParseDistance(text string, floats bool) (distance column.Point, isTime bool) {
	var n Numbers
	switch x, ok := n.Parse([]byte(text)); {
	case x.large == notFinite:
	case ok && floats:
		return column.Point{Whole: column.OrderedFloat(n.ToFloat(x))}, false
	case ok:
		distance, _ = n.point(x)
		return distance, false
	}
	if v, ok := column.ParseInterval(text); ok && v.Months == 0 {
		return momentPoint(column.Moment{Seconds: v.Seconds, Nanos: v.Nanos}), true
	}
	return column.Point{Whole: -1}, false
}

func (s *Scale) pointOf(r *Row, c Class) (column.Point, error) {
	switch {
	case c == FloatClass:
		return column.Point{Whole: column.OrderedFloat(r.Float(0))}, nil
	case c == ExactClass:
		return s.numberPoint(r, r.Exact(0))
	case c == MomentClass:
		if m := r.Moment(0); s.agrees(MomentClass, m, nil) {
			return momentPoint(m), nil
		}
		return column.Point{}, errZones
	case c == IntervalClass:
		return momentPoint(column.Moment{Seconds: r.Interval(0).Seconds, Nanos: r.Interval(0).Nanos}), nil
	case !s.cells:
		return textPoint(r.Text(0)), nil
	case len(r.Text(0)) == 0:
		return column.Point{}, r.SetNull()
	}
	return s.cellPoint(r, r.Text(0))
}

func (s *Scale) cellPoint(r *Row, text []byte) (column.Point, error) {
	if x, ok := r.Parse(text); ok {
		if s.agrees(ExactClass, column.Moment{}, text) {
			return s.numberPoint(r, x)
		}
	} else if m, ok := column.ParseMoment(text); ok {
		if s.agrees(MomentClass, m, text) {
			return momentPoint(m), nil
		}
	} else if s.distances {
		return column.Point{}, BadText{0, "is not a number, a date or a timestamp"}
	} else if s.agrees(TextClass, column.Moment{}, text) {
		return textPoint(text), nil
	}
	return column.Point{}, BadText{0, diag.Textf("does not compare with %s: both must be numbers, times with a zone, times without one, or other text; to compare bytes, cast both with ::text", diag.Quote(s.first.Load().example))}
}

func (s *Scale) agrees(c Class, m column.Moment, example []byte) bool {
	for {
		first := s.first.Load()
		if first != nil && (first.class != c || first.moment.HasClock || !m.HasClock) { // dates leave the zone open
			return first.class == c && first.moment.ComparesWith(m)
		}
		s.first.CompareAndSwap(first, &cellKind{c, m, string(example)})
	}
}

func momentPoint(m column.Moment) column.Point {
	return column.Point{Whole: m.Seconds, Fraction: uint64(m.Nanos) * (column.PointScale / 1e9)}
}

func textPoint(text []byte) column.Point {
	var start [16]byte
	if n := copy(start[:], text); n == len(start) || n > 0 && text[n-1] == 0 {
		start[len(start)-1] |= 1
	}
	return column.Point{Whole: int64(binary.BigEndian.Uint64(start[:]) ^ 1<<63), Fraction: binary.BigEndian.Uint64(start[8:])}
}

func (s *Scale) numberPoint(r *Row, x Exact) (column.Point, error) {
	point, fits := r.point(x)
	if s.distances && !fits {
		return point, errors.New("distances are measured between numbers of up to 18 digits on each side of the point; cast others to float64")
	}
	point.Fraction = s.fraction(point.Fraction, fits)
	return point, nil
}

// fraction spreads the fractions of numbers out, unless they are to measure distances, to leave odd ones for those that were rounded.
func (s *Scale) fraction(rounded uint64, fits bool) uint64 {
	switch {
	case s.distances:
		return rounded
	case rounded == belowAll:
		return 1
	}
	return 2 + 2*rounded + uint64(Bit(!fits))
}

// belowAll is the fraction of a number that is less than any point.
const belowAll = math.MaxUint64

// point rounds down, and reports whether nothing was lost.
func (n *Numbers) point(x Exact) (_ column.Point, fits bool) {
	const places = 18
	if x.large == 0 && x.Places <= places {
		one := int64(column.PowersOfTen[x.Places])
		whole := FloorDivide(x.Digits, one)
		return column.Point{Whole: whole, Fraction: uint64(x.Digits-whole*one) * column.PowersOfTen[places-x.Places]}, true
	}
	whole, rest := big.NewInt(x.Digits|1), new(big.Int)
	if x.large != notFinite {
		whole.DivMod(n.toBig(x, x.Places), bigPower(x.Places), rest)
	}
	switch {
	case whole.IsInt64() && x.large != notFinite:
		fraction, lost := new(big.Int).QuoRem(rest.Mul(rest, bigPower(places)), bigPower(x.Places), new(big.Int))
		return column.Point{Whole: whole.Int64(), Fraction: fraction.Uint64()}, lost.Sign() == 0
	case whole.Sign() > 0:
		return column.Point{Whole: math.MaxInt64, Fraction: column.PointScale}, false
	}
	return column.Point{Whole: math.MinInt64, Fraction: belowAll}, false
}
