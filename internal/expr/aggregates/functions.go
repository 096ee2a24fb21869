package aggregates

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/window"
)

// function is an entry of the table below.
type function struct {
	least, most int // arguments
	properties  properties
	bind        func(expr.Call) (Call, error)
}

type properties uint8

const (
	takesNulls properties = 1 << iota // "ignore nulls" and "respect nulls" apply
	addsUp                            // a repeated amount would change it
	sameUnit                          // its value is in the currency of its argument
	keepsNulls                        // it takes a null as a value, unless told to ignore nulls
	onlyFrames                        // it has a value for each row
)

var functions = sync.OnceValue(func() map[string]function {
	all := map[string]function{
		"count": {0, 1, takesNulls, count}, "sum": summing(aggregate.Sum, sameUnit), "mean": summing(aggregate.Mean, sameUnit),
		"sum_overflow": summing(aggregate.FlaggedSum, 0), "product": {1, 1, addsUp, product},
		"min": extreme(false), "max": extreme(true), "arg_min": argExtreme(false), "arg_max": argExtreme(true),
		"variance": deviation(false, 1), "std": deviation(true, 1), "var_pop": deviation(false, 0), "stddev_pop": deviation(true, 0), "m2": {1, 1, addsUp, squares},
		"corr": ofPairs(aggregate.Correlation()), "covar_samp": ofPairs(aggregate.Covariance(1)), "covar_pop": ofPairs(aggregate.Covariance(0)),
		"median": {1, 1, addsUp | sameUnit, quantile}, "quantile": {2, 3, addsUp | sameUnit, quantile},
		"quantile_cont": {2, 2, addsUp | sameUnit, quantile}, "quantile_disc": {2, 2, addsUp | sameUnit, quantile},
		"first": nth(1, 0), "last": nth(1, -1), "nth": nth(2, 0),
		"list": collection(false, Collecting{}), "merge_lists": collection(false, Collecting{Nested: true}),
		"set": collection(true, Collecting{}), "merge_sets": collection(true, Collecting{Nested: true}),
		"histogram": collection(true, Collecting{Tallied: true}), "merge_histograms": collection(true, Collecting{Nested: true, Tallied: true}),
		"bit_and":    bitwise(func(a, b uint64) uint64 { return a & b }),
		"bit_or":     bitwise(func(a, b uint64) uint64 { return a | b }),
		"bit_xor":    bitwise(func(a, b uint64) uint64 { return a ^ b }),
		"row_number": ranking(window.RowNumber), "rank": ranking(window.Rank), "dense_rank": ranking(window.DenseRank),
		"percent_rank": ranking(window.PercentRank), "ntile": {1, 1, onlyFrames, tiles}, "lead": shift(1), "lag": shift(-1),
	}
	all["avg"], all["stddev"], all["stddev_samp"], all["var_samp"] = all["mean"], all["std"], all["std"], all["variance"]
	return all
})

// MaxOffset bounds positions and distances in rows, so that arithmetic on them cannot overflow.
const MaxOffset = 1 << 50

// wholeArgument reads a constant that may be left out.
func wholeArgument(c expr.Call, i int, usual, least int64) (int64, error) {
	if i >= len(c.Args) {
		return usual, nil
	}
	text, _ := c.Args[i].Constant()
	value, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil || value > MaxOffset || value < -MaxOffset:
		return 0, c.Errorf("argument %d must be a whole number, the same for every row", i+1)
	case value < least:
		return 0, c.Errorf("argument %d cannot be negative", i+1)
	}
	return value, nil
}

func floatArgument(c expr.Call) (*expr.Expr, error) {
	if t := c.Args[0].Type; t.Kind.IsNested() {
		return nil, c.Errorf("%s takes numbers, and this is %s", c.Name, t)
	}
	return c.Args[0].AsFloat()
}

func fold(f aggregate.Function, arg *expr.Expr) Call {
	return Call{Kind: Fold, Args: []*expr.Expr{arg}, Type: f.Type, Fold: f}
}

