package expr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// Named is a column that an expression makes.
type Named struct {
	Name string
	*Expr
}

// BindColumns binds a list such as "a, b * 2 as c, *", in which * stands for all.
func BindColumns(source spec.Expression, all []Named, scope Scope) ([]Named, error) {
	return newBinder(scope, source).columns(all)
}

func (b binder) columns(all []Named) (columns []Named, err error) {
	items, err := syntax.ParseItems(b.source)
	if err != nil {
		return nil, err
	}
	for _, it := range items {
		var made []Named
		switch {
		case it.Value == nil:
			made, err = b.star(it, all)
		case it.Members:
			made, err = b.members(it)
		case it.Selector() != nil:
			made, err = b.expanded(all, it.Repeated)
		default:
			made = make([]Named, 1)
			made[0], err = b.item(it, all)
		}
		if err != nil {
			return nil, err
		}
		columns = append(columns, made...)
	}
	if len(columns) == 0 && len(all) > 0 {
		return nil, diag.Errorf(diag.UsageError, "every column is excluded")
	}
	return columns, nil
}

func (b binder) item(it syntax.Item, all []Named) (Named, error) {
	if text := it.Value.String(); it.Name == "" && b.aggregates == nil && new(column.Number).Scan([]byte(text)) &&
		slices.ContainsFunc(all, func(c Named) bool { return strings.TrimSpace(c.Name) == text }) {
		it.Value = &syntax.Node{Kind: syntax.NameNode, Text: text, Span: it.Value.Span}
	}
	e, err := b.whole(it.Value)
	if err == nil && it.Value.Kind == syntax.NameNode {
		it.Name = cmp.Or(it.Name, e.name)
		if len(e.columns) > 0 { // whose name may be empty
			return Named{it.Name, e}, nil
		}
	}
	return Named{cmp.Or(it.Name, it.Value.String()), e}, err
}

// star returns all the columns, with the changes that follow a *.
func (b binder) star(it syntax.Item, all []Named) ([]Named, error) {
	if b.aggregates != nil {
		return nil, diag.Errorf(diag.UsageError, "* is not an aggregate").Hintf("to count rows, write count(*)")
	}
	if it.Changes == nil {
		return all, nil
	}
	return b.expanded(all, func(columns []syntax.Item) ([]syntax.Item, error) {
		return it.Changed(columns, func(name *syntax.Node) (int, error) {
			named, err := b.name(name)
			return slices.IndexFunc(all, func(c Named) bool { return err == nil && Same(c.Expr, named) }), err
		})
	})
}

func (b binder) members(it syntax.Item) ([]Named, error) {
	owner, err := b.whole(it.Value)
	switch {
	case err != nil:
		return nil, err
	case owner.Type.Kind != column.Struct:
		return nil, it.Value.Errorf("expected a struct, and this is %s", owner.describe())
	case it.Changes != nil:
		return nil, it.Changes[0].Column.Errorf("a struct's members cannot be excluded, replaced or renamed")
	}
	return owner.Fields(), nil
}

// expanded binds the items that expand makes of some columns.
func (b binder) expanded(all []Named, expand func([]syntax.Item) ([]syntax.Item, error)) ([]Named, error) {
	items, own := make([]syntax.Item, len(all)), make(map[*syntax.Node]*Expr, len(all))
	for i, c := range all {
		items[i] = syntax.Item{Name: c.Name, Value: &syntax.Node{Kind: syntax.NameNode, Text: c.Name, Span: syntax.Whole(c.Name)}}
		if b.aggregates == nil { // so that it is this column, though another has its name
			own[items[i].Value] = c.Expr
		}
	}
	items, err := expand(items)
	columns := make([]Named, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		if columns[i] = (Named{items[i].Name, own[items[i].Value]}); columns[i].Expr == nil {
			columns[i].Expr, err = b.whole(items[i].Value)
		}
	}
	if err != nil {
		return nil, err
	}
	return columns, nil
}
