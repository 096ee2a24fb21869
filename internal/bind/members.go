package bind

import (
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file lets a flag name a member of a struct by a dotted path, where it takes a column.

// WithMembers adds a column, named as the path is, for each name that is no column's and is the path of a member.
func (b *Binder) WithMembers(node logical.Node, names ...string) logical.Node {
	for _, name := range names {
		input := b.relation(node)
		columns := input.columns.References()
		if e := memberAt(columns, name); e != nil && input.names.Candidates(name) == nil {
			node = b.project(node, append(columns, expr.Named{Name: name, Expr: e}))
		}
	}
	return node
}

// memberAt returns what a path leads to among some values, whose own names may have dots, or nil.
func memberAt(values []expr.Named, path string) *expr.Expr {
	for _, v := range values {
		if v.Name == path {
			return v.Expr
		}
		if rest, ok := strings.CutPrefix(path, v.Name+"."); ok && v.Type.Kind == column.Struct {
			if e := memberAt(v.Fields(), rest); e != nil {
				return e
			}
		}
	}
	return nil
}

// lower lowers a verb, and again whenever the column that it misses is a member. Verbs that keep their columns do not show that.
func (b *Binder) lower(l lowering, query spec.Query, inputs []relation) (logical.Node, error) {
	node, err := l.lower(b, query, inputs)
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok || failure.Kind != diag.UsageError {
		return node, err
	}
	for i, input := range inputs {
		extended := b.relation(b.WithMembers(input.Node, failure.Column))
		if _, drops := query.(*spec.Select); drops || input.Name() != failure.Place.Path || extended.Node == input.Node {
			continue
		}
		inputs[i] = extended
		if node, err = b.lower(l, query, inputs); err != nil {
			return nil, err
		}
		return b.withoutMember(query, node, extended.columns[len(input.columns)]), nil
	}
	return nil, err
}

func (b *Binder) withoutMember(query spec.Query, node logical.Node, member logical.Column) logical.Node {
	isMember := func(c logical.Column) bool { return c.Name == member.Name }
	switch q := query.(type) {
	case *spec.Group, *spec.Pivot, *spec.Unpivot, *spec.Transpose, *spec.Explode, *spec.Diff, *spec.Profile:
		return node
	case *spec.Join:
		if !q.Kind.LeftOnly() {
			return node
		}
	case *spec.Fill: // which shows one that it has filled
		isMember = func(c logical.Column) bool { return c.ID == member.ID }
	}
	return b.project(node, slices.DeleteFunc(slices.Clone(node.Columns()), isMember).References())
}