func count(c expr.Call) (Call, error) {
	call := CountRows()
	switch {
	case c.Distinct && len(c.Args) > 0:
		call.Kind, call.Collecting = Collect, Collecting{Gathering: window.Gathering{Distinct: true, SkipNulls: !c.RespectNulls}, Counted: true}
	case len(c.Args) == 0 || c.RespectNulls:
		return call, nil
	}
	call.Args = []*expr.Expr{c.Args[0].Present()}
	return call, nil
}

func summing(of func(column.Type) aggregate.Function, more properties) function {
	return function{1, 1, addsUp | more, func(c expr.Call) (Call, error) {
		arg, err := c.Args[0].AsSummand()
		switch t := arg.Type; {
		case err != nil:
			return Call{}, err
		case !aggregate.Summable(t.Kind):
			return Call{}, c.Errorf("%s takes numbers or durations, and this is %s", c.Name, t)
		case c.Name == "sum_overflow" && t.Kind.IsFloat():
			return Call{}, c.Errorf("sum_overflow takes exact numbers, and this is %s", t)
		}
		return fold(of(arg.Type), arg), nil
	}}
}

func product(c expr.Call) (_ Call, err error) {
	arg := c.Args[0]
	if kind := arg.Type.Kind; !kind.IsInteger() && kind != column.Bool || kind == column.Uint64 {
		if arg, err = floatArgument(c); err != nil {
			return Call{}, err
		}
	}
	return fold(aggregate.Product(arg.Type), arg), nil
}

func squares(c expr.Call) (Call, error) {
	arg, err := floatArgument(c)
	return fold(aggregate.Dispersion(func(_, m2, unit float64) (float64, bool) { return m2 * unit * unit, true }), arg), err
}

func deviation(root bool, usual int64) function {
	return function{1, 2, addsUp, func(c expr.Call) (Call, error) {
		ddof, err := wholeArgument(c, 1, usual, 0)
		if err != nil {
			return Call{}, err
		}
		arg, err := floatArgument(c)
		return fold(aggregate.Dispersion(func(n, m2, unit float64) (float64, bool) {
			if m2 /= n - float64(ddof); root {
				return math.Sqrt(m2) * unit, n > float64(ddof)
			}
			return m2 * unit * unit, n > float64(ddof)
		}), arg), err
	}}
}

func ofPairs(f aggregate.Function) function {
	return function{2, 2, addsUp, func(c expr.Call) (Call, error) {
		x, err := floatArgument(c)
		if err != nil {
			return Call{}, err
		}
		call := fold(f, x)
		c.Args = c.Args[1:]
		y, err := floatArgument(c)
		call.Args = append(call.Args, y)
		return call, err
	}}
}

func bitwise(combine func(a, b uint64) uint64) function {
	return function{1, 1, 0, func(c expr.Call) (_ Call, err error) {
		arg := c.Args[0]
		if kind := arg.Type.Kind; kind.HasViews() {
			if arg, err = arg.AsInt(); err != nil {
				return Call{}, err
			}
		} else if !kind.IsInteger() && kind != column.Bool {
			return Call{}, c.Errorf("%s takes integers, and this is %s", c.Name, arg.Type)
		}
		return fold(aggregate.Bitwise(arg.Type, combine), arg), nil
	}}
}

func extreme(greatest bool) function {
	return function{1, 1, sameUnit, func(c expr.Call) (Call, error) {
		arg := c.Args[0]
		if f, ok := aggregate.Extreme(arg.Type, greatest); ok {
			return fold(f, arg), nil
		}
		return Call{Kind: Pick, Args: []*expr.Expr{arg, arg.Ordered()}, Type: arg.Type, Order: key.Order{Descending: greatest}}, nil
	}}
}

func argExtreme(greatest bool) function {
	return function{1, 2, 0, func(c expr.Call) (Call, error) {
		by, order := c.Args[len(c.Args)-1].Ordered(), key.Order{Descending: greatest, ByValue: true}
		if len(c.Args) == 1 {
			return Call{Kind: Locate, Args: []*expr.Expr{by}, Type: int64Type, Order: order}, nil
		}
		return Call{Kind: Pick, Args: []*expr.Expr{c.Args[0], by}, Type: c.Args[0].Type, Order: order}, nil
	}}
}

