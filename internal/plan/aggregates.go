package plan

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	execaggregate "github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spec"
)

// This file reads calls of aggregates. What a call means is the same for a group and for a frame, and each has its own way
// to work it out.

// aggregator is a verb that takes aggregates. Each method adds a column of results and returns a reference to it.
type aggregator interface {
	// fold takes the argument, or nil for a count of rows.
	fold(c expr.Call, f aggregate.Function, arg *expr.Expr) *expr.Expr
	// pick takes the value of the first row in order of by. A nil value stands for the row's number.
	pick(c expr.Call, value, by *expr.Expr, order key.Order) *expr.Expr
	nth(c expr.Call, position int64) *expr.Expr
	quantile(c expr.Call, floats *expr.Expr, q aggregate.Quantile) *expr.Expr
	collect(c expr.Call, how collecting) (*expr.Expr, error)
}

// collecting says what becomes of a set of values.
type collecting struct {
	window.Gathering
	// nested says that the values are the elements of the argument's lists.
	nested bool
	// counted gives only their number, and tallied how often each occurs.
	counted, tallied bool
}

type signature struct {
	least, most int
	takesNulls  bool // "ignore nulls" and "respect nulls" apply
	bind        func(aggregator, expr.Call) (*expr.Expr, error)
}

func aggregateFunctions() map[string]signature {
	deviation := func(root bool) signature {
		return signature{1, 2, false, func(a aggregator, c expr.Call) (*expr.Expr, error) {
			ddof, err := wholeArgument(c, 1, 1, 0)
			if err != nil {
				return nil, err
			}
			return spread(a, c, func(n, m2 float64) (float64, bool) {
				if m2 /= n - float64(ddof); root {
					m2 = math.Sqrt(m2)
				}
				return m2, n > float64(ddof)
			})
		}}
	}
	at := func(position int64) signature {
		return signature{1, 1, true, func(a aggregator, c expr.Call) (*expr.Expr, error) { return a.nth(c, position), nil }}
	}
	all := map[string]signature{
		"count": {0, 1, true, count}, "sum": summing(aggregate.Sum), "mean": summing(aggregate.Mean),
		"sum_overflow": summing(aggregate.FlaggedSum), "product": {1, 1, false, product},
		"min": extreme(false), "max": extreme(true), "arg_min": argExtreme(false), "arg_max": argExtreme(true),
		"variance": deviation(false), "std": deviation(true),
		"m2": {1, 1, false, func(a aggregator, c expr.Call) (*expr.Expr, error) {
			return spread(a, c, func(_, m2 float64) (float64, bool) { return m2, true })
		}},
		"median": {1, 1, false, quantile}, "quantile": {2, 3, false, quantile},
		"first": at(0), "last": at(-1),
		"nth": {2, 2, true, func(a aggregator, c expr.Call) (*expr.Expr, error) {
			position, err := wholeArgument(c, 1, 0, -maxOffset)
			if err != nil {
				return nil, err
			}
			return a.nth(c, position), nil
		}},
		"list": collection(false, collecting{}), "merge_lists": collection(false, collecting{nested: true}),
		"set": collection(true, collecting{}), "merge_sets": collection(true, collecting{nested: true}),
		"histogram": collection(true, collecting{tallied: true}), "merge_histograms": collection(true, collecting{nested: true, tallied: true}),
		"bit_and": bitwise(func(a, b uint64) uint64 { return a & b }),
		"bit_or":  bitwise(func(a, b uint64) uint64 { return a | b }),
		"bit_xor": bitwise(func(a, b uint64) uint64 { return a ^ b }),
	}
	all["avg"], all["stddev"] = all["mean"], all["std"]
	return all
}

