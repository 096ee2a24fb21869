package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// cross makes a chain of inner joins, and gives each part of the condition to the first that has its columns.
func (b *Binder) cross(q *spec.Cross, inputs []relation) (_ logical.Node, err error) {
	if len(inputs) < 2 {
		return nil, usagef("cross takes two or more inputs")
	}
	var all logical.Columns
	var ends []int
	for _, input := range inputs {
		all, ends = appendRenamed(all, input.columns), append(ends, input.end)
	}
	var conditions []*expr.Expr
	if q.Where.Text != "" {
		if conditions, err = expr.BindCondition(b.inRun(q.Where), b.crossScope(inputs, joined(all)), ends[:len(ends)-1]...); err != nil {
			return nil, err
		}
	}
	chain, width := inputs[0].Node, len(inputs[0].columns)
	for _, input := range inputs[1:] {
		j := b.newJoin([2]logical.Node{chain, input.Node}, spec.Inner, new(spec.Join))
		j.Summary.Kind, j.CacheRows = spec.CrossKind, q.CacheRows
		j.Output = slices.Concat(logical.Passing(left, all[:width]), logical.Passing(right, all[width:][:len(input.columns)]))
		conditions = slices.DeleteFunc(conditions, func(e *expr.Expr) bool {
			isReady := !slices.ContainsFunc(e.Columns(), func(id int) bool { return id >= input.end })
			if isReady {
				j.Conditions = append(j.Conditions, e)
			}
			return isReady
		})
		chain, width = j, len(j.Output)
	}
	return chain, nil
}

// appendRenamed gives a name that is taken, in any case, the lowest free suffix of _1, _2 and so on.
func appendRenamed(columns, more logical.Columns) logical.Columns {
	taken := map[string]bool{}
	for _, c := range columns {
		taken[strings.ToLower(c.Name)] = true
	}
	first := len(columns) == 0
	for _, c := range more {
		for name, i := c.Name, 1; !first && taken[strings.ToLower(c.Name)]; i++ {
			c.Name = name + "_" + strconv.Itoa(i)
		}
		columns, taken[strings.ToLower(c.Name)] = append(columns, c), true
	}
	return columns
}

// crossScope finds the result's names and, between two inputs, also left.x and right.x.
func (b *Binder) crossScope(inputs []relation, result relation) expr.Scope {
	return func(qualifier, name string) (int, column.Field, error) {
		if len(inputs) == 2 && slices.Contains(spec.SideNames[:], strings.ToLower(qualifier)) {
			return b.joinScope([2]relation(inputs))(qualifier, name)
		}
		return b.scope(result)(qualifier, name)
	}
}