func nth(arguments int, usual int64) function {
	return function{arguments, arguments, takesNulls | keepsNulls | sameUnit, func(c expr.Call) (Call, error) {
		position, err := wholeArgument(c, 1, usual, -MaxOffset)
		call := ValueAt(c.Args[0], position)
		call.IgnoreNulls = c.IgnoreNulls
		return call, err
	}}
}

func quantile(c expr.Call) (Call, error) {
	q := aggregate.Quantile{Share: 0.5, Interpolation: aggregate.Linear}
	if c.Name == "quantile_disc" {
		q.Interpolation = aggregate.Discrete
	}
	if len(c.Args) > 1 {
		text, _ := c.Args[1].Constant()
		var err error
		if q.Share, err = strconv.ParseFloat(text, 64); err != nil || !(q.Share >= 0 && q.Share <= 1) {
			return Call{}, c.Errorf("the second argument must be a number from 0 to 1, the same for every row")
		}
	}
	if len(c.Args) > 2 {
		text, _ := c.Args[2].Constant()
		q.Interpolation = aggregate.Interpolation(strings.ToLower(text))
		if !slices.Contains([]aggregate.Interpolation{aggregate.Linear, aggregate.Lower, aggregate.Higher, aggregate.Midpoint, aggregate.Nearest}, q.Interpolation) {
			return Call{}, c.Errorf("the third argument must be 'linear', 'lower', 'higher', 'midpoint' or 'nearest'")
		}
	}
	floats, err := floatArgument(c)
	return Call{Kind: Quantile, Args: []*expr.Expr{floats}, Type: column.Of(column.Float64), Quantile: q}, err
}

func collection(distinct bool, how Collecting) function {
	most := 1
	if distinct && !how.Tallied {
		most = 3
	}
	return function{1, most, takesNulls, func(c expr.Call) (Call, error) {
		how := how
		how.Distinct, how.SkipNulls = distinct || c.Distinct, c.IgnoreNulls || !c.RespectNulls && !how.Nested
		for _, arg := range c.Args[1:] {
			switch option, _ := arg.Constant(); strings.ToLower(option) {
			case "nulls distinct":
				how.NullsApart = true
			case "nans distinct":
				how.NaNsApart = true
			default:
				return Call{}, c.Errorf("the further arguments can only be 'nulls distinct' and 'nans distinct'")
			}
		}
		switch t := c.Args[0].Type; {
		case how.Nested && t.Kind != column.List:
			return Call{}, c.Errorf("%s takes lists, and this is %s", c.Name, t)
		case how.Nested && how.Tallied && (t.Element().Kind != column.Struct || len(t.Element().Fields) != 2 || !t.Element().Fields[1].Type.Kind.IsSigned()):
			return Call{}, c.Errorf("%s takes lists of a value and a count, and this is %s", c.Name, t)
		}
		arg := c.Args[0].Present()
		return Call{Kind: Collect, Args: []*expr.Expr{arg}, Type: aggregate.List(how.Fields(arg.Type), false).Type, Collecting: how}, nil
	}}
}

func ranking(r window.Ranking) function {
	return function{0, 0, onlyFrames, func(expr.Call) (Call, error) { return Call{Kind: Rank, Type: r.Function(0).Type, Ranking: r}, nil }}
}

func tiles(c expr.Call) (Call, error) {
	n, err := wholeArgument(c, 0, 0, 0)
	if err == nil && n == 0 {
		err = c.Errorf("there must be at least one tile")
	}
	return Call{Kind: Rank, Type: int64Type, Ranking: window.Tile, Position: n}, err
}

func shift(sign int64) function {
	return function{1, 3, onlyFrames, func(c expr.Call) (Call, error) {
		rows, err := wholeArgument(c, 1, 1, -MaxOffset)
		return Call{Kind: Shift, Args: c.Args[:1], Type: c.Args[0].Type, Position: sign * rows}, err
	}}
}
