package stream

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
)

// Union gives the rows of each input in turn.
type Union struct {
	Inputs []exec.Operator
	Fields column.Schema
	// From has, by input and then by column, a position in that input. Its rows are null in the other columns.
	From []map[int]int
	// Amounts has those of each column, in the order of the inputs.
	Amounts map[int][]Amounts
}

// Amounts is the spelling of an input's text that a declared type made numbers of.
type Amounts struct {
	Input int
	*column.Spelling
}

// Schema implements exec.Operator.
func (n *Union) Schema() column.Schema { return n.Fields }

// Name implements exec.Operator.
func (n *Union) Name() string { return "the concatenated inputs" }

// Needs returns the columns of an input that make the wanted ones.
func (n *Union) Needs(input int, wanted []int) (read []int) {
	for _, c := range wanted {
		if position, has := n.From[input][c]; has {
			read = append(read, position)
		}
	}
	return column.Ascending(read)
}

// Run implements exec.Operator.
func (n *Union) Run(ctx context.Context, want exec.Request, sink exec.Sink) (err error) {
	for i := 0; i < len(n.Inputs) && err == nil; i++ {
		err = n.RunInput(ctx, i, want, sink)
	}
	return err
}

// RunInput pushes one input's rows, with the columns of all.
func (n *Union) RunInput(ctx context.Context, i int, want exec.Request, sink exec.Sink) error {
	read, convert := n.Needs(i, want.Columns), &exec.Convert{Schema: n.Fields.Select(want.Columns), Next: sink}
	for _, c := range want.Columns {
		at := exec.Absent
		position, present := n.From[i][c]
		if present {
			at, _ = slices.BinarySearch(read, position)
		}
		if convert.From = append(convert.From, at); present && n.unchanged(c, i) == exec.Absent { // a conversion can fail
			want.Filters = want.Filters.Bounds()
		}
	}
	filters := want.Filters.Moved(func(c int) int { return n.unchanged(c, i) })
	if err := n.Inputs[i].Run(ctx, want.With(read, filters...), convert); err != nil {
		return err
	}
	return n.checkCurrencies(i, want.Columns)
}

// unchanged returns where a column is in an input, if it has the same type there, or else exec.Absent.
func (n *Union) unchanged(c, input int) int {
	if position, has := n.From[input][c]; has && n.Inputs[input].Schema()[position].Type.Equal(n.Fields[c].Type) {
		return position
	}
	return exec.Absent
}

// checkCurrencies refuses a column that has one input's amounts, and another's in another currency.
func (n *Union) checkCurrencies(i int, columns []int) error {
	for _, c := range columns {
		all := n.Amounts[c]
		own, has := slices.BinarySearchFunc(all, i, func(a Amounts, input int) int { return a.Input - input })
		for other := 0; has && other < len(all); other++ {
			if two, err := column.TwoCurrencies(all[own].Spelling, all[other].Spelling); err != nil {
				return err
			} else if two != "" {
				return diag.Errorf(diag.DataError, "column %q of %s and %s is in %s", n.Fields[c].Name, n.Inputs[i].Name(), n.Inputs[all[other].Input].Name(), two).
					Hintf("%s", column.CurrencyAdvice)
			}
		}
	}
	return nil
}
