package expr

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

// Rewrite returns the tree with rule applied to each node, arguments first, and once however many others take it. The rule
// returns its argument, or another node that has the same values and type. An "and" within an "and" is no node of its own,
// nor an "or" within an "or". Whatever comes to read no column is worked out, unless that fails.
func (e *Expr) Rewrite(rule func(*Expr) *Expr) *Expr {
	done := map[*Expr]*Expr{}
	var rewrite func(*Expr) *Expr
	rewrite = func(e *Expr) *Expr {
		if done[e] != nil {
			return done[e]
		}
		args, rebuilt := slices.Clone(e.args), e
		if e.isConnective() {
			args = e.parts(e.op.kind)
		}
		for i, arg := range args {
			args[i] = rewrite(arg)
		}
		if !slices.Equal(args, e.args) {
			rebuilt = e.with(args...)
		}
		if len(args) > 0 {
			rebuilt = rebuilt.tidied()
		}
		done[e] = rule(rebuilt).standingFor(rebuilt)
		return done[e]
	}
	return rewrite(e)
}

func (e *Expr) isConnective() bool { return e.op.kind == andOp || e.op.kind == orOp }

// standingFor returns e with what binding settled about another node, on which those above it rely.
func (e *Expr) standingFor(other *Expr) *Expr {
	if e == other {
		return e
	}
	heir := *e
	heir.Type, heir.name, heir.input, heir.varies, heir.amounts = other.Type, other.name, other.input, other.varies, other.amounts
	return &heir
}

// tidied drops the work that new arguments have made needless.
func (e *Expr) tidied() *Expr {
	// A connective or a case may be left with one argument. True, false and floats are stored as they are, so need no loading.
	if only := e.args[0]; (e.isConnective() || e.op.kind == caseOp || e.op.kind == loadOp) && len(e.args) == 1 &&
		e.class != eval.NullClass && only.class == e.class && only.Type.Equal(e.Type) {
		return only.standingFor(e)
	}
	if e.class == eval.NullClass && e.Type.Kind != column.Null { // it has a column's form, which no constant has
		return e
	}
	folded, _ := fold(e)
	return folded
}

// Cases returns the arguments of a choice: conditions and results in turn, and last the result for no condition.
func (e *Expr) Cases() (args []*Expr, ok bool) { return slices.Clone(e.args), e.op.kind == caseOp }

// WithCases returns a choice with only some of its arguments. It keeps its type.
func (e *Expr) WithCases(args []*Expr) *Expr { return e.with(args...).tidied() }

// Substitute returns the expression with each column replaced by what replacement returns for its ID, unless that is nil.
// Values and errors are those of storing the replacement in the column's type, and reading that.
func (e *Expr) Substitute(replacement func(id int) *Expr) *Expr {
	return e.Rewrite(func(node *Expr) *Expr {
		if node.op.kind != columnOp {
			return node
		}
		other := replacement(node.columns[0])
		if other == nil {
			return node
		}
		if other.Type.Equal(node.Type) {
			return stored(other)
		}
		how := column.Caster{To: node.Type}
		if how.To.Kind.Styles() != 0 {
			how.Spelling = other.Type.Spelling
		}
		return castWith(other.Span, stored(other), how)
	})
}
