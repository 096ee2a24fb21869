package expr

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// in is a lookup if the list is all constant text, and so is compared as text, or all constant integers. Otherwise it is equalities.
func in(at syntax.Span, args []*Expr) (_ *Expr, err error) {
	subject, list := args[0], args[1:]
	allAre := func(kind column.Kind) bool {
		return !slices.ContainsFunc(list, func(e *Expr) bool { return e.Type.Kind != kind || !e.isSetMember() || e.class != list[0].class })
	}
	switch {
	case allAre(column.Text) && list[0].class == eval.TextClass && subject.class == eval.TextClass && subject.Type.Kind.HasViews():
		return inSet(at, subject.presentBut(list), list), nil
	case allAre(column.Int64) && (subject.class == eval.ExactClass || subject.class == eval.TextClass):
		if subject, err = as(subject, eval.ExactClass); err != nil {
			return nil, err
		}
		return inSet(at, subject, list), nil
	}
	tests := make([]*Expr, len(list))
	for i := range tests {
		if tests[i], err = compare(at, Equal, subject, list[i]); err != nil {
			return nil, err
		}
	}
	return connect(at, orOp, tests), nil
}

// isSetMember reports whether e is a constant that a set can hold.
func (e *Expr) isSetMember() bool {
	x, isExact := constantOf[eval.Exact](e)
	_, isText := constantOf[string](e)
	return isText || isExact && x.Places == 0 && x.IsSmall()
}

// Members returns the subject and the constants of a lookup, or of an equality that could be one.
func (e *Expr) Members() (subject *Expr, constants []*Expr, ok bool) {
	if e.op.kind == inOp {
		return e.args[0], e.op.list, true
	}
	c, ok := e.Comparison()
	if !ok || c.Outcomes != Equal || c.byCells() || c.Sides[0].class != c.Sides[1].class || e.input == severalInputs { // a GPU has no lookup
		return nil, nil, false
	}
	constant := eval.Bit(c.Sides[1].isSetMember())
	return c.Sides[1-constant], []*Expr{c.Sides[constant]}, c.Sides[constant].isSetMember()
}

// In returns the lookup of a subject among constants that Members has given for it.
func In(subject *Expr, constants []*Expr) *Expr { return inSet(subject.Span, subject, constants) }

// inSet takes constants of the subject's class.
func inSet(at syntax.Span, subject *Expr, list []*Expr) *Expr {
	var ints []int64
	var texts []string
	var all fingerprint
	for _, e := range list {
		all = fingerprintOf([2]fingerprint{all, e.fingerprint})
		if text, ok := constantOf[string](e); ok {
			texts = append(texts, text)
		} else {
			ints = append(ints, e.op.detail.(eval.Exact).Digits)
		}
	}
	op := operator{identity: identity{kind: inOp, detail: all}, total: true, kernel: strict(eval.In(ints, texts)), list: list}
	return op.on(at, eval.BoolClass, eval.BoolClass.Type(), subject)
}
