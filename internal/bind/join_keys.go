package bind

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file has what a join and a check of its keys must do alike.

// KeyColumns returns the positions of the keys in a side.
func (b *Binder) KeyColumns(node logical.Node, side int, keys []spec.Key) (positions []int, err error) {
	input := b.relation(node)
	for _, k := range keys {
		position, err := b.resolver().Resolve(input, [2]string{k.Left, k.Right}[side])
		if err != nil {
			return nil, err
		}
		positions = append(positions, position)
	}
	return positions, b.checkKeys(input.columns.Select(positions).IDs()...)
}

// KeyRules returns, for each side, the rules under which a join compares its keys, whose columns are given.
func KeyRules(j *spec.Join, fields [2]column.Schema) (rules [2][]key.Rule, err error) {
	for i, k := range j.Keys {
		l, r := fields[left][i], fields[right][i]
		pair, err := key.Bind(l.Type, r.Type, key.Options{
			Type: k.Type, Trim: j.Trim, IgnoreCase: j.IgnoreCase, IgnoreComposition: j.IgnoreComposition, IgnoreAccents: j.IgnoreAccents,
			IgnoreSpaces: j.IgnoreSpaces, EmptyIsValue: j.EmptyIsValue,
		})
		if err != nil {
			return rules, usagef("cannot join %q to %q: %v", l.Name, r.Name, err).
				Hintf("to compare them as text, %v", opt.KeyType.Pass("text"))
		}
		rules[left], rules[right] = append(rules[left], pair[left]), append(rules[right], pair[right])
	}
	return rules, nil
}

func (b *Binder) joinKeys(q *spec.Join, sides [2]relation) (keys []logical.JoinKey, err error) {
	var columns [2]logical.Columns
	for side, input := range sides {
		positions, err := b.KeyColumns(input.Node, side, q.Keys)
		if err != nil {
			return nil, err
		}
		columns[side] = input.columns.Select(positions)
	}
	rules, err := KeyRules(q, [2]column.Schema{columns[left].Schema(), columns[right].Schema()})
	if err != nil {
		return nil, err
	}
	for i, k := range q.Keys {
		l, r := columns[left][i], columns[right][i]
		if kinds := []column.Kind{l.Type.Kind, r.Type.Kind}; k.Type == "" && slices.Contains(kinds, column.Decimal) && slices.ContainsFunc(kinds, column.Kind.IsFloat) {
			b.Notes.Addf("the key %q is a decimal on one side and a float on the other, and few floats are exactly a decimal (to compare them as they print, %v)", l.Name, opt.KeyType.Pass("number"))
		}
		keys = append(keys, logical.JoinKey{Columns: [2]logical.Column{l, r}, Rules: [2]key.Rule{rules[left][i], rules[right][i]}})
	}
	return keys, nil
}