// bindAggregates binds a list of expressions whose aggregates are among functions, and have arguments from input.
func (p *Plan) bindAggregates(
	source spec.Expression, input Node, outside expr.Scope, a aggregator, functions map[string]signature,
) ([]expr.Named, error) {
	return expr.BindAggregates(source, outside, expr.Aggregates{
		Names: slices.Sorted(maps.Keys(functions)), Scope: p.scope(input),
		Bind: func(c expr.Call) (*expr.Expr, error) {
			switch f := functions[c.Name]; {
			case len(c.Args) < f.least:
				return nil, c.Errorf("%s needs %s", c.Name, spec.Count(int64(f.least), "argument"))
			case len(c.Args) > f.most:
				return nil, c.Errorf("%s takes at most %s", c.Name, spec.Count(int64(f.most), "argument"))
			case c.Star && c.Name != "count", c.Distinct && c.Name != "count" && c.Name != "list":
				return nil, c.Errorf("only count takes *, and only count and list take distinct")
			case (c.IgnoreNulls || c.RespectNulls) && !f.takesNulls:
				return nil, c.Errorf("%s takes neither ignore nulls nor respect nulls", c.Name)
			case c.IgnoreNulls && len(c.Args) > 0:
				c.Args[0] = c.Args[0].Present()
			}
			if err := checkCountsOnce(input, c); err != nil {
				return nil, err
			}
			result, err := functions[c.Name].bind(a, c)
			if err == nil && slices.Contains([]string{"sum", "mean", "avg", "median", "quantile", "min", "max", "first", "last", "nth"}, c.Name) {
				result = result.InCurrencyOf(c.Args[0])
			}
			return result, err
		},
	})
}

func labelOf(c expr.Call) execaggregate.Label {
	label := execaggregate.Label{Text: c.String()}
	if strings.HasPrefix(c.Name, "arg_") {
		label.Column = c.Args[len(c.Args)-1].ColumnName()
	} else if len(c.Args) > 0 {
		label.Column = c.Args[0].ColumnName()
	}
	return label
}

// maxOffset bounds positions and distances in rows, so that arithmetic on them cannot overflow.
const maxOffset = 1 << 50

// wholeArgument reads a constant that may be left out.
func wholeArgument(c expr.Call, i int, usual, least int64) (int64, error) {
	if i >= len(c.Args) {
		return usual, nil
	}
	text, _ := c.Args[i].Constant()
	value, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil || value > maxOffset || value < -maxOffset:
		return 0, c.Errorf("argument %d must be a whole number, the same for every row", i+1)
	case value < least:
		return 0, c.Errorf("argument %d cannot be negative", i+1)
	}
	return value, nil
}

func count(a aggregator, c expr.Call) (*expr.Expr, error) {
	switch {
	case c.Distinct && len(c.Args) > 0:
		c.Args[0] = c.Args[0].Present()
		return a.collect(c, collecting{Gathering: window.Gathering{Distinct: true, SkipNulls: !c.RespectNulls}, counted: true})
	case len(c.Args) == 0 || c.RespectNulls:
		return a.fold(c, aggregate.Count(), nil), nil
	}
	return a.fold(c, aggregate.Count(), c.Args[0].Present()), nil
}

func summing(of func(column.Type) aggregate.Function) signature {
	return signature{1, 1, false, func(a aggregator, c expr.Call) (*expr.Expr, error) {
		arg, err := c.Args[0].AsSummand()
		switch t := arg.Type; {
		case err != nil:
			return nil, err
		case !aggregate.Summable(t.Kind):
			return nil, c.Errorf("%s takes numbers or durations, and this is %s", c.Name, t)
		case c.Name == "sum_overflow" && t.Kind.IsFloat():
			return nil, c.Errorf("sum_overflow takes exact numbers, and this is %s", t)
		}
		return a.fold(c, of(arg.Type), arg), nil
	}}
}

func floatArgument(c expr.Call) (*expr.Expr, error) {
	if t := c.Args[0].Type; t.Kind.IsNested() {
		return nil, c.Errorf("%s takes numbers, and this is %s", c.Name, t)
	}
	return c.Args[0].AsFloat()
}

func product(a aggregator, c expr.Call) (_ *expr.Expr, err error) {
	arg := c.Args[0]
	if kind := arg.Type.Kind; !kind.IsInteger() && kind != column.Bool || kind == column.Uint64 {
		if arg, err = floatArgument(c); err != nil {
			return nil, err
		}
	}
	return a.fold(c, aggregate.Product(arg.Type), arg), nil
}

func spread(a aggregator, c expr.Call, result func(n, m2 float64) (float64, bool)) (*expr.Expr, error) {
	arg, err := floatArgument(c)
	if err != nil {
		return nil, err
	}
	return a.fold(c, aggregate.Spread(result), arg), nil
}

