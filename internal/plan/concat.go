package plan

import (
	"context"
	"slices"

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
		n.inputs, n.places = append(n.inputs, input), append(n.places, p.place(n, input))
	}
	for i, input := range n.inputs {
		p.noteDifferences(n.schema, input, n.places[i])
	}
	return n, nil
}

// place finds or adds a column for each of input's. Exact names are paired first; columns of one name pair off in order.
func (p *Plan) place(n *concatNode, input Node) []int {
	places := slices.Repeat([]int{exec.Absent}, len(input.Schema()))
	taken := make([]bool, len(n.schema))
	for _, normalise := range []func(string) string{func(name string) string { return name }, looseName} {
		free := map[string][]int{}
		for place, field := range n.schema {
			if name := normalise(field.Name); !taken[place] {
				free[name] = append(free[name], place)
			}
		}
		for i, field := range input.Schema() {
			name := normalise(field.Name)
			if found := free[name]; places[i] == exec.Absent && len(found) > 0 && (len(found) == 1 || n.schema[found[0]].Name == field.Name) {
				places[i], taken[found[0]], free[name] = found[0], true, found[1:]
			}
		}
	}
	for i, field := range input.Schema() {
		if places[i] == exec.Absent {
			places[i], n.schema = len(n.schema), append(n.schema, field)
		}
		merged := &n.schema[places[i]]
		if merged.Type = column.Common(merged.Type, field.Type); merged.Name != field.Name {
			p.notef("%s: took %q to mean the column %q", input.Name(), field.Name, merged.Name)
		}
	}
	return places
}

func (p *Plan) noteDifferences(schema column.Schema, input Node, places []int) {
	present := make([]bool, len(schema))
	for i, field := range input.Schema() {
		present[places[i]] = true
		if to := schema[places[i]].Type; to.String() != field.Type.String() && field.Type.Kind != column.Null {
			p.notef("%s: column %q is held as %s, not %s, to fit the other inputs", input.Name(), field.Name, to, field.Type)
		}
	}
	var missing column.Schema
	for place, field := range schema {
		if !present[place] {
			missing = append(missing, field)
		}
	}
	if missing != nil {
		p.notef("%s: has no %s, so its rows are null there", input.Name(), listNames(missing))
	}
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
		scan, isScan := node.(*scanNode)
		if at := slices.Index(n.places[input], place); isScan && at >= 0 && scan.schema[at].Type.Kind.IsNumber() {
			return scan.table.Schema()[at].Type.Spelling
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
