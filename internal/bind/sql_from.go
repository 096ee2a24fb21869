package bind

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// product is every combination of the rows of some plans that meets some conditions. It waits for those, to make joins of them.
type product struct {
	factors    []logical.Node
	conditions []*expr.Expr
	// apart says that the factors are the sides of an outer join, so that a subquery can be joined to only one.
	apart bool
}

func productOf(node logical.Node) *product { return &product{factors: []logical.Node{node}} }

// plan makes a product one factor, and returns that. Each join takes the first factor that an equality ties to those so far.
func (s *sqlBinder) plan(p *product) logical.Node {
	node, rest := p.factors[0], slices.Clone(p.factors[1:])
	for len(rest) > 0 {
		has := logical.SetOf(node.Columns().IDs()...)
		ties := func(next logical.Node) func(*expr.Expr) bool {
			own := logical.SetOf(next.Columns().IDs()...)
			return func(e *expr.Expr) bool {
				return !has.Covers(e) && !own.Covers(e) && len(e.Columns()) > 0 && !slices.ContainsFunc(e.Columns(), func(id int) bool { return !has[id] && !own[id] })
			}
		}
		at := max(slices.IndexFunc(rest, func(next logical.Node) bool {
			isTie := ties(next)
			return slices.ContainsFunc(p.conditions, func(e *expr.Expr) bool { return equates(e, has.Has) && isTie(e) })
		}), 0)
		// Other conditions are left to the optimizer, which may take them apart first, unless it cannot move them.
		isTie, conditions := ties(rest[at]), []*expr.Expr(nil)
		p.conditions = slices.DeleteFunc(p.conditions, func(e *expr.Expr) bool {
			_, compares := e.Across(has.Has)
			taken := isTie(e) && (compares || e.CanFail() || s.Accountable)
			if taken {
				conditions = append(conditions, e)
			}
			return taken
		})
		node, rest = s.userJoin(spec.Inner, node, rest[at], conditions), slices.Delete(rest, at, at+1)
	}
	p.factors, p.conditions = []logical.Node{logical.Where(node, p.conditions...)}, nil
	return p.factors[0]
}

// equates reports whether each alternative of a condition has an equality between some columns and others.
func equates(e *expr.Expr, isLeft func(id int) bool) bool {
	return !slices.ContainsFunc(e.Disjuncts(), func(alternative *expr.Expr) bool {
		return !slices.ContainsFunc(alternative.Conjuncts(), func(part *expr.Expr) bool {
			c, _, ok := part.Relation(isLeft)
			return ok && c.Outcomes == expr.Equal
		})
	})
}

// userJoin returns a join that has a summary.
func (s *sqlBinder) userJoin(kind spec.JoinKind, l, r logical.Node, conditions []*expr.Expr) *logical.Join {
	j := logical.NewJoin(&s.IDs, kind, l, r, conditions...)
	if j.Summary.Hidden, j.Summary.Exact = false, s.Accountable; kind == spec.Inner && conditions == nil {
		j.Summary.Kind = spec.CrossKind
	}
	return j
}

// from binds an item of a from, or nil.
func (s *sqlBinder) from(table syntax.Table, outer outerNames) (*product, *scope, error) {
	var node logical.Node
	var name string
	var err error
	switch t := table.(type) {
	case nil:
		node = s.oneRow()
	case *syntax.Join:
		return s.join(t, outer)
	case *syntax.Aliased:
		return s.aliased(t, outer)
	case *syntax.Source:
		node, err = s.source(t)
		if name = t.Name; name == "" || filesOf(node) != nil && filesOf(node).Spec().Path == name {
			name, _, _ = strings.Cut(path.Base(filepath.ToSlash(cmp.Or(t.Path, name))), ".")
		}
	case *syntax.Common:
		node, err = s.common(t)
		name = t.Name.Text
	case *syntax.Derived:
		node, err = s.query(t.Query, outer)
	case *syntax.Unnest:
		node, err = s.unnestTable(t, outer)
	}
	if err != nil {
		return nil, nil, err
	}
	return productOf(node), s.newScope(name, node.Columns()), nil
}

func (s *sqlBinder) aliased(t *syntax.Aliased, outer outerNames) (*product, *scope, error) {
	rows, names, err := s.from(t.Table, outer)
	if err != nil {
		return nil, nil, err
	}
	aliases := t.Columns
	if _, ok := t.Table.(*syntax.Unnest); ok && aliases == nil {
		aliases = []syntax.Name{t.Name}
	}
	names = &scope{columns: names.within("")}
	if err := checkAliases(aliases, len(names.columns)); err != nil {
		return nil, nil, err
	}
	for i := range names.columns {
		if names.columns[i].table = t.Name.Text; i < len(aliases) {
			names.columns[i].Name = aliases[i].Text
		}
	}
	return rows, names, nil
}

func (s *sqlBinder) unnestTable(t *syntax.Unnest, outer outerNames) (logical.Node, error) {
	c := s.newClause("unnest", new(scope), outer, productOf(s.oneRow()))
	list, err := c.Value(t.List)
	if err != nil {
		return nil, err
	}
	rows := s.plan(c.rows)
	u, err := s.elements(rows, list, t.Ordinality)
	if err != nil {
		return nil, err
	}
	if u.Output = u.Output[len(rows.Columns()):]; !t.Ordinality {
		return u, nil
	}
	number, err := expr.Apply(t.List.Span, "+", u.Output[1].Reference(), expr.Int(1))
	if err != nil {
		return nil, err
	}
	return s.project(u, append(u.Output[:1].References(), expr.Named{Name: "ordinality", Expr: number})), nil
}
