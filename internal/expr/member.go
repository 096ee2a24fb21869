package expr

import (
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// name binds a name. One with dots is a column if there is such a column, and otherwise a member of a struct.
func (b binder) name(n *node) (*Expr, error) {
	id, field, err := b.scope(n.qualifier, n.text)
	if err == nil {
		earlier, _ := slices.BinarySearch(b.starts, id+1)
		return reference(n.span, id, field, earlier+1), nil
	}
	if n.owner != nil {
		if owner, err := b.name(n.owner); err == nil && owner.Type.Kind == column.Struct {
			return member(n, owner)
		}
	}
	if failure, ok := errors.AsType[*spec.Error](err); ok {
		failure.Problem, failure.Place = n.errorf("%s", failure.Problem).Problem, column.Place{}
	}
	return nil, err
}

// member is null where its struct is.
func member(n *node, owner *Expr) (*Expr, error) {
	names := column.Schema(owner.Type.Fields).Names()
	index := slices.Index(names, n.text)
	if index < 0 {
		return nil, n.errorf("the struct has no member %q", n.text).Hintf("it has %s", strings.Join(names, ", "))
	}
	take := func(_ *Expr, _ *worker, inputs []evaluate) evaluate {
		var out column.Vector
		var valid column.Bitmap
		return inputs[0].then(func(v *column.Vector, _ column.Bitmap) (*column.Vector, error) {
			if out = *v.Children[index]; v.Valid != nil {
				valid = valid.Filled(v.Len)
				copy(valid, out.Valid)
				for row := range v.Valid.Zeros(v.Len) {
					valid.Clear(row)
				}
				out.Valid = valid
			}
			return &out, nil
		})
	}
	op := operator{identity: identity{kind: memberOp, name: n.text}, total: true, kernel: take}
	taken := op.on(n.span, nullClass, owner.Type.Fields[index].Type, stored(owner))
	taken.name = n.text
	return load(taken), nil
}
