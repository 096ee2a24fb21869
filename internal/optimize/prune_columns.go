package optimize

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/logical"
)

// pruneColumns leaves out every column that nothing reads, and the work that makes it.
func (o *Optimizer) pruneColumns(plan logical.Node) logical.Node {
	wanted := logical.SetOf(onlyIf(o.Goal != Count, plan.Columns().IDs())...)
	plan = o.prune(plan, wanted)
	for _, s := range logical.Subplans(plan) {
		columns := s.Root.Columns()
		kept := columns.Select(keptPositions(columns, wanted)).References()
		s.Root = logical.NewProject(o.IDs, o.prune(s.Root, wanted), kept)
	}
	return plan
}

// prune returns a node that has at least the wanted ones of node's columns, in their order. It adds what the inputs must give to
// wanted, which is harmless, since an ID means one column everywhere.
func (o *Optimizer) prune(node logical.Node, wanted logical.Set) logical.Node {
	unwanted := func(c logical.Column) bool { return !wanted[c.ID] }
	switch n := node.(type) {
	case *logical.Scan:
		kept := keptPositions(n.Output, wanted)
		n.Output, n.Positions = n.Output.Select(kept), pick(n.Positions, kept)
	case *logical.Shared:
		kept := keptPositions(n.Output, wanted)
		n.Output, n.From = n.Output.Select(kept), pick(n.From, kept)
		wanted.Add(n.From...)
	case *logical.Recursive:
		wanted.Add(slices.Concat(n.From[:]...).IDs()...)
	case *logical.Filter:
		wanted.AddRead(n.Conditions...)
	case *logical.Project:
		kept := keptPositions(n.Output, wanted)
		n.Output, n.Values = n.Output.Select(kept), pick(n.Values, kept)
		wanted.AddRead(n.Values...)
	case *logical.Number:
		if unwanted(n.Ordinal) {
			return o.prune(n.Input, wanted)
		}
	case *logical.Sort:
		for _, k := range n.Keys {
			wanted.Add(k.ID)
		}
	case *logical.Union:
		for _, k := range n.MergeBy {
			wanted.Add(k.ID)
		}
		n.Output = slices.DeleteFunc(slices.Clone(n.Output), unwanted)
		for _, parts := range n.Parts {
			maps.DeleteFunc(parts, func(id int, _ logical.UnionPart) bool { return !wanted[id] })
			for _, part := range parts {
				wanted.Add(part.ID)
			}
		}
	case *logical.Join:
		pruneJoin(n, wanted)
	case *logical.Aggregate:
		// A count of groups still reports the cell that their aggregates cannot take.
		n.Measures = slices.DeleteFunc(n.Measures, func(m logical.Measure) bool { return unwanted(m.Column) && (o.Goal != Count || n.PicksRows) })
		addArguments(wanted.Add(n.Keys.IDs()...), n.Measures)
	case *logical.Window:
		if n.Measures = slices.DeleteFunc(n.Measures, func(m logical.Measure) bool { return unwanted(m.Column) }); len(n.Measures) == 0 {
			return o.prune(n.Input, wanted)
		}
		for _, k := range n.Order {
			wanted.AddRead(k.Value)
		}
		addArguments(wanted.Add(n.By.IDs()...), n.Measures)
	case *logical.Cluster:
		wanted.Add(slices.Concat(n.Keys, n.Similar).IDs()...)
	case *logical.Unnest:
		n.Output = slices.DeleteFunc(slices.Clone(n.Output), unwanted)
		wanted.Add(n.List.ID)
	case *logical.Unpivot:
		n.Kept = slices.DeleteFunc(n.Kept, unwanted)
		wanted.Add(n.Stacked.IDs()...)
	case *logical.Program, *logical.Describe, *logical.Pivot, *logical.Transpose, *logical.Changes, *logical.Profile: // which know their input's columns by position
		wanted.Add((*node.Inputs()[0]).Columns().IDs()...)
	case *logical.Limit, *logical.Sample, *logical.Working:
	}
	for _, input := range node.Inputs() {
		*input = o.prune(*input, wanted)
	}
	return node
}

func pruneJoin(j *logical.Join, wanted logical.Set) {
	j.Output = slices.DeleteFunc(j.Output, func(c logical.JoinColumn) bool { return !wanted[c.ID] })
	for _, c := range j.Output {
		wanted.Add(c.From[:]...)
	}
	wanted.AddRead(j.Conditions...)
	for side, input := range j.Sides {
		for _, k := range j.Keys {
			wanted.Add(k.Columns[side].ID)
		}
		if wanted.Add(j.Similar[side].IDs()...); j.AsOf != nil {
			wanted.AddRead(j.AsOf.Coordinates[side])
		}
		if j.Unmatched(side) != nil {
			wanted.Add(input.Columns().IDs()...)
		}
	}
}

func addArguments(wanted logical.Set, measures []logical.Measure) {
	for _, m := range measures {
		wanted.AddRead(m.Call.Args...)
	}
}

func keptPositions(columns logical.Columns, wanted logical.Set) []int {
	return slices.DeleteFunc(column.Positions(0, len(columns)), func(position int) bool { return !wanted[columns[position].ID] })
}

func pick[T any](items []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = items[position]
	}
	return picked
}
