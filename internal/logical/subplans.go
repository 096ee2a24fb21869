package logical

import "slices"

// This file has the nodes whose rows are made once, and kept.

// Subplan is a plan that several nodes read. It is no input of theirs, so each rule takes it by itself.
type Subplan struct {
	Name string
	Root Node
	read bool
}

// Read returns a node that has all its columns. Those of the first keep their IDs, so that the root can take that one's place.
func (s *Subplan) Read(ids *IDs) *Shared {
	columns := s.Root.Columns()
	n := &Shared{Plan: s, Output: columns, From: columns.IDs()}
	if s.read {
		n.Output = ids.NewColumns(columns.Schema())
	}
	s.read = true
	return n
}

// Shared is some columns of a subplan.
type Shared struct {
	Plan   *Subplan
	Output Columns
	// From has the ID that each has in the subplan.
	From []int
}

// Columns implements Node.
func (s *Shared) Columns() Columns { return s.Output }

// Inputs implements Node.
func (s *Shared) Inputs() []*Node { return nil }

// Name implements Node.
func (s *Shared) Name() string { return s.Plan.Name }

// Subplans returns those that a plan reads at any depth, each before all that it reads itself.
func Subplans(plan Node) (all []*Subplan) {
	seen := map[*Subplan]bool{}
	var visit func(Node)
	visit = func(node Node) {
		for _, input := range node.Inputs() {
			visit(*input)
		}
		if s, ok := node.(*Shared); ok && !seen[s.Plan] {
			seen[s.Plan] = true
			visit(s.Plan.Root)
			all = append(all, s.Plan)
		}
	}
	visit(plan)
	slices.Reverse(all)
	return all
}

// Recursive is the rows of its base, and then those of its step, again and again until that gives none.
type Recursive struct {
	Title      string
	Base, Step Node
	Output     Columns
	// From has the columns of the base, and of the step, that are those of the output.
	From [2]Columns
}

// Columns implements Node.
func (r *Recursive) Columns() Columns { return r.Output }

// Inputs implements Node.
func (r *Recursive) Inputs() []*Node { return []*Node{&r.Base, &r.Step} }

// Name implements Node.
func (r *Recursive) Name() string { return r.Title }

// Feeds reports whether a plan reads its working table.
func (r *Recursive) Feeds(plan Node) bool {
	return Contains(plan, func(node Node) bool {
		w, ok := node.(*Working)
		return ok && w.Of == r
	})
}

// Working is, within the step of a Recursive, the rows of the round before or, with All, of every round so far.
type Working struct {
	Of     *Recursive
	All    bool
	Output Columns
}

// Columns implements Node.
func (w *Working) Columns() Columns { return w.Output }

// Inputs implements Node.
func (w *Working) Inputs() []*Node { return nil }

// Name implements Node.
func (w *Working) Name() string { return w.Of.Title }
