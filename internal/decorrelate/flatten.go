package decorrelate

import (
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// share lets the outer plan be read again, for its values.
func (s *subquery) share() {
	s.shared = &logical.Subplan{Name: "rows of the outer query", Root: s.outer}
	s.outer = s.shared.Read(s.ids)
}

// domain returns the distinct values of the outer columns that the subquery reads.
func (s *subquery) domain() (logical.Node, logical.Columns) {
	rows, positionOf := s.shared.Read(s.ids), s.shared.Root.Columns().Positions()
	values := make(logical.Columns, len(s.read))
	for i, c := range s.read {
		values[i] = rows.Output[positionOf(c.ID)]
	}
	return logical.Distinct(rows, values), values
}

// rebind makes a node's expressions read some values in place of the outer columns.
func (s *subquery) rebind(node logical.Node, values logical.Columns) {
	positionOf := s.read.Positions()
	for _, e := range logical.Expressions(node) {
		if s.readsOuter(*e) {
			*e = (*e).Renumber(func(id int) int {
				if at := positionOf(id); at != logical.None {
					return values[at].ID
				}
				return id
			})
		}
	}
}

// flatten returns the rows that a node has for each of the outer values, and the columns that say which those are.
func (s *subquery) flatten(node logical.Node) (_ logical.Node, values logical.Columns) {
	if !s.isCorrelated(node) {
		return s.withDomain(node)
	}
	switch n := node.(type) {
	case *logical.Filter:
		if correlated, own := s.split(n.Conditions); !s.isCorrelated(n.Input) {
			return s.withDomain(logical.Where(n.Input, own...), correlated...)
		}
	case *logical.Aggregate:
		hadKeys := len(n.Keys) > 0
		if values = s.groupByValues(n); hadKeys {
			return n, values
		}
		domain, own := s.domain()
		return s.pad(domain, n, own, values), own
	case *logical.Limit:
		input, values := s.flatten(n.Input)
		numbered, number := logical.Numbered(s.ids, input, values)
		after, _ := expr.Compare(expr.Greater, number.Reference(), expr.Int(n.Offset)) // integers compare
		within, _ := expr.Compare(expr.Less|expr.Equal, number.Reference(), expr.Int(n.Offset+n.Rows))
		return logical.Where(numbered, after, within), values
	case *logical.Join:
		return n, s.flattenJoin(n)
	case *logical.Union:
		return n, s.flattenUnion(n)
	case *logical.Shared:
		if s.flattened[n.Plan] == nil {
			n.Plan.Root, s.flattened[n.Plan] = s.flatten(n.Plan.Root)
		}
		values = s.ids.NewColumns(s.read.Schema())
		n.Output, n.From = slices.Concat(n.Output, values), slices.Concat(n.From, s.flattened[n.Plan].IDs())
		return n, values
	case *logical.Recursive:
		s.err = ErrRecursive
		return s.withDomain(node)
	default:
	}
	input := node.Inputs()[0]
	*input, values = s.flatten(*input)
	s.rebind(node, values)
	pass(node, values)
	if w, ok := node.(*logical.Window); ok {
		w.By = slices.Concat(values, w.By)
	}
	return node, values
}

// withDomain pairs the rows of a node that reads no outer column with the outer values for which they meet some conditions.
func (s *subquery) withDomain(node logical.Node, conditions ...*expr.Expr) (logical.Node, logical.Columns) {
	domain, values := s.domain()
	s.rebind(&logical.Filter{Conditions: conditions}, values)
	return logical.NewJoin(s.ids, spec.Inner, node, domain, conditions...), values
}

func (s *subquery) groupByValues(a *logical.Aggregate) (values logical.Columns) {
	a.Input, values = s.flatten(a.Input)
	a.Keys = slices.Concat(a.Keys, values)
	s.rebind(a, values)
	return values
}

// flattenJoin gives the values to each side that reads them, or whose rows may come out alone.
func (s *subquery) flattenJoin(j *logical.Join) logical.Columns {
	const left, right = logical.Left, logical.Right
	var values [2]logical.Columns
	needs := [2]bool{left: s.isCorrelated(j.Sides[left]) || j.Keeps(left) || j.Kind == spec.Semi || j.AsOf != nil, right: s.isCorrelated(j.Sides[right]) || j.Keeps(right)}
	for side := range j.Sides {
		if needs[side] || side == left && !needs[right] {
			j.Sides[side], values[side] = s.flatten(j.Sides[side])
		}
	}
	if values[left] != nil && values[right] != nil {
		j.MatchCells(values[left], values[right])
	}
	from := left
	if values[left] == nil || j.Kind == spec.Right {
		from = right
	}
	s.rebind(j, values[from])
	output := logical.Passing(from, values[from])
	for i := 0; j.Kind == spec.Full && i < len(output); i++ {
		output[i].Column, output[i].From[right] = s.ids.New(output[i].Field), values[right][i].ID
	}
	j.Output = slices.Concat(j.Output, output)
	return j.Columns()[len(j.Output)-len(output):]
}

func (s *subquery) flattenUnion(u *logical.Union) logical.Columns {
	values := s.ids.NewColumns(s.read.Schema())
	for i, source := range u.Sources {
		var own logical.Columns
		u.Sources[i], own = s.flatten(source)
		for at, c := range own {
			u.Parts[i][values[at].ID] = logical.UnionPart{ID: c.ID}
		}
	}
	u.Output = slices.Concat(u.Output, values)
	return values
}
