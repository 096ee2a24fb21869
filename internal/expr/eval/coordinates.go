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

// Scale makes coordinates of values, such that a lesser value never has a greater coordinate. Values that differ may share a
// coordinate only if its Fraction is odd.
type Scale struct {
	distances, cells bool
	first            *atomic.Pointer[cellKind] // of all the values, where only they can tell
}

// cellKind is what a value must have in common with those that it is compared with.
type cellKind struct {
	class    Class
	dateTime column.DateTime // for its zone
	example  string
}

// NewScale returns a scale. With distances, values that differ have coordinates that differ by as much, or are an error.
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

// Coordinates returns the kernel that makes coordinates of values of a class.
//
//go:noinline
func (s *Scale) Coordinates(c Class, reversed bool) Kernel {
	return Kernel{Each: func(r *Row) error {
		coordinate, err := s.coordinateOf(r, c)
		if reversed {
			coordinate = coordinate.Reversed()
		}
		return set(r, coordinate, err)
	}, All: func(b *column.Builder, args []*column.Vector) *column.Vector {
		if !isWhole(args[0]) {
			return nil
		}
		out := b.Start(CoordinateClass.Type(), args[0].Len)
		coordinates, zero := column.Values[column.Coordinate](out), s.fraction(0, true)
		for i, value := range column.Values[int64](args[0]) {
			if coordinates[i] = (column.Coordinate{Whole: value, Fraction: zero}); reversed {
				coordinates[i] = coordinates[i].Reversed()
			}
		}
		return out
	}}
}

// PointsAmongFloats returns the kernel that makes coordinates of exact numbers that are compared with floats.
func PointsAmongFloats(reversed bool) Kernel {
	return Kernel{Each: func(r *Row) error {
		nearest := r.ToFloat(r.Exact(0))
		order := r.compareWithFloat(r.Exact(0), nearest)
		coordinate := column.Coordinate{Whole: column.OrderedFloat(nearest) + int64(min(order, 0)), Fraction: uint64(order & 1)}
		if reversed {
			coordinate = coordinate.Reversed()
		}
		return set(r, coordinate, nil)
	}}
}

// StepCoordinates returns the kernel that moves each coordinate that only one value has by a step of 1 or -1, or makes it null if there is
// no coordinate there. A search that includes its ends then leaves that value out.
//
//go:noinline
func StepCoordinates(reversed bool, step int64) Kernel {
	move := func(p column.Coordinate) (_ column.Coordinate, ok bool) {
		by := step * int64(^(p.Fraction^uint64(Bit(reversed)))&1)
		fraction, carry := bits.Add64(p.Fraction, uint64(by), 0)
		whole := p.Whole + by>>63 + int64(carry)
		return column.Coordinate{Whole: whole, Fraction: fraction}, whole == p.Whole || (whole > p.Whole) == (step > 0)
	}
	return Kernel{Each: func(r *Row) error {
		if coordinate, ok := move(column.Values[column.Coordinate](r.args[0])[r.i]); ok {
			return set(r, coordinate, nil)
		}
		return r.SetNull()
	}, All: func(b *column.Builder, args []*column.Vector) *column.Vector {
		out := b.Start(CoordinateClass.Type(), args[0].Len)
		coordinates := column.Values[column.Coordinate](out)
		for i, coordinate := range column.Values[column.Coordinate](args[0]) {
			var ok bool
			if coordinates[i], ok = move(coordinate); !ok {
				return nil
			}
		}
		return out
	}}
}

// TimestampCoordinates makes the coordinates of a column of timestamps with no datetimes in between.
//
//go:noinline
func TimestampCoordinates(unit column.Unit, reversed bool, input Func) Func {
	perSecond := unit.PerSecond()
	perTick := uint64(column.CoordinateScale / perSecond)
	var flat, b column.Builder
	return input.Then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
		v = gather.Flatten(&flat, v)
		out := b.Start(CoordinateClass.Type(), v.Len)
		out.Valid = v.Valid
		coordinates := column.Values[column.Coordinate](out)
		for i, ticks := range column.Values[int64](v) {
			seconds := FloorDivide(ticks, perSecond)
			if coordinates[i] = (column.Coordinate{Whole: seconds, Fraction: uint64(ticks-seconds*perSecond) * perTick}); reversed {
				coordinates[i] = coordinates[i].Reversed()
			}
		}
		return out, nil
	})
}

// FloorDivide rounds a quotient down. It needs a positive b.
func FloorDivide(a, b int64) int64 { return a/b + a%b>>63 }

// ParseDistance reads a distance between coordinates, which may be those of floats: a number, or a length of time such as 90s.
// It is negative if the text is neither.
func ParseDistance(text string, floats bool) (distance column.Coordinate, isTime bool) {
	var n Numbers
	switch x, ok := n.Parse([]byte(text)); {
	case x.large == notFinite:
	case ok && floats:
		return column.Coordinate{Whole: column.OrderedFloat(n.ToFloat(x))}, false
	case ok:
		distance, _ = n.coordinate(x)
		return distance, false
	}
	if v, ok := column.ParseInterval(text); ok && v.Months == 0 {
		return dateTimeCoordinate(column.DateTime{Seconds: v.Seconds, Nanos: v.Nanos}), true
	}
	return column.Coordinate{Whole: -1}, false
}

