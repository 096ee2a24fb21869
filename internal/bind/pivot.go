package bind

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// pivot groups its rows into cells, which a Pivot then lays out.
func (b *Binder) pivot(q *spec.Pivot, input relation) (logical.Node, error) {
	source, used, err := b.pivotAggregate(q, input)
	if err != nil {
		return nil, err
	}
	name, err := b.column(input, q.Names)
	if err != nil {
		return nil, err
	}
	keys, err := b.columns(input, q.By)
	if err != nil {
		return nil, err
	}
	cells := &logical.Aggregate{Unary: logical.Over(input.Node), Verb: "group", Keys: append(slices.Clip(keys), name)}
	values, err := b.pivotValues(cells, input, source, used)
	switch {
	case err != nil:
		return nil, err
	case len(keys) == 0 && cells.Input != input.Node: // its rows are numbered by key, and the keys are not yet known
		return nil, usagef("a pivot needs %v for such an aggregate as %s", opt.By, source.Text)
	}
	several := source.Text != "" && len(values) > 1
	if several {
		values = []expr.Named{{Name: "cell", Expr: expr.Pack(values)}}
	}
	if len(keys) == 0 {
		read := logical.SetOf(append(used.IDs(), name.ID)...)
		for _, m := range cells.Measures {
			read.AddRead(m.Call.Args...)
		}
		keys = slices.DeleteFunc(slices.Clone(input.columns), func(c logical.Column) bool { return read[c.ID] })
		cells.Keys = append(slices.Clip(keys), name)
	}
	if err := b.checkKeys(cells.Keys.IDs()...); err != nil {
		return nil, err
	}
	rows := b.project(cells, append(cells.Keys.References(), values...))
	p := &logical.Pivot{Unary: logical.Over(rows), Keys: newAggregate("", nil, rows.Output[:len(keys)]).Keys}
	if b.Unread == q {
		return p, nil
	}
	for _, t := range rows.Output.Schema().Flats() { // later verbs are bound too late to say so
		t.Spelling.Want()
	}
	pivoted, err := b.materialize(p)
	if err != nil || !several {
		return pivoted, err
	}
	all := pivoted.Columns().References()
	columns := slices.Clone(all[:len(keys)])
	for _, cell := range all[len(keys):] {
		for _, member := range cell.Fields() {
			columns = append(columns, expr.Named{Name: cell.Name + "_" + member.Name, Expr: member.Expr})
		}
	}
	result := b.project(pivoted, columns)
	return result, checkNewNames(result, len(keys), "name an aggregate otherwise, with \"as\"")
}

// pivotAggregate returns the expression for a cell, if there is one, and the column of the values, if they are named.
func (b *Binder) pivotAggregate(q *spec.Pivot, input relation) (source spec.Expression, values logical.Columns, err error) {
	source, isName := q.Aggregate, q.Function != ""
	switch {
	case q.Names != "" && q.Values == "" && strings.EqualFold(q.Function, "count"):
		source.Text, isName = "count(*)", false
	case q.Names == "" || q.Values == "" && (isName || source.Text == ""):
		return source, nil, usagef("pivot needs %v and %v", opt.Names, opt.Values)
	}
	if q.Values == "" {
		return source, nil, nil
	}
	value, err := b.column(input, q.Values)
	if isName {
		source.Text = q.Function + `("` + strings.ReplaceAll(value.Name, `"`, `""`) + `")`
	}
	return source, logical.Columns{value}, err
}

// pivotValues returns a cell's values. Without an aggregate, the numbers of its first and last rows follow.
func (b *Binder) pivotValues(cells *logical.Aggregate, input relation, source spec.Expression, named logical.Columns) (values []expr.Named, _ error) {
	if source.Text == "" {
		for _, call := range []aggregates.Call{aggregates.ValueAt(named[0].Reference(), 0), aggregates.RowAt(false), aggregates.RowAt(true)} {
			values = append(values, expr.Named{Name: call.Text, Expr: b.measurer(&cells.Measures)(call)})
		}
		return values, nil
	}
	return b.measures(cells, input, source)
}
