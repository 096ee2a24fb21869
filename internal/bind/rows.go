package bind

import (
	"strings"

	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that choose, order or change rows one by one.

func (b *Binder) filter(q *spec.Filter, input relation) (logical.Node, error) {
	conditions, err := expr.BindCondition(b.inRun(q.Where), b.scope(input))
	return &logical.Filter{Unary: logical.Over(input.Node), Conditions: conditions}, err
}

func (b *Binder) project(input logical.Node, columns []expr.Named) *logical.Project {
	p := logical.NewProject(&b.IDs, input, columns)
	for id, e := range p.Computed() {
		b.derive(id, e.Columns()...)
	}
	return p
}

func (b *Binder) selection(q *spec.Select, input relation) (_ logical.Node, err error) {
	columns := input.columns.References()
	if q.Columns.Text != "" || len(q.Drop) == 0 {
		if columns, err = expr.BindColumns(b.inRun(q.Columns), columns, b.scope(input)); err != nil {
			return nil, err
		}
	}
	all, dropped := b.relation(b.project(input.Node, columns)), logical.Set{}
	for _, name := range q.Drop {
		c, err := b.column(all, name)
		if err != nil {
			if dropMember(columns, name) {
				continue
			}
			return nil, err
		}
		dropped[c.ID] = true
	}
	// A name that the input has twice may stay so.
	inherited, made, uses := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, c := range input.columns {
		inherited[c.Name] = true
	}
	var kept []expr.Named
	for i, c := range columns {
		if dropped[all.columns[i].ID] {
			continue
		}
		if _, isColumn := c.Column(); !isColumn || !inherited[c.Name] {
			made[c.Name] = true
		}
		if kept, uses[c.Name] = append(kept, c), uses[c.Name]+1; made[c.Name] && uses[c.Name] > 1 {
			return nil, usagef("two columns would be named %q", c.Name).Hintf("name one otherwise, with \"as\"")
		}
	}
	if kept == nil {
		return nil, usagef("every column is dropped")
	}
	p := b.project(input.Node, kept)
	p.Implicit = false
	return p, nil
}

// dropMember takes from one of some columns the member that a path leads to, if there is one.
func dropMember(columns []expr.Named, path string) bool {
	for i, c := range columns {
		if rest, ok := strings.CutPrefix(path, c.Name+"."); ok {
			if columns[i].Expr, ok = c.Without(rest); ok {
				return true
			}
		}
	}
	return false
}

func (b *Binder) head(q *spec.Head, input relation) (logical.Node, error) {
	if q.Rows < 0 {
		return nil, usagef("cannot take the first %d rows", q.Rows)
	}
	return &logical.Limit{Unary: logical.Over(input.Node), Rows: q.Rows}, nil
}

func (b *Binder) sort(q *spec.Sort, input relation) (logical.Node, error) {
	if len(q.Keys) == 0 {
		return nil, usagef("the sort has no keys").Hintf("%v", opt.By.Pass())
	}
	keys, err := b.sortKeys(input, q.Keys)
	return &logical.Sort{Unary: logical.Over(input.Node), Keys: keys}, err
}

func (b *Binder) sortKeys(input relation, named []spec.SortKey) (keys []logical.SortKey, err error) {
	for _, k := range named {
		c, err := b.column(input, k.Column)
		if err == nil {
			err = b.checkKeys(c.ID)
		}
		if err != nil {
			return nil, err
		}
		c.Type.Spelling.WantOrder()
		keys = append(keys, logical.SortKey{Column: c, Order: key.Order{Descending: k.Descending, NullsFirst: k.NullsFirst}})
	}
	return keys, nil
}

func (b *Binder) sample(q *spec.Sample, input relation) (logical.Node, error) {
	if q.Rows < 0 || q.Rows > aggregates.MaxOffset {
		return nil, usagef("cannot draw %d rows", q.Rows)
	}
	return &logical.Sample{Unary: logical.Over(input.Node), Rows: q.Rows, Seed: q.Seed, Replace: q.Replace}, nil
}

// columnsFor returns a node's rows with a column for each of some values, and those columns. It makes only the ones that it lacks.
func (b *Binder) columnsFor(node logical.Node, values []*expr.Expr) (logical.Node, logical.Columns) {
	own := node.Columns()
	all, positionOf, positions := own.References(), own.Positions(), make([]int, len(values))
	for i, e := range values {
		id, _ := e.Column()
		if positions[i] = positionOf(id); positions[i] == logical.None {
			positions[i], all = len(all), append(all, expr.Named{Name: e.String(), Expr: e})
		}
	}
	if len(all) > len(own) {
		node = b.project(node, all)
	}
	return node, node.Columns().Select(positions)
}
