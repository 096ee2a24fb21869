package expr

import (
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// name binds a name. One with dots is a column if there is such a column, and otherwise a member of a struct.
func (b binder) name(n *syntax.Node) (*Expr, error) {
	id, field, err := b.scope(n.Qualifier, n.Text)
	if err == nil {
		earlier, _ := slices.BinarySearch(b.starts, id+1)
		return reference(n.Span, id, field, earlier+1), nil
	}
	if n.Owner != nil {
		if owner, err := b.name(n.Owner); err == nil && owner.Type.Kind == column.Struct {
			return member(n, owner)
		}
	}
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		failure.Problem, failure.Place = n.Errorf("%s", failure.Problem).Problem, diag.Place{}
	}
	return nil, err
}

// member is null where its struct is.
func member(n *syntax.Node, owner *Expr) (*Expr, error) {
	names := column.Schema(owner.Type.Fields).Names()
	index := slices.Index(names, n.Text)
	if index < 0 {
		return nil, n.Errorf("the struct has no member %q", n.Text).Hintf("it has %s", strings.Join(names, ", "))
	}
	take := func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func { return eval.Member(index, inputs[0]) }
	op := operator{identity: identity{kind: memberOp, name: n.Text}, total: true, kernel: take}
	taken := op.on(n.Span, eval.NullClass, owner.Type.Fields[index].Type, stored(owner))
	taken.name = n.Text
	return load(taken), nil
}
