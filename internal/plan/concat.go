package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

type concatNode struct {
	schema column.Schema
	inputs []Node
	places [][]int // for each input, where each of its columns is in schema
}

func (p *Plan) bindConcat(ctx context.Context, concat *spec.Concat) (*concatNode, error) {
	n := new(concatNode)
	for _, query := range concat.Inputs {
		input, err := p.bind(ctx, query)
		if err != nil {
			return nil, err
		}
		n.inputs = append(n.inputs, input)
	}
	n.schema, n.places = catalog.MatchColumns(p.notes, n.inputs...)
	return n, nil
}

func (n *concatNode) Schema() column.Schema { return n.schema }
func (n *concatNode) Name() string          { return "the concatenated inputs" }

func (n *concatNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	for i := range n.inputs {
		if err := n.runInput(ctx, i, want, sink); err != nil {
			return err
		}
	}
	return nil
}

// runInput pushes one input's rows, with the columns of all.
func (n *concatNode) runInput(ctx context.Context, i int, want Request, sink exec.Sink) error {
	project := &exec.Convert{Schema: n.schema.Select(want.Columns), From: slices.Repeat([]int{exec.Absent}, len(want.Columns)), Next: sink}
	var read []int
	for position, place := range n.places[i] {
		if at, wanted := slices.BinarySearch(want.Columns, place); wanted {
			project.From[at], read = len(read), append(read, position)
		}
	}
	if err := n.inputs[i].Run(ctx, want.With(read), project); err != nil {
		return err
	}
	return n.checkCurrencies(i, want.Columns)
}

// checkCurrencies refuses a column to which --types has made numbers of one input's amounts, and of another's in another currency.
func (n *concatNode) checkCurrencies(i int, places []int) error {
	amounts := func(input, place int) *column.Spelling {
		node := n.inputs[input]
		if s, isStep := node.(*step); isStep {
			node = s.Node
		}
		scan, isScan := node.(*files.Table)
		if at := slices.Index(n.places[input], place); isScan && at >= 0 {
			return scan.Amounts(at)
		}
		return nil
	}
	for _, place := range places {
		own := amounts(i, place)
		for other := 0; own != nil && other < len(n.inputs); other++ {
			if two, err := column.TwoCurrencies(own, amounts(other, place)); err != nil {
				return err
			} else if two != "" {
				return spec.Errorf(spec.DataError, "column %q of %s and %s is in %s", n.schema[place].Name, n.inputs[i].Name(), n.inputs[other].Name(), two).
					Hintf(column.CurrencyAdvice)
			}
		}
	}
	return nil
}
