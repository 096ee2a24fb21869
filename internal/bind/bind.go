// Package bind turns a query into a logical plan. It finds what each name means and checks every type, so it finds every fault
// that needs no rows to be read. Each verb has one function, which lowers it to nodes.
package bind

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// Binder binds the queries of one run.
type Binder struct {
	Env     exec.Env
	Catalog *files.Catalog
	Notes   *diag.Notes
	// Materialize runs a Pivot or a Transpose, whose columns depend on its rows.
	Materialize func(context.Context, logical.Node) (catalog.Table, error)
	// Accountable makes every join count all its rows, however few are wanted.
	Accountable bool
	// Unread is a query of which only the plan is wanted. Cells is one whose rows go straight to an output that takes them a cell at
	// a time, and PlainNames one whose output allows only plain names. Any may be nil.
	Unread, Cells, PlainNames spec.Query
	// Given has queries whose rows come from elsewhere.
	Given map[spec.Query]catalog.Table

	IDs logical.IDs
	ctx context.Context // of the verb that is being lowered

	origins map[int][]origin
}

// Bind returns the plan of a query, and opens its inputs.
func (b *Binder) Bind(ctx context.Context, query spec.Query) (logical.Node, error) {
	node, err := b.verb(ctx, query)
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		failure.Within = append(failure.Within, query)
	}
	return node, err
}

func (b *Binder) verb(ctx context.Context, query spec.Query) (logical.Node, error) {
	if table := b.Given[query]; table != nil {
		return b.scanOf(table), nil
	}
	lowerings := lowerings()
	at := slices.IndexFunc(lowerings, func(l lowering) bool { return reflect.TypeOf(l.query) == reflect.TypeOf(query) })
	if at < 0 {
		return nil, usagef("the query has no input")
	}
	var inputs []relation
	for _, input := range spec.Inputs(query) {
		node, err := b.Bind(ctx, input)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, b.relation(node))
	}
	b.ctx = ctx
	return b.lower(lowerings[at], query, inputs)
}

func usagef(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.UsageError, format, args...)
}

// inRun returns an expression that knows when the run began, and what functions it has.
func (b *Binder) inRun(e spec.Expression) spec.Expression {
	e.Now, e.Functions = b.Env.Settings.Now, b.Env.Settings.Functions
	return e
}
