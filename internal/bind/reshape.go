package bind

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the verbs that make rows of columns, or of their parts.

func (b *Binder) explode(q *spec.Explode, input relation) (logical.Node, error) {
	if q.Column == "" {
		return nil, usagef("explode needs %v", opt.Column)
	}
	list, err := b.column(input, q.Column)
	switch kind := list.Type.Kind; {
	case err != nil:
		return nil, err
	case kind.HasViews() && q.Split == "":
		return nil, usagef("column %q is text, and not a list", list.Name).Hintf("say what divides its parts, %v", opt.Split.AsIn("';'"))
	case !kind.HasViews() && q.Split != "":
		return nil, usagef("%v is for text, and column %q is %s", opt.Split, list.Name, list.Type)
	case !kind.HasViews() && kind != column.List && kind != column.Map:
		return nil, usagef("column %q is %s, and not a list, a map or text", list.Name, list.Type)
	case q.Position != "" && slices.Contains(input.schema.Names(), q.Position):
		return nil, usagef("there is already a column %q", q.Position).Hintf("choose another name for %v", opt.Position)
	}
	made := logical.Columns{b.IDs.New(column.Field{Name: list.Name, Type: reshape.ElementType(list.Type)})}
	u := &logical.Unnest{Unary: logical.Over(input.Node), List: list, Separator: q.Split, Outer: q.Outer, Element: made[0].ID, Position: logical.None}
	if b.derive(u.Element, list.ID); q.Position != "" {
		made = slices.Insert(made, 0, b.IDs.New(column.Field{Name: q.Position, Type: column.Of(column.Int64)}))
		u.Position = made[0].ID
	}
	at := input.columns.Positions()(list.ID)
	u.Output = slices.Concat(input.columns[:at], made, input.columns[at+1:])
	return u, nil
}

func (b *Binder) unpivot(q *spec.Unpivot, input relation) (_ logical.Node, err error) {
	u := &logical.Unpivot{Unary: logical.Over(input.Node)}
	if u.Kept, err = b.columns(input, q.By); err != nil {
		return nil, err
	}
	if u.Stacked, err = b.columns(input, q.Columns); err != nil {
		return nil, err
	}
	if len(u.Stacked) == 0 {
		u.Stacked = input.without(u.Kept)
	} else if len(u.Kept) == 0 {
		u.Kept = input.without(u.Stacked)
	}
	if len(u.Stacked) == 0 {
		return nil, usagef("%v lists every column, so none is left to unpivot", opt.By)
	}
	value := column.Field{Name: cmp.Or(q.Values, "value")}
	for _, c := range u.Stacked {
		value.Type = column.Common(value.Type, c.Type)
	}
	if retyped := slices.DeleteFunc(u.Stacked.Schema(), func(f column.Field) bool {
		return f.Type.String() == value.Type.String() || f.Type.Kind == column.Null
	}); len(retyped) > 0 {
		b.Notes.Addf("the values of %s are held as %s, to fit the other columns", diag.List(retyped.Names()), value.Type)
	}
	u.Label, u.Value = b.IDs.New(column.Field{Name: cmp.Or(q.Names, "name"), Type: column.Of(column.String)}), b.IDs.New(value)
	b.derive(u.Value.ID, u.Stacked.IDs()...)
	return u, checkNewNames(u, len(u.Kept), diag.Textf("name the new columns otherwise, with %v and %v", opt.Names, opt.Values))
}

// transpose reads its input now, unless nothing but delimited text follows. Each column takes memory in every later step, so
// the node then has none of its own, and a row may be of any length.
func (b *Binder) transpose(q *spec.Transpose, input relation) (logical.Node, error) {
	t := &logical.Transpose{Unary: logical.Over(input.Node), Header: logical.None, FirstName: "Column1", SafeNames: q.SafeNames, Output: b.IDs.NewColumns(format.CellSchema())}
	if b.PlainNames == q && !t.SafeNames && q.Header != "" {
		t.SafeNames = true
		b.Notes.Addf("the output's format allows only plain names, so transpose applies %v", opt.SafeNames)
	}
	values := input.columns
	if q.Header != "" {
		header, err := b.column(input, q.Header)
		if err != nil {
			return nil, err
		}
		if header.Type.Kind != column.Text && header.Type.Kind != column.String {
			return nil, usagef("the header must be text, and column %q is %s", header.Name, header.Type).Hintf("%v", opt.Declare(header.Name, "text"))
		}
		t.Header, t.FirstName, values = input.columns.Positions()(header.ID), header.Name, input.without(logical.Columns{header})
	}
	t.FirstName = cmp.Or(q.FirstColumn, t.FirstName)
	if t.SafeNames && q.FirstColumn != "" && string(reshape.AppendSafeName(nil, []byte(t.FirstName))) != t.FirstName {
		return nil, usagef("with %v, %q cannot be the first column's name", opt.SafeNames, t.FirstName).Hintf("begin with a letter, and use only ASCII letters, digits and _")
	}
	if len(values) == 0 {
		return nil, usagef("the header is the only column, so there is nothing to transpose").In(input.Name())
	}
	if t.Cell = transposedType(values); b.Unread == q || b.Cells == q {
		return t, nil
	}
	return b.materialize(t)
}

// transposedType is float64 if every column is of numbers, and otherwise text.
func transposedType(columns logical.Columns) column.Type {
	numbers, kind := true, column.Text
	for _, c := range columns {
		if numbers = numbers && c.Type.Kind.IsNumber(); c.Type.Kind == column.Binary {
			kind = column.Binary
		} else if c.Type.Kind != column.Text {
			kind = max(kind, column.String)
		}
	}
	if numbers {
		return column.Of(column.Float64)
	} else if kind != column.Text {
		return column.Of(kind)
	}
	t := columns[0].Type
	for _, c := range columns { // for their spellings
		t = column.Common(t, c.Type)
	}
	return t
}
