package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that come down to an Aggregate.

// newAggregate keeps the marks of keys text in a typed format, since they tell rows apart.
func newAggregate(verb string, input logical.Node, keys logical.Columns) *logical.Aggregate {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].Type.Spelling = keys[i].Type.Spelling.AsGroupKey()
	}
	return &logical.Aggregate{Unary: logical.Over(input), Verb: verb, Keys: keys}
}

// measurer returns the function that adds a call to a node's measures, and returns a reference to its results.
func (b *Binder) measurer(measures *[]logical.Measure) func(aggregates.Call) *expr.Expr {
	return func(call aggregates.Call) *expr.Expr {
		result := b.IDs.New(column.Field{Name: call.Text, Type: call.Type})
		*measures = append(*measures, logical.Measure{Column: result, Call: call})
		return result.Reference()
	}
}

func (b *Binder) group(q *spec.Group, input relation) (logical.Node, error) {
	if len(q.By) == 0 && q.Aggregates.Text == "" {
		return nil, usagef("group needs %v, %v or both", opt.By, opt.Agg)
	}
	keys, err := b.keys(input, q.By)
	if err != nil {
		return nil, err
	}
	a := newAggregate("group", input.Node, keys)
	a.DropNullKeys = q.DropNullKeys
	columns := a.Keys.References()
	if q.Aggregates.Text != "" {
		measures, err := b.measures(a, input, q.Aggregates)
		if err != nil {
			return nil, err
		}
		columns = append(columns, measures...)
	}
	result := b.project(a, columns)
	return result, checkNewNames(result, len(keys), "name one otherwise, with \"as\"")
}

// measures binds expressions of a's keys and of aggregates, which it adds to a.
func (b *Binder) measures(a *logical.Aggregate, input relation, source spec.Expression) ([]expr.Named, error) {
	outside := func(qualifier, name string) (int, column.Field, error) {
		id, field, err := b.scope(input)(qualifier, name)
		if err == nil && !slices.Contains(a.Keys.IDs(), id) {
			err = usagef("%q is not a key, so a group has many values of it", field.Name).Hintf("put it in %v, or in an aggregate such as first or max", opt.By)
		}
		return id, field, err
	}
	return aggregates.Binder{Over: aggregates.Groups, Inside: b.scope(input), Outside: outside, Add: b.measurer(&a.Measures), CheckAddend: b.checkAddend}.Bind(source)
}

// dedup is a group that takes the first or the last value of every other column.
func (b *Binder) dedup(q *spec.Dedup, input relation) (logical.Node, error) {
	keep := cmp.Or(q.Keep, spec.KeepFirst)
	if !slices.Contains([]spec.Keep{spec.KeepFirst, spec.KeepLast, spec.KeepNone}, keep) {
		return nil, usagef("%q is not a row to keep", keep).Hintf("%v takes first, last or none", opt.Keep)
	}
	keys, err := b.columns(input, q.By)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		keys = input.columns
	}
	a := newAggregate("dedup", input.Node, keys)
	if a.PicksRows = true; q.NullsDistinct {
		b.setNullsApart(a)
	}
	var position int64
	if keep == spec.KeepLast {
		position, a.ByLastRow = -1, true
	}
	var rows logical.Node = a
	measure, keyAt := b.measurer(&a.Measures), a.Keys.Positions()
	if keep == spec.KeepNone {
		alone, _ := expr.Compare(expr.Equal, measure(aggregates.CountRows()), expr.Int(1))
		rows = &logical.Filter{Unary: logical.Over(a), Conditions: []*expr.Expr{alone}}
	}
	columns := input.columns.References()
	for i, c := range input.columns {
		// A key stands for its cell, unless it has floats: -0 and 0 are one key.
		if at := keyAt(c.ID); at != logical.None && !c.Type.Contains(column.Kind.IsFloat) {
			columns[i].Expr = a.Keys[at].Reference()
		} else {
			columns[i].Expr = measure(aggregates.ValueAt(c.Reference(), position))
			b.derive(columns[i].Columns()[0], c.ID)
		}
	}
	return b.project(rows, columns), b.checkKeys(keys.IDs()...)
}

// setNullsApart adds a key that is the row's ordinal where another is null, so that such a row is in a group by itself.
func (b *Binder) setNullsApart(a *logical.Aggregate) {
	var nulls []*expr.Expr
	for _, k := range a.Keys {
		nulls = append(nulls, expr.IsNullCell(k.Reference()))
	}
	numbered := &logical.Number{Unary: a.Unary, Ordinal: b.IDs.Ordinal()}
	apart, _ := expr.If(expr.Any(nulls), numbered.Ordinal.Reference(), expr.Int(-1)) // whose types agree
	p := b.project(numbered, append(a.Input.Columns().References(), expr.Named{Name: "null key", Expr: apart}))
	a.Input, a.Keys = p, append(a.Keys, p.Output[len(p.Output)-1])
}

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
	if err != nil {
		return nil, err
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
	for _, c := range rows.Output { // later verbs are bound too late to say so
		c.Type.Spelling.Want()
	}
	return b.materialize(p)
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

// pivotValues returns a cell's value. Without an aggregate, the numbers of its first and last rows follow.
func (b *Binder) pivotValues(cells *logical.Aggregate, input relation, source spec.Expression, named logical.Columns) (values []expr.Named, err error) {
	if source.Text == "" {
		for _, call := range []aggregates.Call{aggregates.ValueAt(named[0].Reference(), 0), aggregates.RowAt(false), aggregates.RowAt(true)} {
			values = append(values, expr.Named{Name: call.Text, Expr: b.measurer(&cells.Measures)(call)})
		}
		return values, nil
	}
	if values, err = b.measures(cells, input, source); len(values) > 1 {
		err = usagef("a pivot takes one aggregate, and %v has %d", opt.Agg, len(values))
	}
	return values, err
}
