package bind

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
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
	if a.DropNullKeys = q.DropNullKeys; q.Sorted {
		if a.SortedBy, err = b.declaredOrder(input, keys, q.SortedBy); err != nil {
			return nil, err
		}
		for _, k := range a.SortedBy {
			keys[k.Position].Type.Spelling.WantOrder()
		}
	}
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
	binder := b.aggregates(aggregates.Groups, input, outside, &a.Measures)
	binder.RowNumber = func(by []*expr.Expr, order []expr.SortKey) (*expr.Expr, error) { return b.numberRows(a, by, order) }
	return binder.Bind(b.inRun(source))
}

// numberRows puts a window under an aggregate, which numbers in an order the rows of each group that have the same values.
func (b *Binder) numberRows(a *logical.Aggregate, by []*expr.Expr, order []expr.SortKey) (*expr.Expr, error) {
	_, number, err := b.numberUnder(&a.Unary, a.Keys, by, order)
	return number, err
}

// numberUnder is numberRows for any node, whose sets of rows have some keys. It returns the window too.
func (b *Binder) numberUnder(u *logical.Unary, keys logical.Columns, by []*expr.Expr, order []expr.SortKey) (*logical.Window, *expr.Expr, error) {
	values := slices.Clone(by)
	for _, k := range order {
		values = append(values, k.Value)
	}
	rows, columns := b.columnsFor(u.Input, values)
	w, number := logical.Numbered(&b.IDs, rows, keys)
	for _, c := range columns[:len(by)] {
		if !slices.Contains(w.By.IDs(), c.ID) {
			w.By = append(slices.Clip(w.By), c)
		}
	}
	u.Input, w.Order = w, byValue(sortKeysOf(columns[len(by):], order))
	return w, number.Reference(), b.checkKeys(columns.IDs()...)
}

// sortKeysOf takes the column of each key's value.
func sortKeysOf(columns logical.Columns, order []expr.SortKey) (keys []logical.SortKey) {
	for i, c := range columns {
		c.Type.Spelling.WantOrder()
		keys = append(keys, logical.SortKey{Column: c, Order: key.Order{Descending: order[i].Descending, NullsFirst: order[i].NullsFirst}})
	}
	return keys
}

// aggregates returns a binder that adds its calls to measures. outside finds the names that are in no call.
func (b *Binder) aggregates(over aggregates.Over, input relation, outside expr.Scope, measures *[]logical.Measure) aggregates.Binder {
	return aggregates.Binder{
		Over: over, Inside: b.scope(input), Outside: outside, Columns: input.columns.References(), Add: b.measurer(measures), CheckAddend: b.checkAddend,
	}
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
	if len(q.Similar) > 0 || q.MinScore != nil || q.Cluster != "" {
		return b.dedupSimilar(q, input, keys, keep)
	} else if len(keys) == 0 {
		keys = input.columns
	}
	return b.pickRows(input.Node, keys, keep, q.NullsDistinct)
}

func (b *Binder) pickRows(node logical.Node, keys logical.Columns, keep spec.Keep, nullsDistinct bool) (logical.Node, error) {
	a, input := newAggregate("dedup", node, keys), b.relation(node)
	if a.PicksRows = true; nullsDistinct {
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
