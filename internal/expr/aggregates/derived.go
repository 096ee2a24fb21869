package aggregates

import "github.com/tenon/tenon/internal/expr"

// derivation is a function that others can say.
type derivation struct {
	least, most int // arguments
	bind        func(Binder, expr.Call) (*expr.Expr, error)
}

func derivations() map[string]derivation {
	ofConditions := func(name string) derivation {
		return derivation{1, 1, func(b Binder, c expr.Call) (_ *expr.Expr, err error) {
			if c.Args[0], err = c.Args[0].AsBool(); err != nil {
				return nil, err
			}
			return b.callOf(name, c)
		}}
	}
	return map[string]derivation{
		"bool_and": ofConditions("bit_and"), "bool_or": ofConditions("bit_or"),
		"count_if": {1, 1, func(b Binder, c expr.Call) (_ *expr.Expr, err error) {
			if c.Args[0], err = expr.Int(1).Where(c.Args[0]); err != nil {
				return nil, err
			}
			return b.callOf("count", c)
		}},
		"any_value": {1, 1, func(b Binder, c expr.Call) (*expr.Expr, error) {
			c.IgnoreNulls = !c.RespectNulls
			return b.callOf("first", c)
		}},
		"mode": {1, 1, func(b Binder, c expr.Call) (*expr.Expr, error) {
			histogram, err := b.callOf("histogram", c)
			if err != nil {
				return nil, err
			}
			return histogram.Commonest().InCurrencyOf(c.Args[0]), nil
		}},
		"string_agg": {1, 2, stringAgg},
	}
}

func stringAgg(b Binder, c expr.Call) (*expr.Expr, error) {
	separator := ","
	if len(c.Args) > 1 {
		var ok bool
		if separator, ok = c.Args[1].Constant(); !ok {
			return nil, c.Errorf("the separator must be text, the same for every row")
		}
	}
	c.Args = c.Args[:1]
	list, err := b.callOf("list", c)
	if err != nil {
		return nil, err
	}
	return list.Joined(separator)
}