func (s *Scale) coordinateOf(r *Row, c Class) (column.Coordinate, error) {
	switch {
	case c == FloatClass:
		return column.Coordinate{Whole: column.OrderedFloat(r.Float(0))}, nil
	case c == ExactClass:
		return s.numberCoordinate(r, r.Exact(0))
	case c == DateTimeClass:
		if m := r.DateTime(0); s.agrees(DateTimeClass, m, nil) {
			return dateTimeCoordinate(m), nil
		}
		return column.Coordinate{}, errZones
	case c == IntervalClass:
		return dateTimeCoordinate(column.DateTime{Seconds: r.Interval(0).Seconds, Nanos: r.Interval(0).Nanos}), nil
	case !s.cells:
		return textCoordinate(r.Text(0)), nil
	case len(r.Text(0)) == 0:
		return column.Coordinate{}, r.SetNull()
	}
	return s.cellCoordinate(r, r.Text(0))
}

func (s *Scale) cellCoordinate(r *Row, text []byte) (column.Coordinate, error) {
	if x, ok := r.Parse(text); ok {
		if s.agrees(ExactClass, column.DateTime{}, text) {
			return s.numberCoordinate(r, x)
		}
	} else if m, ok := column.ParseDateTime(text); ok {
		if s.agrees(DateTimeClass, m, text) {
			return dateTimeCoordinate(m), nil
		}
	} else if s.distances {
		return column.Coordinate{}, BadText{0, "is not a number, a date or a timestamp"}
	} else if s.agrees(TextClass, column.DateTime{}, text) {
		return textCoordinate(text), nil
	}
	return column.Coordinate{}, BadText{0, diag.Textf("does not compare with %s: both must be numbers, times with a zone, times without one, or other text; to compare bytes, cast both with ::text", diag.Quote(s.first.Load().example))}
}

func (s *Scale) agrees(c Class, m column.DateTime, example []byte) bool {
	for {
		first := s.first.Load()
		if first != nil && (first.class != c || first.dateTime.HasClock || !m.HasClock) { // dates leave the zone open
			return first.class == c && first.dateTime.ComparesWith(m)
		}
		s.first.CompareAndSwap(first, &cellKind{c, m, string(example)})
	}
}

func dateTimeCoordinate(m column.DateTime) column.Coordinate {
	return column.Coordinate{Whole: m.Seconds, Fraction: uint64(m.Nanos) * (column.CoordinateScale / 1e9)}
}

func textCoordinate(text []byte) column.Coordinate {
	var start [16]byte
	if n := copy(start[:], text); n == len(start) || n > 0 && text[n-1] == 0 {
		start[len(start)-1] |= 1
	}
	return column.Coordinate{Whole: int64(binary.BigEndian.Uint64(start[:]) ^ 1<<63), Fraction: binary.BigEndian.Uint64(start[8:])}
}

func (s *Scale) numberCoordinate(r *Row, x Exact) (column.Coordinate, error) {
	coordinate, fits := r.coordinate(x)
	if s.distances && !fits {
		return coordinate, errors.New("distances are measured between numbers of up to 18 digits on each side of the point; cast others to float64")
	}
	coordinate.Fraction = s.fraction(coordinate.Fraction, fits)
	return coordinate, nil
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

// belowAll is the fraction of a number that is less than any coordinate.
const belowAll = math.MaxUint64

// coordinate rounds down, and reports whether nothing was lost.
func (n *Numbers) coordinate(x Exact) (_ column.Coordinate, fits bool) {
	const places = 18
	if x.large == 0 && x.Places <= places {
		one := int64(column.PowersOfTen[x.Places])
		whole := FloorDivide(x.Digits, one)
		return column.Coordinate{Whole: whole, Fraction: uint64(x.Digits-whole*one) * column.PowersOfTen[places-x.Places]}, true
	}
	whole, rest := big.NewInt(x.Digits|1), new(big.Int)
	if x.large != notFinite {
		whole.DivMod(n.toBig(x, x.Places), bigPower(x.Places), rest)
	}
	switch {
	case whole.IsInt64() && x.large != notFinite:
		fraction, lost := new(big.Int).QuoRem(rest.Mul(rest, bigPower(places)), bigPower(x.Places), new(big.Int))
		return column.Coordinate{Whole: whole.Int64(), Fraction: fraction.Uint64()}, lost.Sign() == 0
	case whole.Sign() > 0:
		return column.Coordinate{Whole: math.MaxInt64, Fraction: column.CoordinateScale}, false
	}
	return column.Coordinate{Whole: math.MinInt64, Fraction: belowAll}, false
}
