package expr

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
)

// Rewrite returns the tree with rule applied to each node, arguments first, and once however many others take it. The rule
// returns a node with the same values, or its own argument. Whatever then reads no column is worked out, unless that fails.
func (e *Expr) Rewrite(rule func(*Expr) *Expr) *Expr {
	done := map[*Expr]*Expr{}
	var rewrite func(*Expr) *Expr
	rewrite = func(e *Expr) *Expr {
		if done[e] == nil {
			args := make([]*Expr, len(e.args))
			for i, arg := range e.args {
				args[i] = rewrite(arg)
			}
			rebuilt := e
			if !slices.Equal(args, e.args) {
				rebuilt = e.with(args...).tidied()
			}
			done[e] = rule(rebuilt)
		}
		return done[e]
	}
	return rewrite(e)
}

// tidied drops the work that new arguments have made needless.
func (e *Expr) tidied() *Expr {
	if e.op.kind == loadOp && e.class != nullClass && e.args[0].class == e.class { // true, false and floats are stored as they are
		direct := *e
		direct.op, direct.span = e.args[0].op, e.args[0].span
		return direct.with(e.args[0].args...)
	}
	if e.class == nullClass && e.Type.Kind != column.Null { // it has a column's form, which no constant has
		return e
	}
	folded, _ := fold(e)
	return folded
}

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
		return castWith(other.span, stored(other), how)
	})
}
