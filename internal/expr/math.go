package expr

import (
	"math"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
)

func mathFunctions() map[string]function {
	all := map[string]function{
		"pi":       plain(floatClass, 0, nil, func(r *row) error { return r.setFloat(math.Pi) }),
		"isnan":    plain(boolClass, 0, []class{floatClass}, func(r *row) error { return r.setBool(math.IsNaN(r.float(0))) }),
		"isfinite": plain(boolClass, 0, []class{floatClass}, func(r *row) error { return r.setBool(isFinite(r.float(0))) }),
		"sign": plain(exactClass, 0, []class{floatClass}, func(r *row) error {
			return r.setInt(int64(boolByte(r.float(0) > 0)) - int64(boolByte(r.float(0) < 0)))
		}),
		"abs":   {1, 1, absolute},
		"round": rounder(func(_, toHalf int) bool { return toHalf >= 0 }),
		"trunc": rounder(func(int, int) bool { return false }),
		"floor": rounder(func(sign, _ int) bool { return sign < 0 }),
		"ceil":  rounder(func(sign, _ int) bool { return sign > 0 }),
	}
	for name, f := range map[string]func(float64) float64{
		"sqrt": math.Sqrt, "cbrt": math.Cbrt, "exp": math.Exp, "ln": math.Log, "log2": math.Log2, "log10": math.Log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"radians": func(x float64) float64 { return x * (math.Pi / 180) },
		"degrees": func(x float64) float64 { return x * (180 / math.Pi) },
	} {
		all[name] = plain(floatClass, 0, []class{floatClass}, func(r *row) error {
			if value := f(r.float(0)); isFinite(value) || !isFinite(r.float(0)) {
				return r.setFloat(value)
			}
			return errFloatRange
		})
	}
	root := all["sqrt"] // the one of these that every device rounds alike
	all["sqrt"] = taking(0, []class{floatClass}, func(at syntax.Span, args []*Expr) (*Expr, error) {
		e, err := root.bind(at, args)
		if err != nil {
			return nil, err
		}
		e.op.step.Op = opSquareRoot
		return e, nil
	})
	all["pow"], all["atan2"] = function{2, 2, calculation{floats: eachPair(math.Pow)}.bind}, function{2, 2, calculation{floats: eachPair(math.Atan2)}.bind}
	all["power"], all["ceiling"], all["log"] = all["pow"], all["ceil"], all["log10"]
	return all
}

// number returns e as a float if it is one, and otherwise as an exact number of a type that has room to grow.
func number(e *Expr) (*Expr, column.Type, error) {
	if e.class == floatClass {
		return e, column.Of(column.Float64), nil
	}
	e, err := as(e, exactClass)
	switch {
	case err != nil:
		return nil, column.Type{}, err
	case e.Type.Kind == column.Decimal || e.Type.Kind == column.Uint64:
		return e, decimal(int(e.Type.Scale)), nil
	case e.Type.Kind.IsInteger():
		return e, column.Of(column.Int64), nil
	}
	return e, e.Type, nil
}

func absolute(at syntax.Span, args []*Expr) (*Expr, error) {
	e, t, err := number(args[0])
	if err != nil {
		return nil, err
	}
	return operation{step: Step{Op: opAbsolute}, class: e.class, t: t, each: func(r *row) error {
		if e.class == floatClass {
			return r.setFloat(math.Abs(r.float(0)))
		}
		x := r.exact(0)
		if r.compare(x, exact{}) < 0 {
			x = r.negate(x)
		}
		return r.setExact(x, nil)
	}}.on(at, e).inCurrencyOf(e), nil
}

// rounder returns a function of a number and, optionally, the places to keep. A float is rounded as it prints.
func rounder(away rounding) function {
	return function{1, 2, func(at syntax.Span, args []*Expr) (*Expr, error) {
		e, t, err := number(args[0])
		if err != nil {
			return nil, err
		}
		places := 0
		if len(args) > 1 {
			text, _ := args[1].constantText()
			if places, err = strconv.Atoi(string(text)); err != nil || max(places, -places) > column.MaxPrecision {
				return nil, args[1].Errorf("the number of places must be a whole number from -38 to 38, the same for every row")
			}
		}
		t.Scale = min(t.Scale, uint8(max(places, 0)))
		return operation{class: e.class, t: t, each: func(r *row) error {
			if e.class == exactClass {
				return r.setExact(r.round(r.exact(0), int32(places), away))
			}
			r.scratch = strconv.AppendFloat(r.scratch[:0], r.float(0), 'e', -1, 8*e.Type.Kind.Width())
			x, ok := r.parse(r.scratch)
			if !ok || math.Abs(r.float(0)) >= 1e37 {
				return r.setFloat(r.float(0))
			}
			x, err := r.round(x, int32(places), away)
			_ = r.setFloat(r.toFloat(x))
			return err
		}}.on(at, append([]*Expr{e}, args[1:]...)...).inCurrencyOf(e), nil
	}}
}
