package bind

import (
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that read tables, or put them end to end.

func (b *Binder) scanOf(table catalog.Table) *logical.Scan {
	return &logical.Scan{Table: table, Output: b.IDs.NewColumns(table.Schema()), Positions: table.Schema().Positions()}
}

func (b *Binder) scan(q *spec.Scan, _ []relation) (logical.Node, error) {
	table, err := b.Catalog.Open(b.ctx, b.Env, q)
	if err != nil {
		return nil, err
	}
	if b.origins == nil {
		b.origins = map[int][]origin{}
	}
	scan := b.scanOf(table)
	if table.HasMergedNumbers() {
		for position, c := range scan.Output {
			b.origins[c.ID] = []origin{{table, position}}
		}
	}
	name := q.Options.SourceColumn
	if source, needed := table.Source(); name != "" && needed {
		if slices.Contains(table.Schema().Names(), name) {
			return nil, files.SourceIsTaken(name, table.Name())
		}
		return b.project(scan, append(scan.Output.References(), expr.Named{Name: name, Expr: expr.Text(source)})), nil
	}
	return scan, nil
}

func (b *Binder) values(q *spec.Values, _ []relation) (logical.Node, error) {
	return b.scanOf(catalog.NewValues(b.Env, q)), nil
}

func (b *Binder) stream(q *spec.Stream, _ []relation) (logical.Node, error) {
	table, err := b.Catalog.OpenStream(b.ctx, q)
	if err != nil {
		return nil, err
	}
	return b.scanOf(table), nil
}

// materialize runs a node whose columns depend on its rows, and returns a scan of those.
func (b *Binder) materialize(node logical.Node) (logical.Node, error) {
	table, err := b.Materialize(b.ctx, node)
	if err != nil {
		return nil, err
	}
	scan := b.scanOf(table)
	scan.Origin = node
	return scan, nil
}

// filesOf returns the files that a node merely reads, or nil.
func filesOf(node logical.Node) (table *files.Table) {
	if scan, ok := node.(*logical.Scan); ok {
		table, _ = scan.Table.(*files.Table)
	}
	return table
}

// union matches its inputs' columns by name.
func (b *Binder) union(inputs []relation) *logical.Union {
	schema, places := catalog.MatchColumns(b.Notes, inputs...)
	u := &logical.Union{Output: b.IDs.NewColumns(schema)}
	for i, input := range inputs {
		parts, table := make(map[int]logical.UnionPart, len(places[i])), filesOf(input.Node)
		for position, place := range places[i] {
			id, part := u.Output[place].ID, logical.UnionPart{ID: input.columns[position].ID}
			if b.derive(id, part.ID); table != nil {
				part.Amounts = table.Amounts(position)
			}
			parts[id] = part
		}
		u.Sources, u.Parts = append(u.Sources, input.Node), append(u.Parts, parts)
	}
	return u
}

func (b *Binder) concat(_ *spec.Concat, inputs []relation) (logical.Node, error) {
	return b.union(inputs), nil
}

func (b *Binder) merge(q *spec.Merge, inputs []relation) (_ logical.Node, err error) {
	if len(inputs) == 0 || len(q.Keys) == 0 {
		return nil, usagef("merge needs inputs, and the %v that they are sorted by", opt.By)
	}
	u := b.union(inputs)
	u.MergeBy, err = b.sortKeys(b.relation(u), q.Keys)
	return u, err
}

func (b *Binder) describe(_ *spec.Describe, input relation) (logical.Node, error) {
	text, table := column.Of(column.String), filesOf(input.Node)
	hasText := slices.ContainsFunc(input.schema, func(field column.Field) bool { return field.Type.Kind == column.Text })
	return &logical.Describe{
		Unary: logical.Over(input.Node), Output: b.IDs.NewColumns(column.Schema{{Name: "column", Type: text}, {Name: "type", Type: text}, {Name: "reason", Type: text}}),
		// A typed file says all in its footer. Otherwise every column is read, so that declared types are checked too.
		ReadsRows: table == nil || hasText || len(table.Spec().Options.Types) > 0,
	}, nil
}

func (b *Binder) profile(q *spec.Profile, input relation) (logical.Node, error) {
	if slices.ContainsFunc(input.columns, func(c logical.Column) bool { return c.Type.Numeric }) { // in which 100 and 100.0 are one value
		columns := input.columns.References()
		for i := range columns {
			columns[i].Expr = columns[i].Canonical()
		}
		input = b.relation(b.project(input.Node, columns))
	}
	keys, err := b.keys(input, q.By)
	if err != nil {
		return nil, err
	} else if len(keys) == len(input.columns) {
		return nil, usagef("there is no column to describe but those of %v", opt.By)
	}
	for _, c := range input.columns {
		c.Type.Spelling.Want()
	}
	text, count, float := column.Of(column.String), column.Of(column.Int64), column.Of(column.Float64)
	schema := newAggregate("", nil, keys).Keys.Schema()
	for _, field := range (column.Schema{
		{Name: "name", Type: text}, {Name: "type", Type: text}, {Name: "nulls", Type: count}, {Name: "distinct_values", Type: count},
		{Name: "min", Type: text}, {Name: "max", Type: text}, {Name: "mean", Type: float}, {Name: "std", Type: float},
		{Name: "q25", Type: float}, {Name: "median", Type: float}, {Name: "q75", Type: float},
		{Name: "commonest", Type: column.ListOf(column.StructOf(column.Field{Name: "value", Type: text}, column.Field{Name: "count", Type: count}))},
		{Name: "remarks", Type: text},
	}) {
		schema = withField(schema, field.Name, field.Type)
	}
	return &logical.Profile{Unary: logical.Over(input.Node), Keys: keys, Output: b.IDs.NewColumns(schema)}, nil
}
