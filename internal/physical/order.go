package physical

import (
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/exec"
)

// This file works out the order that a step's rows are known to have.

// passOrder sets an operator that keeps the order of its input's rows and the positions of its columns.
func (s *Step) passOrder(operator exec.Operator) {
	s.Operator, s.Order, s.Span = operator, s.Inputs[0].Order, s.Inputs[0].Span
}

// follow gives a step as much of an input's order as shows in its columns, given where each comes from.
func (s *Step) follow(input catalog.Properties, source func(c int) int) {
	if input.Order == nil {
		return
	}
	sources := make([]int, len(s.Schema()))
	for c := range sources {
		sources[c] = source(c)
	}
	for _, k := range input.Order {
		if k.Position = slices.Index(sources, k.Position); k.Position < 0 {
			break
		}
		s.Order, s.Span = append(s.Order, k), input.Span
	}
}
