package output

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/storage"
)

// Run calls run, which must push rows into the Sink of each of some outputs. Where one of them guessed a text column's type
// wrongly, it calls run a second time, for that output alone.
func (s *Set) Run(ctx context.Context, outputs []*Output, run func() error) (err error) {
	defer diag.MarkFlowing(&err)
	defer func() { err = s.inputs.Explain(err) }()
	if slices.ContainsFunc(outputs, (*Output).mayRepeat) {
		if err := s.inputs.KeepInputs(ctx); err != nil {
			return err
		}
	}
	for again := true; again; {
		for _, out := range outputs {
			if err := out.begin(ctx); err != nil {
				return err
			}
		}
		if err := run(); err != nil {
			return err
		}
		again = false
		for _, out := range outputs {
			if err := out.end(ctx); err != nil {
				return err
			}
			again = again || !out.done
		}
	}
	return nil
}

// mayRepeat reports whether the output may need its rows twice.
func (o *Output) mayRepeat() bool { return !o.done && o.decided == nil && o.folder == nil }

// Sink returns where the output's rows go in the current run. A nil output has none.
func (o *Output) Sink() exec.Sink {
	if o == nil {
		return nil
	}
	return o.sink
}

func (o *Output) begin(ctx context.Context) error {
	if err := o.checkSparesInputs(); err != nil {
		return err
	}
	if o.done {
		o.sink = new(exec.Count)
		return nil
	}
	if o.folder != nil {
		o.sink = o.beginFolder(ctx)
		return nil
	}
	if o.typing != nil && !o.file.IsStream() && o.book == nil { // the first run may have written some rows
		o.file.Discard()
		if err := o.create(ctx); err != nil {
			return err
		}
	}
	o.write = o.newWrite(o.file)
	switch {
	case o.decided == nil && o.file.IsStream(): // a wrong guess could not be taken back
		o.typing = o.newTyping(nil)
		o.sink = o.typing
	case o.decided == nil:
		o.typing = o.newTyping(o.write)
		o.sink = o.typing
	case o.converts:
		o.sink = &exec.Convert{Source: o.schema, Schema: o.decided, From: o.decided.Positions(), Exact: true, Next: o.write, Hint: "that is the type of the table's column"}
	case o.typing == nil:
		o.sink = o.write
	default:
		o.sink = &exec.Convert{Source: o.schema, Schema: o.decided, From: o.decided.Positions(), Inferred: true, Next: o.write}
	}
	return nil
}

func (o *Output) newTyping(next exec.Sink) *write.Typing {
	typing := write.NewTyping(o.env(), o.schema, next)
	typing.ShowsPlaces, typing.KeepsExact = o.format.ShowsPlaces, o.format.KeepsExact
	return typing
}

func (o *Output) newWrite(file io.Writer) *write.Writer {
	env := o.env()
	env.Settings.RowGroupRows = cmp.Or(o.spec.Options.RowGroupRows, env.Settings.RowGroupRows)
	return write.NewWriter(env, o.schema.Names(), o.format.Grouped, func(schema column.Schema) format.Writer {
		if o.cells {
			return o.format.CreateCells(env, file, o.spec.Options)
		}
		return o.format.Create(env, file, schema, o.writtenOrder(schema), o.spec.Options)
	})
}

// writtenOrder returns as much of the rows' order as holds for the types that are written. Untyped text that stays text is
// not in the order of its bytes, and numbers that were spelt differently may have come to tie.
func (o *Output) writtenOrder(written column.Schema) (order []key.SortKey) {
	for _, k := range o.order {
		untyped, kind := o.schema[k.Position].Type.Untyped(), written[k.Position].Type.Kind
		if untyped && (kind.HasViews() || kind == column.Bool || kind.IsFloat()) {
			break
		}
		if order = append(order, k); untyped {
			break
		}
	}
	return order
}

func (o *Output) end(ctx context.Context) error {
	if o.done {
		return nil
	}
	if o.folder != nil {
		o.done = true
		return o.endFolder(ctx)
	}
	if o.decided == nil {
		o.decide()
		if !o.typing.Delivered() {
			o.write.Abandon()
			return nil
		}
	}
	o.done = true
	return o.finish(ctx, o.write, o.file)
}

func (o *Output) finish(ctx context.Context, write *write.Writer, file *storage.Output) error {
	err := write.Finish(ctx, o.decided)
	if write.IsEmpty() {
		o.rowless = append(o.rowless, file)
	}
	return err
}

func (o *Output) decide() {
	var reasons []string
	o.decided, reasons = o.typing.Decide()
	for i, field := range o.decided {
		switch {
		case reasons[i] == "":
		case field.Type.Zoned:
			o.set.notes.Addf("%s: column %q has times with offsets, written as instants in UTC (to keep the text, %v)",
				storage.Shown(o.spec.Path), field.Name, opt.Declare(field.Name, "text"))
		case field.Type.Kind == column.Binary:
			o.set.notes.Addf("%s: column %q is written as binary, since %s", storage.Shown(o.spec.Path), field.Name, reasons[i])
		}
	}
}

// env returns the run's, at the pace that the output's columns allow.
func (o *Output) env() exec.Env { return o.set.env.At(o.set.env.PaceFor(len(o.schema))) }
