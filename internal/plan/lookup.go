package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/statement"
)

// A pipeline's join is a join like any other, with the main rows on the left, though the pipeline names them last.

// lookupTable is the right side of a join that holds it whatever its size, and follows left's order whatever its kind.
type lookupTable struct{ Node }

func (n *joinNode) isLookup() bool {
	_, ok := n.sides[right].Node.(lookupTable)
	return ok
}

func mirrored(kind spec.JoinKind) spec.JoinKind {
	return cmp.Or(map[spec.JoinKind]spec.JoinKind{spec.Left: spec.Right, spec.Right: spec.Left}[kind], kind)
}

// account returns the join's report, with the sides as they were asked for.
func (n *joinNode) account() spec.JoinReport {
	report := n.report
	if n.isLookup() {
		report.Left, report.Right = report.Right, report.Left
	}
	return report
}

// lookupSide is one side's rows, and where each field that refers to it is: as it came, and in the field's type.
type lookupSide struct {
	Node
	width      int // before any typed copies
	own, typed []int
}

func (p *Plan) bindLookupSide(ctx context.Context, query spec.Query, keys, otherKeys, fields []spec.Field) (s lookupSide, err error) {
	if s.Node, err = p.bind(ctx, query); err != nil {
		return s, err
	}
	fields = slices.Concat(keys, fields)
	for i, other := range otherKeys {
		fields[i].Type = cmp.Or(fields[i].Type, other.Type)
	}
	program := statement.New(s.Schema())
	s.width = len(s.Schema())
	if s.own, s.typed, err = program.Refer(fields, len(keys)); err == nil && !slices.Equal(s.own, s.typed) {
		s.Node = p.push(p.newProgramNode(s.Node, "the join's types", program, nil), len(p.steps)-1)
	}
	if err != nil {
		return s, err
	}
	return s, checkKeys(s.Node, s.own[:len(keys)]...)
}

func (p *Plan) bindLookup(ctx context.Context, l *spec.Lookup) (Node, error) {
	main, err := p.bindLookupSide(ctx, l.Main, l.MainKeys, l.TableKeys, nil)
	if err != nil {
		return nil, err
	}
	table, err := p.bindLookupSide(ctx, l.Table, l.TableKeys, l.MainKeys, l.Fields)
	if err != nil {
		return nil, err
	}
	n, err := p.newLookupJoin(l, main, table)
	if err != nil {
		return nil, err
	}
	all, keys := references(n.schema, 0), len(l.TableKeys)
	var shown []int
	for i, own := range table.own {
		position := len(main.Schema()) + table.typed[i]
		if i < keys && sharesKey(l, main, table, i) {
			position = main.own[i]
		} else if i < keys {
			position = len(main.Schema()) + own
		}
		if l.KeepsKeys && !slices.Contains(table.own[:min(i, keys)], own) || !l.KeepsKeys && i >= keys {
			shown = append(shown, position)
		}
	}
	rest := slices.DeleteFunc(column.Positions(0, main.width), func(position int) bool { return slices.Contains(shown, position) })
	var columns []expr.Named
	for _, position := range append(shown, rest...) {
		columns = append(columns, all[position])
	}
	result := newComputeNode(p.push(n, len(p.steps)-2), columns, 0)
	for i, c := range columns {
		if slices.Contains(result.schema[i+1:].Names(), c.Name) {
			return nil, spec.Errorf(spec.UsageError, "two columns would be named %q", c.Name).
				Hintf("rename the main rows' column first or, if the other is a key, end the join with -> to drop that")
		}
	}
	return result, nil
}

// sharesKey reports whether a pair of keys would both be in the result under one name. They are then one column.
func sharesKey(l *spec.Lookup, main, table lookupSide, i int) bool {
	return l.KeepsKeys && main.Schema()[main.own[i]].Name == table.Schema()[table.own[i]].Name
}

func (p *Plan) newLookupJoin(l *spec.Lookup, main, table lookupSide) (*joinNode, error) {
	n := &joinNode{
		env: p.env, accountable: p.accountable, cluster: p.cluster(), spec: &spec.Join{NullsEqual: true}, kind: mirrored(l.Kind),
		report: spec.JoinReport{Kind: l.Kind, Partial: true}, schema: slices.Concat(main.Schema(), table.Schema()),
		from: sideBySide(len(main.Schema()), len(table.Schema())),
	}
	n.sides = [2]joinSide{{Node: main.Node, keys: main.typed}, {Node: lookupTable{table.Node}, keys: table.typed[:len(main.typed)]}}
	for i, position := range main.typed {
		ours, theirs := main.Schema()[position], table.Schema()[table.typed[i]]
		rules, err := key.Bind(ours.Type, theirs.Type, key.Options{EmptyIsValue: true})
		if err != nil {
			return nil, spec.Errorf(spec.UsageError, "cannot join %q to %q: %v", theirs.Name, ours.Name, err).Hintf("give the keys a type, as in (id|string)")
		}
		if own := main.own[i]; sharesKey(l, main, table, i) && (n.kind == spec.Right || n.kind == spec.Full) { // for the lookup's unmatched rows
			n.from[own][right], n.schema[own].Type = table.own[i], column.Common(n.schema[own].Type, table.Schema()[table.own[i]].Type)
		}
		n.spec.Keys = append(n.spec.Keys, spec.Key{Left: ours.Name, Right: theirs.Name})
		for side, rule := range rules {
			n.sides[side].rules = append(n.sides[side].rules, rule)
		}
	}
	p.joins = append(p.joins, n)
	return n, p.bindConditions(n)
}
