package tenon

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// Expr is SQL text and the values of its parameters.
type Expr struct {
	text string
	args []any
}

// SQL returns an expression in which each ? stands for the next of args, which are never pasted into the text.
// An argument may be nil, a bool, an integer, a float, a string, a []byte, a time.Time (an instant), a time.Duration
// (an interval), or a *big.Rat that a decimal can hold. A float means what its shortest literal does, so 19.9 is exact.
func SQL(text string, args ...any) Expr { return Expr{text, slices.Clone(args)} }

func (e Expr) spec() spec.Expression {
	bound := spec.Expression{Text: e.text}
	for _, arg := range e.args {
		bound.Parameters = append(bound.Parameters, parameterOf(arg))
	}
	return bound
}

// parameterOf gives a value that it cannot take the name of its Go type as its type, which binding then refuses.
func parameterOf(arg any) spec.Parameter {
	switch value := arg.(type) {
	case nil:
		return spec.Parameter{}
	case []byte:
		return spec.Parameter{Type: "binary", Text: string(value)}
	case time.Duration:
		return spec.Parameter{Type: "interval", Text: fmt.Sprintf("%ds %dns", value/time.Second, value%time.Second)}
	case time.Time:
		unit := "us"
		if value.Nanosecond()%1000 != 0 {
			unit = "ns"
		}
		return spec.Parameter{Type: "timestamp(" + unit + ",utc)", Text: value.UTC().Format(time.RFC3339Nano)}
	case *big.Rat:
		if value == nil {
			return spec.Parameter{}
		}
		if places, exact := value.FloatPrec(); exact {
			return spec.Parameter{Type: fmt.Sprintf("decimal(%d,%d)", column.MaxPrecision, places), Text: value.FloatString(places)}
		}
	}
	switch value := reflect.ValueOf(arg); {
	case value.Kind() == reflect.String:
		return spec.Parameter{Type: "text", Text: value.String()}
	case value.Kind() == reflect.Bool:
		return spec.Parameter{Type: "bool", Text: strconv.FormatBool(value.Bool())}
	case value.CanInt():
		return spec.Parameter{Type: "int64", Text: strconv.FormatInt(value.Int(), 10)}
	case value.CanUint():
		return spec.Parameter{Type: "uint64", Text: strconv.FormatUint(value.Uint(), 10)}
	case value.CanFloat():
		return spec.Parameter{Type: "float64", Text: strconv.FormatFloat(value.Float(), 'e', -1, value.Type().Bits())}
	}
	return spec.Parameter{Type: fmt.Sprintf("a Go %T", arg)}
}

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
