package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/tessellate/statement"
)

// This file has the verbs that only pipeline files ask for.

func (b *Binder) program(input relation, title string, statements *statement.Program, records *spec.Records) *logical.Program {
	p := &logical.Program{Unary: logical.Over(input.Node), Title: title, Statements: statements, Output: b.IDs.NewColumns(statements.Schema())}
	if b.deriveByName(p, input); records != nil {
		p.Errors = records.Errors
	}
	return p
}

func (b *Binder) rewrite(q *spec.Rewrite, input relation) (_ logical.Node, err error) {
	statements := statement.New(input.schema)
	var title []string
	if q.Source != nil {
		title, err = append(title, "the source's schema"), statements.Declare(q.Source)
	}
	if len(q.Statements) > 0 {
		title = append(title, diag.Count(int64(len(q.Statements)), "statement"))
	}
	for i := 0; i < len(q.Statements) && err == nil; i++ {
		err = statements.Apply(q.Statements[i], storage.URI)
	}
	if err != nil {
		return nil, err
	}
	if len(statements.Schema()) == 0 && len(q.Statements) > 0 {
		return nil, &diag.Error{Kind: diag.UsageError, Asked: q.Statements[len(q.Statements)-1].At, Problem: "every column is dropped"}
	}
	p, tables := b.program(input, strings.Join(title, " and "), statements, q.Source), b.Catalog.Tables()
	p.Rereads = q.Source != nil && slices.IndexFunc(tables, func(t *files.Table) bool { return spec.Query(t.Spec()) == q.Input }) < len(tables)-1
	return p, nil
}

func (b *Binder) present(q *spec.Present, input relation) (logical.Node, error) {
	statements := statement.New(input.schema)
	if err := statements.Present(&q.Sink); err != nil {
		return nil, err
	}
	return b.program(input, "the sink's schema", statements, &q.Sink), nil
}

// lookupSide is one side's rows, and each field that refers to it: as it came, and in the field's type.
type lookupSide struct {
	relation
	width      int // before any typed copies
	own, typed logical.Columns
}

func (b *Binder) lookupSide(input relation, keys, otherKeys, fields []spec.Field) (lookupSide, error) {
	fields = slices.Concat(keys, fields)
	for i, other := range otherKeys {
		fields[i].Type = cmp.Or(fields[i].Type, other.Type)
	}
	statements, width := statement.New(input.schema), len(input.columns)
	own, typed, err := statements.Refer(fields, len(keys))
	if err != nil {
		return lookupSide{}, err
	}
	if !slices.Equal(own, typed) {
		input = b.relation(b.program(input, "the join's types", statements, nil))
	}
	side := lookupSide{input, width, input.columns.Select(own), input.columns.Select(typed)}
	return side, b.checkKeys(side.own[:len(keys)].IDs()...)
}

// lookup is a join like any other, with the main rows on the left, though the pipeline names them last.
func (b *Binder) lookup(q *spec.Lookup, inputs []relation) (logical.Node, error) {
	main, err := b.lookupSide(inputs[0], q.MainKeys, q.TableKeys, nil)
	if err != nil {
		return nil, err
	}
	table, err := b.lookupSide(inputs[1], q.TableKeys, q.MainKeys, q.Fields)
	if err != nil {
		return nil, err
	}
	j := b.newJoin([2]logical.Node{main.Node, table.Node}, q.Kind.Mirrored(), &spec.Join{NullsEqual: true})
	j.Lookup, j.Summary.Kind, j.Output = true, q.Kind, slices.Concat(logical.Passing(left, main.columns), logical.Passing(right, table.columns))
	// The result has the table's keys if it keeps them, its fields, and then the main columns. Keys of one name are one column.
	var shown []int
	for i, ours := range main.typed {
		rules, err := key.Bind(ours.Type, table.typed[i].Type, key.Options{EmptyIsValue: true})
		if err != nil {
			return nil, usagef("cannot join %q to %q: %v", table.typed[i].Name, ours.Name, err).Hintf("give the keys a type, as in (id|string)")
		}
		j.Keys = append(j.Keys, logical.JoinKey{Columns: [2]logical.Column{ours, table.typed[i]}, Rules: rules})
		position := len(main.columns) + table.columns.Positions()(table.own[i].ID)
		if q.KeepsKeys && main.own[i].Name == table.own[i].Name {
			if position = main.columns.Positions()(main.own[i].ID); j.Keeps(right) {
				b.mergeKey(j, main.own[i], table.own[i])
			}
		}
		if q.KeepsKeys && !slices.Contains(table.own[:i].IDs(), table.own[i].ID) {
			shown = append(shown, position)
		}
	}
	for i := len(j.Keys); i < len(table.typed); i++ {
		if !q.KeepsKeys || !slices.Contains(table.own[:len(j.Keys)].IDs(), table.own[i].ID) {
			shown = append(shown, len(main.columns)+table.columns.Positions()(table.typed[i].ID))
		}
	}
	rest := slices.DeleteFunc(column.Positions(0, main.width), func(position int) bool { return slices.Contains(shown, position) })
	result := b.project(j, j.Columns().Select(append(shown, rest...)).References())
	return result, checkNewNames(result, 0, "rename the main rows' column first or, if the other is a key, end the join with -> to drop that")
}
