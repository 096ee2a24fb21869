package expr

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// Format returns the tree as it is now, as SQL on one line, for a plan to show. It leaves out the conversions that binding added,
// and the end of whatever is long. String, by contrast, is what the user wrote.
func (e *Expr) Format() string {
	var p printer
	p.print(e, 0)
	return p.String()
}

const (
	mostItems     = 6   // of a list that are shown
	longestFormat = 400 // in bytes, after which every further part is an ellipsis
)

type printer struct{ strings.Builder }

// print writes e, in brackets if it binds more loosely than weakest.
func (p *printer) print(e *Expr, weakest int) {
	e = e.shown()
	if p.Len() > longestFormat {
		p.WriteString("…")
		return
	}
	form, power, args := e.layout()
	if power < weakest {
		form = "(" + form + ")"
	}
	for _, arg := range args {
		before, after, _ := strings.Cut(form, hole)
		p.WriteString(before)
		p.print(arg.Expr, arg.weakest)
		form = after
	}
	p.WriteString(form)
}

// shown returns what is within the conversions that binding added.
func (e *Expr) shown() *Expr {
	for e.op.kind == loadOp || e.op.kind == convertOp || e.op.name == nullAsEmpty || e.op.kind == caseOp && len(e.args) == 1 {
		e = e.args[len(e.args)-1]
	}
	return e
}

// hole marks the place of an operand in a form.
const hole = "\x00"

type operand struct {
	*Expr
	weakest int
}

// layout returns a node's text with holes in it, how tightly that binds, and what fills the holes.
func (e *Expr) layout() (form string, power int, operands []operand) {
	const tightest = syntax.CastPower + 1
	at := func(weakest int, list ...*Expr) string {
		for _, arg := range list {
			operands = append(operands, operand{arg, weakest})
		}
		return hole
	}
	list := func(weakest int, items []*Expr, separator string) string {
		var holes []string
		for _, item := range items[:min(len(items), mostItems)] {
			holes = append(holes, at(weakest, item))
		}
		if len(items) > mostItems {
			holes = append(holes, fmt.Sprintf("… %s more", diag.Thousands(int64(len(items)-mostItems))))
		}
		return strings.Join(holes, separator)
	}
	var not string
	if inner, ok := e.Negated(); ok {
		if k := inner.shown().op.kind; k == isNullOp || k == inOp {
			e, not = inner.shown(), "not "
		}
	}
	name, args := e.op.name, e.args
	equality, isNotDistinct := e.NotDistinct()
	switch k := e.op.kind; {
	case k == columnOp:
		if form, power = strings.Join(strings.Fields(e.String()), " "), tightest; strings.HasSuffix(form, ")") && e.name != "" { // a subquery
			form = e.name
		}
	case k == constantOp:
		form, power = e.literal(), tightest
	case k == memberOp:
		form, power = at(tightest, args[0])+"."+name, tightest
	case k == castOp && e.op.detail.(casting).nullOnFailure:
		form, power = "try_cast("+at(0, args[0])+" as "+e.Type.String()+")", tightest
	case k == castOp:
		form, power = at(syntax.CastPower, args[0])+"::"+e.Type.String(), syntax.CastPower
	case k == andOp:
		form, power = list(syntax.AndPower, args, " and "), syntax.AndPower
	case k == orOp:
		form, power = list(syntax.OrPower, args, " or "), syntax.OrPower
	case k == notOp:
		form, power = "not "+at(syntax.BitPower, args[0]), syntax.NotPower
	case k == isNullOp:
		form, power = at(syntax.BitPower, args[0])+" is "+not+"null", syntax.IsPower
	case k == inOp:
		form, power = at(syntax.BitPower, args[0])+" "+not+"in ("+list(0, e.op.list, ", ")+")", syntax.ComparePower
	case isNotDistinct:
		form, power = at(syntax.BitPower, equality.Sides[0])+" is not distinct from "+at(syntax.BitPower, equality.Sides[1]), syntax.IsPower
	case k >= caseOp && name == "":
		for form = "case"; len(args) > 1 && len(operands) < 2*mostItems; args = args[2:] {
			form += " when " + at(0, args[0]) + " then " + at(0, args[1])
		}
		if len(args) > 1 {
			form += " …"
		} else if !args[0].IsNull() {
			form += " else " + at(0, args[0])
		}
		form, power = form+" end", tightest
	case k == caseOp:
		form, power = name+"("+list(0, results(args), ", ")+")", tightest
	case strings.HasPrefix(name, "unary "):
		form, power = name[len("unary "):]+at(syntax.CastPower, args[0]), syntax.SignPower
	case syntax.InfixPower(name) > 0:
		power = syntax.InfixPower(name)
		if form = at(max(power, syntax.BitPower), args[0]) + " " + name + " " + at(power+1, args[1]); len(args) > 2 {
			form += " escape " + at(syntax.BitPower, args[2])
		}
	default:
		form, power = name+"("+list(0, args, ", ")+")", tightest
	}
	return form, power, operands
}

// results returns those among the arguments of a case.
func results(args []*Expr) (list []*Expr) {
	for i, e := range args {
		if i%2 == 1 || i == len(args)-1 {
			list = append(list, e)
		}
	}
	return list
}

// literal spells a constant.
func (e *Expr) literal() string {
	text, ok := e.Constant()
	quoted := "'" + strings.NewReplacer("'", "''", hole, "").Replace(diag.Excerpt(text, 0)) + "'"
	switch {
	case !ok:
		return "null"
	case e.class == eval.IntervalClass:
		return "interval " + quoted
	case e.class == eval.TextClass || e.class == eval.DateTimeClass:
		return quoted
	case e.class == eval.FloatClass:
		return strings.TrimSuffix(text, ".0")
	}
	return text
}
