package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// tightenOuterJoin stops a join keeping a side's unmatched rows, if a predicate on the other side's columns would drop them all.
// The rows keep their order, so a right join that becomes an inner one still follows right's.
func tightenOuterJoin(j *logical.Join, predicates []predicate) {
	for side := range j.Sides {
		if !j.Keeps(side) || j.Kind.LeftOnly() {
			continue
		}
		padded := logical.Set{} // the columns that are null beside such a row
		for _, c := range j.Output {
			padded[c.ID] = c.From[side] == logical.None && c.From[1-side] != logical.None
		}
		if !slices.ContainsFunc(predicates, func(p predicate) bool { return p.RejectsNulls(padded.Has) }) {
			continue
		}
		if j.Summary.Partial = true; j.Kind == spec.Full {
			j.Kind = [2]spec.JoinKind{left: spec.Right, right: spec.Left}[side]
		} else {
			j.Kind = spec.Inner
		}
	}
}
