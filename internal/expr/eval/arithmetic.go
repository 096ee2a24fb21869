package eval

import (
	"errors"
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// Arithmetic is an operation on two numbers, in each of its forms.
type Arithmetic struct {
	exacts     func(n *Numbers, x, y Exact) (Exact, error)
	ints       func(dst, a, b []int64) bool // false if some row needs more care
	floats     func(dst, a, b []float64)
	divides    bool // so that a zero on the right is an error
	addsPlaces bool // where the others align them
}

// The operations. Divide takes only floats.
var (
	Add = Arithmetic{exacts: (*Numbers).Add, ints: addInts, floats: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	}}
	Subtract = Arithmetic{exacts: (*Numbers).subtract, ints: subtractInts, floats: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	}}
	Multiply = Arithmetic{exacts: (*Numbers).multiply, ints: multiplyInts, addsPlaces: true, floats: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	}}
	Divide = Arithmetic{divides: true, floats: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	}}
	Quotient = Arithmetic{
		divides: true, floats: eachPair(func(a, b float64) float64 { return math.Trunc(a / b) }),
		exacts: func(n *Numbers, x, y Exact) (Exact, error) { q, _, err := n.divide(x, y); return q, err },
	}
	Remainder = Arithmetic{
		divides: true, ints: remainderInts, floats: eachPair(math.Mod),
		exacts: func(n *Numbers, x, y Exact) (Exact, error) { _, r, err := n.divide(x, y); return r, err },
	}
)

// OfFloats returns the kernel of a function of two floats.
func OfFloats(f func(a, b float64) float64) Kernel {
	return Arithmetic{floats: eachPair(f)}.In(FloatClass)
}

// In returns the kernel for arguments and results of one class.
//
//go:noinline
func (o Arithmetic) In(c Class) Kernel {
	if c == FloatClass {
		return Kernel{o.eachFloat, o.allFloats}
	}
	return Kernel{func(r *Row) error { return r.SetExact(o.exacts(&r.Numbers, r.Exact(0), r.Exact(1))) }, o.allInts}
}

func eachPair(f func(a, b float64) float64) func(dst, a, b []float64) {
	return func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = f(a[i], b[i])
		}
	}
}

func (o Arithmetic) allInts(b *column.Builder, args []*column.Vector) *column.Vector {
	var x, y []int64
	var places uint8
	var ok bool
	if !o.addsPlaces {
		x, y, places, ok = aligned(b, args)
	} else if places = args[0].Type.Scale + args[1].Type.Scale; isScaled(args[0]) && isScaled(args[1]) {
		x, y, ok = column.Values[int64](args[0]), column.Values[int64](args[1]), places <= column.MaxPrecision
	}
	out, digits := startScaled(b, places, args[0].Len)
	if !ok || o.ints == nil || !o.ints(digits, x, y) {
		return nil
	}
	return out
}

func (o Arithmetic) allFloats(b *column.Builder, args []*column.Vector) *column.Vector {
	out := b.Start(args[0].Type, args[0].Len)
	values := column.Values[float64](out)
	o.floats(values, column.Values[float64](args[0]), column.Values[float64](args[1]))
	for i, value := range values {
		if !IsFinite(value) && !args[0].IsNull(i) && !args[1].IsNull(i) {
			return nil
		}
	}
	return out
}

// IsFinite reports whether a float is neither infinite nor NaN.
func IsFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// ErrFloatRange is the error for finite arguments whose result is not.
var ErrFloatRange = errors.New("the result is too large, or is not a number")

func (o Arithmetic) eachFloat(r *Row) error {
	dst, a, b := column.Values[float64](r.out)[r.i:][:1], column.Values[float64](r.args[0])[r.i:], column.Values[float64](r.args[1])[r.i:]
	if o.divides && b[0] == 0 {
		return errByZero
	}
	if o.floats(dst, a, b); !IsFinite(dst[0]) && IsFinite(a[0]) && IsFinite(b[0]) {
		return ErrFloatRange
	}
	return nil
}

func addInts(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	var overflow int64
	for i := range dst {
		sum := a[i] + b[i]
		dst[i], overflow = sum, overflow|(sum^a[i])&(sum^b[i])
	}
	return overflow >= 0
}

func subtractInts(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	var overflow int64
	for i := range dst {
		difference := a[i] - b[i]
		dst[i], overflow = difference, overflow|(a[i]^b[i])&(a[i]^difference)
	}
	return overflow >= 0
}

func multiplyInts(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	var mostA, mostB int64
	for i := range dst {
		dst[i], mostA, mostB = a[i]*b[i], mostA|(a[i]^a[i]>>63), mostB|(b[i]^b[i]>>63)
	}
	if bits.Len64(uint64(mostA))+bits.Len64(uint64(mostB)) < 63 {
		return true
	}
	for i := range dst {
		var ok bool
		if dst[i], ok = multiply64(a[i], b[i]); !ok {
			return false
		}
	}
	return true
}

// remainderInts keeps the reciprocal of the latest divisor, which is usually constant: for 32-bit values, two
// multiplications then do the work of a far slower division (Lemire, Kaser and Kurz, 2019).
func remainderInts(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	divisor, reciprocal := int64(1), uint64(0)
	for i := range dst {
		if b[i] != divisor {
			if divisor = b[i]; divisor == 0 {
				return false
			}
			reciprocal = math.MaxUint64/uint64(divisor) + 1
		}
		if uint64(a[i]|divisor) <= math.MaxUint32 {
			rest, _ := bits.Mul64(reciprocal*uint64(a[i]), uint64(divisor))
			dst[i] = int64(rest)
		} else {
			dst[i] = a[i] % divisor
		}
	}
	return true
}
