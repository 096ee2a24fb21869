package expr

import (
	"errors"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/function"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// This file calls a program's own functions.

// IsFunction reports whether a name is that of one of Tenon's own, or of an aggregate.
func IsFunction(name string) bool {
	return entries()[name] != nil || slices.Contains(AggregateNames(), name)
}

func (b binder) functionNames() []string {
	return slices.Concat(AggregateNames(), slices.Sorted(maps.Keys(entries())), slices.Sorted(maps.Keys(b.source.Functions)))
}

func registered(name string, f *spec.Function) *entry {
	usage := name + "("
	for i := range f.Parses {
		usage += map[bool]string{true: "x", false: ", x"}[i == 0]
	}
	if f.Variadic && len(f.Parses) == 1 {
		usage = name + "([x, …]"
	} else if f.Variadic {
		usage = usage[:len(usage)-1] + "…"
	}
	return &entry{function.Function{Usage: usage + ")"}, allAreNested, func(at syntax.Span, args []*Expr) (*Expr, error) {
		types, spellings := make([]column.Type, len(args)), [2]*column.Spelling{}
		for i, arg := range args {
			if args[i], types[i] = stored(arg), arg.Type; f.Parses[min(i, len(f.Parses)-1)] && arg.Type.Spelling != nil {
				spellings[0] = arg.Type.Spelling.Want()
			}
		}
		op := operator{identity: identity{kind: packOp, name: name, spellings: spellings}, kernel: calling(f, types)}
		return load(op.on(at, eval.NullClass, f.Gives, args...)), nil
	}}
}

func calling(f *spec.Function, types []column.Type) kernel {
	return func(e *Expr, w *worker, inputs []eval.Func) eval.Func {
		out, call, args := column.NewAppender(f.Gives), f.Start(), make([]*column.Vector, len(inputs))
		return func(active column.Bitmap) (*column.Vector, error) {
			for i, input := range inputs {
				v, err := input(active)
				if err != nil {
					return nil, err
				}
				args[i] = column.Relabelled(v, types[i])
			}
			out.Reset()
			for row := range w.Batch.Len {
				if active != nil && !active.Get(row) {
					out.Null()
				} else if arg, err := call(out, args, row); err != nil {
					return nil, w.callFailure(e, arg, row, err)
				}
			}
			return out.Finish(), nil
		}
	}
}

func (w *worker) callFailure(e *Expr, arg, row int, cause error) error {
	if cell, ok := errors.AsType[*column.CellError](cause); ok && arg >= 0 {
		cell.Row = row
		return w.fault(e.args[arg], cell)
	}
	failure := w.failure(e.Span, row, cause)
	failure.Cause = cause
	if own, ok := errors.AsType[*diag.Error](cause); ok {
		failure.Kind, failure.Cause = own.Kind, own.Cause
	}
	return failure
}
