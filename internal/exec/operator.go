package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// Request says what is wanted of an operator's rows.
type Request = format.Request

// Operator is a node of a physical plan.
type Operator interface {
	Schema() column.Schema
	// Name tells the operator's rows apart in a message.
	Name() string
	// Run pushes the rows into sink.
	Run(ctx context.Context, want Request, sink Sink) error
}

// Pipe is an operator with one input.
type Pipe interface {
	Operator
	// Source returns where it keeps its input.
	Source() *Operator
	// Needs returns the columns that it asks of its input, when it is asked for some of its own. Both are ascending.
	Needs(wanted []int) []int
}

// Unary is what an operator with one input embeds. Unless the operator says otherwise, it has that input's columns and name.
type Unary struct{ Input Operator }

// Over returns the Unary of an input.
func Over(input Operator) Unary { return Unary{input} }

// Source implements Pipe.
func (u *Unary) Source() *Operator { return &u.Input }

// Schema implements Operator.
func (u *Unary) Schema() column.Schema { return u.Input.Schema() }

// Name implements Operator.
func (u *Unary) Name() string { return u.Input.Name() }

// RunFunc is an operator's Run.
type RunFunc = func(context.Context, Request, Sink) error

// OperatorFunc returns the operator that runs a function.
func OperatorFunc(name string, schema column.Schema, run RunFunc) Operator {
	return &funcOperator{name, schema, run}
}

type funcOperator struct {
	name   string
	schema column.Schema
	run    RunFunc
}

func (f *funcOperator) Schema() column.Schema { return f.schema }
func (f *funcOperator) Name() string          { return f.name }

func (f *funcOperator) Run(ctx context.Context, want Request, sink Sink) error {
	return f.run(ctx, want, sink)
}
