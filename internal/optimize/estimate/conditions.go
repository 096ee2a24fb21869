package estimate

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
)

// untried returns a filter's conditions but for those that an early filter below has already applied.
func untried(f *logical.Filter) []*expr.Expr {
	return slices.DeleteFunc(slices.Clone(f.Conditions), func(condition *expr.Expr) bool {
		return logical.Contains(f.Input, func(node logical.Node) bool {
			early, ok := node.(*logical.Filter)
			return ok && early.Lenient && slices.ContainsFunc(early.Conditions, func(other *expr.Expr) bool { return other.String() == condition.String() })
		})
	})
}

// Share returns the share of rows, or of combinations of the inputs' rows, that meet every condition.
func (e *Estimator) Share(conditions []*expr.Expr, inputs ...logical.Node) float64 {
	j := judge{e, inputs, map[int]Column{}}
	share, sample := 1.0, new(trial)
	for _, condition := range conditions {
		share *= sample.correct(j.share(condition), j, condition)
		if c, ok := againstConstant(condition); ok { // so that the two ends of a range are not taken as independent
			j.left[c.id] = c.narrow(j.column(c.id))
		}
	}
	return share
}

// judge estimates conditions on some inputs.
type judge struct {
	*Estimator
	inputs []logical.Node
	// left has what earlier conditions have left of a column.
	left map[int]Column
}

func (j judge) column(id int) Column {
	if s, ok := j.left[id]; ok {
		return s
	}
	return j.Column(j.inputs[j.inputOf(id)], id)
}

func (j judge) inputOf(id int) int {
	return slices.IndexFunc(j.inputs, func(input logical.Node) bool { return has(input, id) })
}

// operand returns the statistics of the column that e merely reads, and otherwise none.
func (j judge) operand(e *expr.Expr) (s Column) {
	if id, ok := e.Source(); ok {
		return j.column(id)
	}
	return s
}

func (j judge) share(e *expr.Expr) float64 {
	if truth, isConstant := e.Truth(); isConstant {
		return map[bool]float64{true: 1}[truth]
	}
	if parts := e.Conjuncts(); len(parts) > 1 {
		return j.Share(parts, j.inputs...)
	}
	if parts := e.Disjuncts(); len(parts) > 1 {
		none := 1.0
		for _, part := range parts {
			none *= 1 - j.share(part)
		}
		return 1 - none
	}
	if inner, ok := e.Negated(); ok {
		return 1 - j.share(inner)
	}
	if operand, ok := e.NullTest(); ok {
		return j.operand(operand).NullShare
	}
	if subject, n, ok := e.InList(); ok {
		return min(float64(n)*equalShare(j.operand(subject)), 1)
	}
	if c, ok := againstConstant(e); ok {
		return c.share(j.column(c.id))
	}
	c, ok := e.Comparison()
	if !ok {
		c, ok = e.NotDistinct()
	}
	if ok && (c.Outcomes == expr.Equal || c.Outcomes == expr.Less|expr.Greater) {
		a, b := j.operand(c.Sides[0]), j.operand(c.Sides[1])
		a.Distinct = max(a.Distinct, b.Distinct)
		return constantTest{outcomes: c.Outcomes}.share(a) * (1 - b.NullShare)
	}
	return usualShare
}

// equalShare returns the share of a column's cells that have any one of its values.
func equalShare(s Column) float64 {
	if s.Distinct == 0 {
		return usualShare * usualShare
	}
	return (1 - s.NullShare) / max(s.Distinct, 1)
}

// constantTest is a comparison of a column with a constant.
type constantTest struct {
	id       int
	outcomes expr.Outcomes
	// value is where the constant is on the line of the column's bounds, if onLine.
	value  float64
	onLine bool
}

func againstConstant(e *expr.Expr) (t constantTest, ok bool) {
	c, ok := e.Comparison()
	if !ok {
		return t, false
	}
	if len(c.Sides[0].Columns()) == 0 {
		c = c.Mirrored()
	}
	t.outcomes = c.Outcomes
	t.id, ok = c.Sides[0].Source()
	t.value, t.onLine = c.Sides[1].Number()
	return t, ok && len(c.Sides[1].Columns()) == 0
}

func (t constantTest) share(s Column) float64 {
	filled, equal := 1-s.NullShare, equalShare(s)
	switch {
	case t.outcomes == expr.Equal:
		return equal
	case t.outcomes == expr.Less|expr.Greater:
		return max(filled-equal, 0)
	case !t.onLine || !s.Ranged || !(s.High > s.Low):
		return filled * usualShare
	}
	part := min(max((t.value-s.Low)/(s.High-s.Low), 0), 1)
	if t.outcomes&expr.Greater != 0 {
		part = 1 - part
	}
	if !(part >= 0) { // as where a bound is infinite
		part = usualShare
	}
	// Bounds from a sample may be too narrow, so a test is taken to keep at least one value.
	return max(filled*part, filled/max(cmp.Or(s.Distinct, s.TableRows), 1/usualShare))
}

// narrow returns the statistics of the cells that pass.
func (t constantTest) narrow(s Column) Column {
	if s.Distinct > 0 && s.NullShare < 1 {
		s.Distinct = max(s.Distinct*t.share(s)/(1-s.NullShare), 1)
	}
	if s.NullShare = 0; t.onLine && t.outcomes&expr.Less == 0 {
		s.Low = max(s.Low, t.value)
	}
	if t.onLine && t.outcomes&expr.Greater == 0 {
		s.High = min(s.High, t.value)
	}
	return s
}
