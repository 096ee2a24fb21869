package tenon

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/govalue"
	"github.com/tenon/tenon/internal/spec"
)

// Expr is SQL text and the values of its parameters.
type Expr struct {
	text       string
	parameters []spec.Parameter
}

// SQL returns an expression in which each ? stands for the next of args, which are never pasted into the text.
// An argument may be:
//
//   - nil, a bool, an integer, a string, a []byte, a UUID, or a *big.Rat that a decimal can hold;
//   - a float, which means what its shortest literal does, so 19.9 is exact;
//   - a time.Time, which is an instant, but is its wall clock beside dates or times that have no zone, or cast to one;
//   - a time.Duration, which is an interval;
//   - a driver.Valuer, such as sql.NullInt64, an encoding.TextMarshaler, or a pointer to any of these;
//   - a slice of them, which gives the values of "in (?)", and is a list anywhere else;
//   - an Expr, which stands there as if in brackets.
func SQL(text string, args ...any) Expr {
	if !slices.ContainsFunc(args, isComposite) {
		e := Expr{text: text}
		for _, arg := range args {
			e.parameters = append(e.parameters, govalue.Parameter(arg))
		}
		return e
	}
	used := 0
	e := expand(text, func(name string) (any, bool) {
		if number, err := strconv.Atoi(name); err != nil || number != used+1 || number > len(args) {
			return nil, false
		}
		used++
		return args[used-1], true
	})
	e.parameters = append(e.parameters, make([]spec.Parameter, len(args)-used)...) // for parsing to count
	return e
}

func isComposite(arg any) bool {
	_, isExpr := arg.(Expr)
	_, isList := govalue.List(arg)
	return isExpr || isList
}

// expand writes a question mark for each single value that a text's placeholders stand for. It leaves those that have no argument.
func expand(text string, argument func(name string) (any, bool)) (e Expr) {
	var out strings.Builder
	var write func(arg any, listed bool)
	write = func(arg any, listed bool) {
		inner, isExpr := arg.(Expr)
		list, isList := govalue.List(arg)
		open, closing := "(", ")"
		if isList && !listed {
			open, closing = "[", "]"
		} else if !isExpr && !listed {
			open, closing = "", ""
		}
		out.WriteString(open)
		switch {
		case isExpr:
			inner = inner.enclosable()
			out.WriteString(inner.text)
			e.parameters = append(e.parameters, inner.parameters...)
		case isList:
			for i := range list.Len() {
				if i > 0 {
					out.WriteString(", ")
				}
				write(list.Index(i).Interface(), false)
			}
		default:
			out.WriteString("?")
			e.parameters = append(e.parameters, govalue.Parameter(arg))
		}
		out.WriteString(closing)
	}
	done := 0
	for _, p := range syntax.Placeholders(text) {
		if arg, ok := argument(p.Name); ok {
			out.WriteString(text[done:p.From])
			write(arg, p.Listed)
			done = p.To
		}
	}
	e.text = out.String() + text[done:]
	return e
}

// enclosable returns an expression that can stand within another: no comment runs on, and no spare parameter becomes the other's.
func (e Expr) enclosable() Expr {
	if marks := len(syntax.Placeholders(e.text)); marks != len(e.parameters) {
		return Expr{"?", []spec.Parameter{{Type: fmt.Sprintf("an Expr with %d question marks for %d parameters", marks, len(e.parameters))}}}
	} else if strings.Contains(e.text, "--") {
		e.text += "\n"
	}
	return e
}

func (e Expr) spec() spec.Expression { return spec.Expression{Text: e.text, Parameters: e.parameters} }

// Filter gives the rows for which a condition is true. Its arguments are those of [SQL].
func (q Query) Filter(condition string, args ...any) Query {
	return Query{q.engine, &spec.Filter{Input: q.spec, Where: SQL(condition, args...).spec()}}
}

// Select gives the columns of a list such as "id, price * ? as gross", in which * stands for all of q's.
// Its arguments are those of [SQL].
func (q Query) Select(columns string, args ...any) Query {
	return Query{q.engine, &spec.Select{Input: q.spec, Columns: SQL(columns, args...).spec()}}
}

// Drop gives all but the named columns.
func (q Query) Drop(names ...string) Query {
	return Query{q.engine, &spec.Select{Input: q.spec, Columns: spec.Expression{Text: "*"}, Drop: slices.Clone(names)}}
}
