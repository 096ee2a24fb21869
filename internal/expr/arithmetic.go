package expr

import (
	"math"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// arithmetic is an operator on two numbers.
type arithmetic struct {
	sign string
	eval.Arithmetic
}

var (
	add, subtract, multiply     = arithmetic{"+", eval.Add}, arithmetic{"-", eval.Subtract}, arithmetic{"*", eval.Multiply}
	divide, quotient, remainder = arithmetic{"/", eval.Divide}, arithmetic{"//", eval.Quotient}, arithmetic{"%", eval.Remainder}
)

func signed(factor int64) binding {
	return func(at syntax.Span, args []*Expr) (*Expr, error) {
		return multiply.bind(at, []*Expr{args[0], Int(factor)})
	}
}

func (o arithmetic) bind(at syntax.Span, args []*Expr) (_ *Expr, err error) {
	c := eval.ExactClass
	if o.sign == "/" || args[0].class == eval.FloatClass || args[1].class == eval.FloatClass {
		c = eval.FloatClass
	}
	for i := range args {
		if args[i], err = as(args[i], c); err != nil {
			return nil, err
		}
	}
	isUnit := func(e *Expr) bool { text, _ := e.Constant(); return text == "1" || text == "-1" }
	adds := o.sign == "+" || o.sign == "-"
	if adds {
		inOneCurrency(at, args)
	}
	t := o.typeOf(c, args[0].Type, args[1].Type)
	e := operator{total: o.isTotal(t, args[0], args[1]), kernel: strict(o.In(c))}.on(at, c, t, args...)
	if adds || o.sign == "*" && slices.ContainsFunc(args, isUnit) { // any other factor may be a rate of exchange
		e = e.InCurrencyOf(args...)
	}
	return e, nil
}

func (o arithmetic) typeOf(c eval.Class, a, b column.Type) column.Type {
	scale := int(max(a.Scale, b.Scale))
	switch o.sign {
	case "*":
		scale = int(a.Scale) + int(b.Scale)
	case "//":
		scale = 0
	}
	switch {
	case c == eval.FloatClass:
		return c.Type()
	case a.Kind == column.Text || b.Kind == column.Text || scale > column.MaxPrecision:
		return column.Of(column.Text)
	case a.Kind.IsInteger() && b.Kind.IsInteger() && a.Kind != column.Uint64 && b.Kind != column.Uint64:
		return column.Of(column.Int64)
	}
	return decimal(scale)
}

func decimal(scale int) column.Type {
	return column.Type{Kind: column.Decimal, Precision: column.MaxPrecision, Scale: uint8(scale)}
}

// isTotal reports whether the operator, with results of type t, is sure to divide by no zero and to keep within 38 digits.
func (o arithmetic) isTotal(t column.Type, a, b *Expr) bool {
	digits := max(a.wholeDigits(), b.wholeDigits()) + 1
	switch o.sign {
	case "/", "//", "%":
		divisor, _ := b.Number()
		return math.Abs(divisor) >= 1
	case "*":
		digits = a.wholeDigits() + b.wholeDigits()
	}
	return digits+int(t.Scale) <= column.MaxPrecision && t.Kind != column.Text
}

// wholeDigits returns the most digits that a number has before its point, or more than any may have if that is not known.
func (e *Expr) wholeDigits() int {
	switch value, isConstant := e.Number(); {
	case e.class != eval.ExactClass:
	case isConstant:
		return len(strconv.FormatFloat(math.Abs(value), 'f', 0, 64))
	case e.op.kind != loadOp && !e.op.fits:
	case e.Type.Kind == column.Decimal:
		return int(e.Type.Precision - e.Type.Scale)
	case e.Type.Kind.IsInteger():
		return len("9223372036854775807") + int(eval.Bit(e.Type.Kind == column.Uint64))
	}
	return column.MaxPrecision + 1
}
