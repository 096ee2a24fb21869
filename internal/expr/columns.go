package expr

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// Reference returns the expression that is one column.
func Reference(id int, field column.Field) *Expr {
	return reference(syntax.Whole(field.Name), id, field, 0)
}

// References returns each column of a schema, with its position as its ID.
func References(schema column.Schema) []Named {
	columns := make([]Named, len(schema))
	for id, field := range schema {
		columns[id] = Named{field.Name, Reference(id, field)}
	}
	return columns
}

func reference(at syntax.Span, id int, field column.Field, input int) *Expr {
	op := operator{identity: identity{kind: columnOp, detail: id}, total: true, kernel: readColumn}
	return load(Expr{Type: field.Type, op: op, Span: at, name: field.Name, input: input, varies: true}.with())
}

func readColumn(e *Expr, w *worker, _ []eval.Func) eval.Func {
	index := w.positionOf(e.columns[0])
	return func(column.Bitmap) (*column.Vector, error) { return w.Batch.Columns[index], nil }
}

// load gives vectors that have a column's form, as those of a column, a member and a cast do, the form of their class.
func load(e *Expr) *Expr {
	loaded := *e
	loaded.class, loaded.op = eval.ClassOf(e.Type), operator{identity: identity{kind: loadOp}, total: true, kernel: loadVectors}
	return loaded.with(e)
}

func loadVectors(e *Expr, w *worker, inputs []eval.Func) eval.Func { return w.Load(e.class, inputs[0]) }

// stored is the reverse of load. A value that e's type cannot hold is an error.
func stored(e *Expr) *Expr {
	switch kind := e.Type.Kind; {
	case e.op.kind == loadOp:
		return e.args[0]
	case e.class == eval.BoolClass || e.class == eval.CoordinateClass || kind == column.Float64 || kind == column.Null:
		return e
	case kind.HasViews() || kind == column.UUID:
		return cast(e.Span, asText(e), column.Caster{To: e.Type})
	}
	fits := e.op.fits
	if e.op.kind == constantOp {
		_, err := operator{kernel: storeVectors}.on(e.Span, eval.NullClass, e.Type, e).value()
		fits = err == nil
	}
	return operator{identity: conversion("store"), total: fits, kernel: storeVectors}.on(e.Span, eval.NullClass, e.Type, e)
}

func storeVectors(e *Expr, w *worker, inputs []eval.Func) eval.Func {
	return eval.Store(e.Type, inputs[0], func(values eval.Func) eval.Func {
		text := asText(e.args[0])
		return cast(e.Span, text, column.Caster{To: e.Type}).start(w, text.start(w, values))
	})
}
