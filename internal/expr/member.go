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
	position, field, err := b.scope(n.qualifier, n.text)
	if err == nil {
		e := load(raw(n.span, position, field))
		earlier, _ := slices.BinarySearch(b.starts, position+1)
		e.input = earlier + 1
		return e, nil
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
	taken := derive(n.span, nullClass, owner.Type.Fields[index].Type, []*Expr{owner}, func(w *worker) evaluate {
		structs := stored(owner).start(w)
		var out column.Vector
		var valid column.Bitmap
		return func(active column.Bitmap) (*column.Vector, error) {
			v, err := structs(active)
			if err != nil {
				return nil, err
			}
			if out = *v.Children[index]; v.Valid != nil {
				valid = valid.Filled(v.Len)
				copy(valid, out.Valid)
				for row := range v.Valid.Zeros(v.Len) {
					valid.Clear(row)
				}
				out.Valid = valid
			}
			return &out, nil
		}
	})
	taken.name = n.text
	loaded := load(taken)
	loaded.member = taken
	return loaded, nil
}