func bitwise(combine func(a, b uint64) uint64) signature {
	return signature{1, 1, false, func(a aggregator, c expr.Call) (_ *expr.Expr, err error) {
		arg := c.Args[0]
		if kind := arg.Type.Kind; kind.HasViews() {
			if arg, err = arg.AsInt(); err != nil {
				return nil, err
			}
		} else if !kind.IsInteger() && kind != column.Bool {
			return nil, c.Errorf("%s takes integers, and this is %s", c.Name, arg.Type)
		}
		return a.fold(c, aggregate.Bitwise(arg.Type, combine), arg), nil
	}}
}

func extreme(greatest bool) signature {
	return signature{1, 1, false, func(a aggregator, c expr.Call) (*expr.Expr, error) {
		if f, ok := aggregate.Extreme(c.Args[0].Type, greatest); ok {
			return a.fold(c, f, c.Args[0]), nil
		}
		return a.pick(c, c.Args[0], c.Args[0].Ordered(), key.Order{Descending: greatest}), nil
	}}
}

func argExtreme(greatest bool) signature {
	return signature{1, 2, false, func(a aggregator, c expr.Call) (*expr.Expr, error) {
		var value *expr.Expr
		if len(c.Args) == 2 {
			value = c.Args[0]
		}
		return a.pick(c, value, c.Args[len(c.Args)-1].Ordered(), key.Order{Descending: greatest, ByValue: true}), nil
	}}
}

func quantile(a aggregator, c expr.Call) (*expr.Expr, error) {
	q := aggregate.Quantile{Share: 0.5, Interpolation: aggregate.Linear}
	if len(c.Args) > 1 {
		text, _ := c.Args[1].Constant()
		var err error
		if q.Share, err = strconv.ParseFloat(text, 64); err != nil || !(q.Share >= 0 && q.Share <= 1) {
			return nil, c.Errorf("the second argument must be a number from 0 to 1, the same for every row")
		}
	}
	if len(c.Args) > 2 {
		text, _ := c.Args[2].Constant()
		q.Interpolation = aggregate.Interpolation(strings.ToLower(text))
		if !slices.Contains([]aggregate.Interpolation{aggregate.Linear, aggregate.Lower, aggregate.Higher, aggregate.Midpoint, aggregate.Nearest}, q.Interpolation) {
			return nil, c.Errorf("the third argument must be 'linear', 'lower', 'higher', 'midpoint' or 'nearest'")
		}
	}
	floats, err := floatArgument(c)
	if err != nil {
		return nil, err
	}
	return a.quantile(c, floats, q), nil
}

func collection(distinct bool, how collecting) signature {
	most := 1
	if distinct && !how.tallied {
		most = 3
	}
	return signature{1, most, true, func(a aggregator, c expr.Call) (*expr.Expr, error) {
		how := how
		how.Distinct, how.SkipNulls = distinct || c.Distinct, c.IgnoreNulls || !c.RespectNulls && !how.nested
		for _, arg := range c.Args[1:] {
			switch option, _ := arg.Constant(); strings.ToLower(option) {
			case "nulls distinct":
				how.NullsApart = true
			case "nans distinct":
				how.NaNsApart = true
			default:
				return nil, c.Errorf("the further arguments can only be 'nulls distinct' and 'nans distinct'")
			}
		}
		switch t := c.Args[0].Type; {
		case how.nested && t.Kind != column.List:
			return nil, c.Errorf("%s takes lists, and this is %s", c.Name, t)
		case how.nested && how.tallied && (t.Element().Kind != column.Struct || len(t.Element().Fields) != 2 || !t.Element().Fields[1].Type.Kind.IsSigned()):
			return nil, c.Errorf("%s takes lists of a value and a count, and this is %s", c.Name, t)
		}
		c.Args[0] = c.Args[0].Present()
		return a.collect(c, how)
	}}
}

// operands are the columns that are computed for a verb's keys and for its aggregates' arguments.
type operands []expr.Named

// add returns the position of e. A plain column is there once.
func (o *operands) add(e *expr.Expr) int {
	if position, isColumn := e.Column(); isColumn {
		if at := slices.IndexFunc(*o, func(other expr.Named) bool { p, _ := other.Column(); return p == position }); at >= 0 {
			return at
		}
	}
	*o = append(*o, expr.Named{Name: e.String(), Expr: e})
	return len(*o) - 1
}
