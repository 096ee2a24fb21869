package function

import (
	"errors"
	"math"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

func numbers() []Function {
	rounder := func(name, doc string, away eval.Rounding) Function {
		return Function{Usage: name + "(x[, places])", Takes: of(Number, Setting), Gives: Number, Properties: KeepsCurrency, Doc: doc, Prepare: round(away)}
	}
	bitwise := func(name string, properties Properties, f func(a, b int64) (int64, error)) Function {
		return Function{Usage: name + "(a, b)", Takes: of(Whole), Gives: Whole, Properties: properties, Each: func(r *eval.Row) error {
			value, err := f(r.Int(0), r.Int(1))
			return r.SetExact(eval.Exact{Digits: value}, err)
		}}
	}
	return []Function{
		{Usage: "abs(x)", Takes: of(Number), Gives: Number, Properties: KeepsCurrency, Doc: "`x` without its sign", Prepare: absolute},
		{Usage: "sign(x)", Takes: of(Float), Gives: Whole, Properties: Total, Doc: "-1, 0 or 1", Each: func(r *eval.Row) error {
			return r.SetInt(int64(eval.Bit(r.Float(0) > 0)) - int64(eval.Bit(r.Float(0) < 0)))
		}},
		rounder("round", "Rounds to the nearest, and halves away from zero", func(_, toHalf int) bool { return toHalf >= 0 }),
		rounder("trunc", "Rounds towards zero", func(int, int) bool { return false }),
		rounder("floor", "Rounds down", func(sign, _ int) bool { return sign < 0 }),
		also("ceiling", rounder("ceil", "Rounds up", func(sign, _ int) bool { return sign > 0 })),
		{Usage: "unary ~(x)", Takes: of(Whole), Gives: Whole, Properties: Total, Each: func(r *eval.Row) error { return r.SetInt(^r.Int(0)) }},
		bitwise("&", Total, func(a, b int64) (int64, error) { return a & b, nil }),
		bitwise("|", Total, func(a, b int64) (int64, error) { return a | b, nil }),
		bitwise("^", Total, func(a, b int64) (int64, error) { return a ^ b, nil }),
		{Usage: "xor(a, b)", Takes: of(Whole), Gives: Whole, Properties: Total, Doc: "The bits in which two integers differ", Each: func(r *eval.Row) error { return r.SetInt(r.Int(0) ^ r.Int(1)) }},
		bitwise("<<", 0, shiftLeft), bitwise(">>", 0, shiftRight),
	}
}

func floats() []Function {
	ofTwo := func(usage, doc string, f func(a, b float64) float64) Function {
		return Function{Usage: usage, Takes: of(Float), Gives: Float, Doc: doc, Prepare: func(c *Call) error { c.Kernel = eval.OfFloats(f); return nil }}
	}
	test := func(name, doc string, f func(float64) bool) Function {
		return Function{Usage: name + "(x)", Takes: of(Float), Gives: Bool, Properties: Total, Doc: doc, Each: func(r *eval.Row) error { return r.SetBool(f(r.Float(0))) }}
	}
	const roots, powers, logarithms = "Square and cube roots", "Powers of `x`, and of e", "Logarithms to the bases e, 2 and 10"
	const ratios, angles, hyperbolic, units = "Of an angle in radians", "Their inverses", "Hyperbolic functions", "From degrees, and from radians"
	return []Function{
		ofOne("sqrt", roots, math.Sqrt), ofOne("cbrt", roots, math.Cbrt),
		also("power", ofTwo("pow(x, y)", powers, math.Pow)), ofOne("exp", powers, math.Exp),
		ofOne("ln", logarithms, math.Log), ofOne("log2", logarithms, math.Log2), also("log", ofOne("log10", logarithms, math.Log10)),
		ofOne("sin", ratios, math.Sin), ofOne("cos", ratios, math.Cos), ofOne("tan", ratios, math.Tan),
		ofOne("asin", angles, math.Asin), ofOne("acos", angles, math.Acos), ofOne("atan", angles, math.Atan), ofTwo("atan2(y, x)", angles, math.Atan2),
		ofOne("sinh", hyperbolic, math.Sinh), ofOne("cosh", hyperbolic, math.Cosh), ofOne("tanh", hyperbolic, math.Tanh),
		ofOne("radians", units, func(x float64) float64 { return x * (math.Pi / 180) }),
		ofOne("degrees", units, func(x float64) float64 { return x * (180 / math.Pi) }),
		{Usage: "pi()", Gives: Float, Doc: "π", Each: func(r *eval.Row) error { return r.SetFloat(math.Pi) }},
		test("isnan", "Whether `x` is NaN", math.IsNaN), test("isfinite", "Whether it is neither NaN nor infinite", eval.IsFinite),
	}
}

//go:noinline
func ofOne(name, doc string, f func(float64) float64) Function {
	return Function{Usage: name + "(x)", Takes: of(Float), Gives: Float, Doc: doc, Each: func(r *eval.Row) error {
		if value := f(r.Float(0)); eval.IsFinite(value) || !eval.IsFinite(r.Float(0)) {
			return r.SetFloat(value)
		}
		return eval.ErrFloatRange
	}}
}

func also(name string, f Function) Function {
	f.Also = name
	return f
}

func absolute(c *Call) error {
	c.Each = func(r *eval.Row) error {
		if c.Class == eval.FloatClass {
			return r.SetFloat(math.Abs(r.Float(0)))
		}
		x := r.Exact(0)
		if r.Compare(x, eval.Exact{}) < 0 {
			x = r.Negate(x)
		}
		return r.SetExact(x, nil)
	}
	return nil
}

// round rounds a float as it prints.
//
//go:noinline
func round(away eval.Rounding) func(*Call) error {
	return func(c *Call) (err error) {
		places, bits := 0, 8*c.Args[0].Type.Kind.Width()
		if len(c.Args) > 1 {
			if places, err = strconv.Atoi(string(c.Args[1].Constant)); err != nil || max(places, -places) > column.MaxPrecision {
				return c.Args[1].Errorf("the number of places must be a whole number from -38 to 38, the same for every row")
			}
		}
		c.Type.Scale = min(c.Type.Scale, uint8(max(places, 0)))
		c.Each = func(r *eval.Row) error {
			if c.Class == eval.ExactClass {
				return r.SetExact(r.Round(r.Exact(0), int32(places), away))
			}
			r.Scratch = strconv.AppendFloat(r.Scratch[:0], r.Float(0), 'e', -1, bits)
			x, ok := r.Parse(r.Scratch)
			if !ok || math.Abs(r.Float(0)) >= 1e37 {
				return r.SetFloat(r.Float(0))
			}
			x, err := r.Round(x, int32(places), away)
			_ = r.SetFloat(r.ToFloat(x))
			return err
		}
		return nil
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
