package expr

import (
	"cmp"
	"regexp"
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
		switch selector := it.Value.Find("columns"); {
		case it.Value == nil:
			made, err = b.star(it, all)
		case it.Members:
			made, err = b.members(it.Value)
		case selector != nil:
			made, err = b.forColumns(it, selector, all)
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
	columns := slices.Clone(all)
	for _, change := range it.Changes {
		named, err := b.name(change.Column)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(all, func(c Named) bool { return Same(c.Expr, named) })
		switch {
		case at < 0:
			return nil, change.Column.Errorf("this is not a whole column")
		case columns[at].Expr == nil:
			return nil, change.Column.Errorf("this column is already excluded")
		case change.Value != nil:
			if columns[at].Expr, err = b.whole(change.Value); err != nil {
				return nil, err
			}
		case change.Name != "":
			columns[at].Name = change.Name
		default:
			columns[at].Expr = nil
		}
	}
	columns = slices.DeleteFunc(columns, func(c Named) bool { return c.Expr == nil })
	for _, change := range it.Changes {
		isNamed := func(c Named) bool { return c.Name == change.Name }
		if change.Name != "" && slices.ContainsFunc(columns[slices.IndexFunc(columns, isNamed)+1:], isNamed) {
			return nil, change.Column.Errorf("two columns would be named %q", change.Name)
		}
	}
	return columns, nil
}

func (b binder) members(n *syntax.Node) ([]Named, error) {
	owner, err := b.whole(n)
	if err != nil {
		return nil, err
	}
	if owner.Type.Kind != column.Struct {
		return nil, n.Errorf("expected a struct, and this is %s", owner.describe())
	}
	return owner.Fields(), nil
}

// forColumns repeats an item for each column whose name its selector matches. Each result has that name, or the item's with
// that in place of \0.
func (b binder) forColumns(it syntax.Item, selector *syntax.Node, all []Named) (columns []Named, err error) {
	var pattern string
	if len(selector.Args) == 1 && selector.Args[0].Kind == syntax.StringNode {
		pattern = selector.Args[0].Text
	} else if !selector.Marks.Star {
		return nil, selector.Errorf("columns takes * or a pattern in single quotes")
	}
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, selector.Errorf("%v", err)
	}
	isSelector := func(n *syntax.Node) bool { return b.number(n) == b.number(selector) }
	for _, c := range all {
		if matcher.MatchString(c.Name) {
			e, err := b.whole(it.Value.Replace(isSelector, &syntax.Node{Kind: syntax.NameNode, Text: c.Name, Span: selector.Span}))
			if err != nil {
				return nil, err
			}
			columns = append(columns, Named{strings.ReplaceAll(cmp.Or(it.Name, `\0`), `\0`, c.Name), e})
		}
	}
	if columns == nil {
		return nil, selector.Errorf("no column's name matches this")
	}
	return columns, nil
}
