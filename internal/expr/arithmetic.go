package expr

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// calculation is one piece of arithmetic in each of its forms.
type calculation struct {
	exact  func(n *numbers, x, y exact) (exact, error) // nil if the result is always a float
	scale  func(a, b int) int                          // of a decimal result
	ints   func(dst, a, b []int64) bool                // false if some row needs more care
	floats func(dst, a, b []float64)
	// divides makes a zero on the right an error.
	divides bool
	step    Op // if a Program has one for it
}

func arithmetic() map[string]function {
	larger := func(a, b int) int { return max(a, b) }
	add := calculation{step: opAdd, exact: (*numbers).add, scale: larger, ints: addInts, floats: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	}}
	subtract := calculation{step: opSubtract, exact: (*numbers).subtract, scale: larger, ints: subtractInts, floats: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	}}
	multiply := calculation{step: opMultiply, exact: (*numbers).multiply, scale: func(a, b int) int { return a + b }, ints: multiplyInts, floats: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	}}
	divide := calculation{step: opDivide, divides: true, floats: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	}}
	quotient := calculation{
		step: opQuotient, divides: true, scale: func(int, int) int { return 0 }, floats: eachPair(func(a, b float64) float64 { return math.Trunc(a / b) }),
		exact: func(n *numbers, x, y exact) (exact, error) { q, _, err := n.divide(x, y); return q, err },
	}
	remainder := calculation{
		step: opRemainder, divides: true, scale: larger, ints: remainderInts, floats: eachPair(math.Mod),
		exact: func(n *numbers, x, y exact) (exact, error) { _, r, err := n.divide(x, y); return r, err },
	}
	signed := func(sign int64) function {
		return function{1, 1, func(at syntax.Span, args []*Expr) (*Expr, error) {
			return multiply.bind(at, []*Expr{args[0], Int(sign)})
		}}
	}
	bitwise := func(f func(a, b int64) (int64, error)) function {
		return plain(exactClass, 0, []class{wholeClass, wholeClass}, func(r *row) error {
			value, err := f(r.int(0), r.int(1))
			return r.setExact(exact{digits: value}, err)
		})
	}
	return map[string]function{
		"+": {2, 2, orCalendar(add, 1)}, "-": {2, 2, orCalendar(subtract, -1)}, "*": {2, 2, multiply.bind}, "/": {2, 2, divide.bind},
		"//": {2, 2, quotient.bind}, "%": {2, 2, remainder.bind}, "mod": {2, 2, remainder.bind},
		"unary -": signed(-1), "unary +": signed(1),
		"unary ~": plain(exactClass, 0, []class{wholeClass}, func(r *row) error { return r.setInt(^r.int(0)) }),
		"&":       bitwise(func(a, b int64) (int64, error) { return a & b, nil }),
		"|":       bitwise(func(a, b int64) (int64, error) { return a | b, nil }),
		"^":       bitwise(func(a, b int64) (int64, error) { return a ^ b, nil }),
		"<<":      bitwise(shiftLeft), ">>": bitwise(shiftRight),
	}
}

var errNegativeShift = errors.New("the shift is negative")

func shiftLeft(a, b int64) (int64, error) {
	if b < 0 {
		return 0, errNegativeShift
	}
	if a<<b>>b != a {
		return 0, errors.New("the result does not fit in 64 bits")
	}
	return a << b, nil
}

func shiftRight(a, b int64) (int64, error) {
	if b < 0 {
		return 0, errNegativeShift
	}
	return a >> b, nil
}

func eachPair(f func(a, b float64) float64) func(dst, a, b []float64) {
	return func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = f(a[i], b[i])
		}
	}
}

func (o calculation) bind(at syntax.Span, args []*Expr) (_ *Expr, err error) {
	c := exactClass
	if o.exact == nil || args[0].class == floatClass || args[1].class == floatClass {
		c = floatClass
	}
	for i := range args {
		if args[i], err = as(args[i], c); err != nil {
			return nil, err
		}
	}
	isUnit := func(e *Expr) bool { text, _ := e.Constant(); return text == "1" || text == "-1" }
	switch {
	case o.step == opAdd || o.step == opSubtract:
		inOneCurrency(at, args)
	case o.step != opMultiply || !slices.ContainsFunc(args, isUnit): // any other factor may be a rate of exchange
		return o.on(at, c, args), nil
	}
	return o.on(at, c, args).inCurrencyOf(args...), nil
}

// on takes arguments that are already of class c.
func (o calculation) on(at syntax.Span, c class, args []*Expr) *Expr {
	if c == floatClass {
		return operation{step: Step{Op: o.step}, class: c, t: column.Of(column.Float64), each: o.eachFloat, all: o.allFloats}.on(at, args...)
	}
	t, a, b := column.Of(column.Text), args[0].Type, args[1].Type
	switch scale := o.scale(int(a.Scale), int(b.Scale)); {
	case a.Kind == column.Text || b.Kind == column.Text || scale > column.MaxPrecision:
	case a.Kind.IsInteger() && b.Kind.IsInteger() && a.Kind != column.Uint64 && b.Kind != column.Uint64:
		t = column.Of(column.Int64)
	default:
		t = decimal(scale)
	}
	each := func(r *row) error { return r.setExact(o.exact(&r.numbers, r.exact(0), r.exact(1))) }
	return operation{step: Step{Op: o.step}, class: c, t: t, each: each, all: o.allInts}.on(at, args...)
}

func (o calculation) allInts(b *column.Builder, args []*column.Vector) *column.Vector {
	if o.ints == nil || args[0].Type.Kind != column.Int64 || args[1].Type.Kind != column.Int64 {
		return nil
	}
	out := b.Start(args[0].Type, args[0].Len)
	if !o.ints(column.Values[int64](out), column.Values[int64](args[0]), column.Values[int64](args[1])) {
		return nil
	}
	return out
}

func (o calculation) allFloats(b *column.Builder, args []*column.Vector) *column.Vector {
	out := b.Start(args[0].Type, args[0].Len)
	values := column.Values[float64](out)
	o.floats(values, column.Values[float64](args[0]), column.Values[float64](args[1]))
	for i, value := range values {
		if !isFinite(value) && !args[0].IsNull(i) && !args[1].IsNull(i) {
			return nil
		}
	}
	return out
}

func isFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

var errFloatRange = errors.New("the result is too large, or is not a number")

func (o calculation) eachFloat(r *row) error {
	dst, a, b := column.Values[float64](r.out)[r.i:][:1], column.Values[float64](r.args[0])[r.i:], column.Values[float64](r.args[1])[r.i:]
	if o.divides && b[0] == 0 {
		return errByZero
	}
	if o.floats(dst, a, b); !isFinite(dst[0]) && isFinite(a[0]) && isFinite(b[0]) {
		return errFloatRange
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
