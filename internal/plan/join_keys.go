package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
)

// This file has what a join and a check of its keys must do alike.

// BindSides is Bind for the two inputs of a join that is not to be run.
func (p *Plan) BindSides(ctx context.Context, j *spec.Join) (sides [2]Node, err error) {
	if err := checkJoin(&spec.Join{Validate: j.Validate}, spec.Inner); err != nil {
		return sides, err
	}
	if sides[left], err = p.bind(ctx, j.Left); err == nil {
		sides[right], err = p.Bind(ctx, j.Right)
	}
	if err == nil && slices.ContainsFunc(p.Outputs.Outputs(), func(out *output.Output) bool { return !out.Done() }) {
		err = spec.Errorf(spec.UsageError, "a check reads only keys, so its inputs cannot write their unmatched rows")
	}
	return sides, err
}

// ExpectedRows returns about how many rows a node has.
func ExpectedRows(node Node) int64 { return whole(traitsOf(node).rows) }

// KeyColumns returns the positions of the keys in a side, which is 0 for left and 1 for right.
func (p *Plan) KeyColumns(node Node, side int, keys []spec.Key) (positions []int, err error) {
	for _, k := range keys {
		position, err := p.Inputs.Resolve(node, [2]string{k.Left, k.Right}[side])
		if err != nil {
			return nil, err
		}
		positions = append(positions, position)
	}
	return positions, checkKeys(node, positions...)
}

// KeyRules returns, for each side, the rules under which a join compares its keys, whose columns are given.
func KeyRules(j *spec.Join, fields [2]column.Schema) (rules [2][]key.Rule, err error) {
	for i, k := range j.Keys {
		l, r := fields[left][i], fields[right][i]
		pair, err := key.Bind(l.Type, r.Type, key.Options{
			Type: k.Type, Trim: j.Trim, IgnoreCase: j.IgnoreCase, IgnoreComposition: j.IgnoreComposition, IgnoreAccents: j.IgnoreAccents,
			EmptyIsValue: j.EmptyIsValue,
		})
		if err != nil {
			return rules, spec.Errorf(spec.UsageError, "cannot join %q to %q: %v", l.Name, r.Name, err).
				Hintf("to compare them as text, pass --key-type text").Offering(spec.TypeTheKeys)
		}
		rules[left], rules[right] = append(rules[left], pair[left]), append(rules[right], pair[right])
	}
	return rules, nil
}
