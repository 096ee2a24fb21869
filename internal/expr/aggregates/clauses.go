package aggregates

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
)

// This file says a call's filter, distinct and order by with calls that have none.

// filter makes a call's argument null in the rows that its filter leaves out, which does for a function that skips nulls.
func filter(name string, c *expr.Call) (err error) {
	f := functions()[name]
	switch {
	case f.properties&onlyFrames != 0:
		return c.Errorf("%s takes no filter", c.Name)
	case c.RespectNulls || f.properties&keepsNulls != 0 && !c.IgnoreNulls:
		return c.Errorf("%s takes a filter only with ignore nulls", c.Name)
	case len(c.Args) == 0:
		c.Args = []*expr.Expr{expr.Int(1)}
	}
	arg := &c.Args[0]
	if name == "arg_min" || name == "arg_max" {
		arg = &c.Args[len(c.Args)-1]
	}
	*arg, err = (*arg).Present().Where(c.Filter)
	return err
}

// distinct turns that mark into a filter for the first row that has each value.
func (b Binder) distinct(c *expr.Call) (err error) {
	by := slices.DeleteFunc(slices.Clone(c.Args), func(e *expr.Expr) bool { return len(e.Columns()) == 0 })
	var conditions []*expr.Expr
	if c.Filter != nil {
		conditions = append(conditions, c.Filter)
		for i := 0; i < len(by) && err == nil; i++ {
			by[i], err = by[i].Where(c.Filter)
		}
	}
	if err != nil {
		return err
	}
	order := c.Order
	if b.Over == Frames && !b.Cumulative {
		return c.Errorf("%s takes distinct only in a frame that starts at the first row", c.Name).Hintf("count(distinct …) and set take any frame")
	} else if b.Over == Frames {
		order = nil
	}
	number, err := b.RowNumber(append(by, conditions...), order)
	if err != nil {
		return err
	}
	first, err := expr.Compare(expr.Equal, number, expr.Int(1))
	if err == nil {
		c.Distinct, c.Filter = false, expr.All(append(conditions, first))
	}
	return err
}

// inOrder binds a call that has an order, or a first or last that has a filter. It numbers each group's rows, and goes by the numbers.
func (b Binder) inOrder(name string, c expr.Call) (*expr.Expr, error) {
	switch name {
	case "first", "last", "nth", "list":
	case "arg_min", "arg_max", "set", "histogram", "merge_lists", "merge_sets", "merge_histograms":
		return nil, c.Errorf("%s takes no order by", c.Name).Hintf("sort the rows first")
	default: // to which the order is nothing
		c.Order = nil
		return b.callOf(name, c)
	}
	place, err := b.RowNumber(nil, c.Order)
	if err != nil {
		return nil, err
	}
	var conditions []*expr.Expr
	if c.Filter != nil {
		conditions = append(conditions, c.Filter)
	}
	value, skipsNulls := c.Args[0], c.IgnoreNulls || name == "list" && !c.RespectNulls
	if skipsNulls {
		conditions = append(conditions, expr.Not(expr.IsNullCell(value.Present())))
	}
	if place, err = place.Where(expr.All(conditions)); err != nil {
		return nil, err
	}
	plain := expr.Call{Name: c.Name, Span: c.Span, Args: []*expr.Expr{value, place}}
	if end, ok := map[string]string{"first": "arg_min", "last": "arg_max"}[name]; ok {
		picked, err := b.callOf(end, plain)
		if err != nil {
			return nil, err
		}
		return picked.InCurrencyOf(value), nil
	}
	plain.Args, plain.Filter, plain.RespectNulls = plain.Args[:1], c.Filter, !skipsNulls
	values, err := b.callOf("list", plain)
	if err != nil {
		return nil, err
	}
	places, err := b.callOf("list", expr.Call{Name: c.Name, Span: c.Span, Args: []*expr.Expr{place}})
	if err != nil {
		return nil, err
	}
	if values = values.ArrangedBy(places); name == "list" {
		return values, nil
	}
	position, err := wholeArgument(c, 1, 0, -MaxOffset)
	if err != nil {
		return nil, err
	}
	if position >= 0 {
		position++
	}
	return values.Element(position)
}
