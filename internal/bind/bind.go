// Package bind turns a query into a logical plan. It finds what each name means and checks every type, so it finds every fault
// that needs no rows to be read. Each verb has one function, which lowers it to nodes.
package bind

import (
	"context"
	"errors"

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

	IDs     logical.IDs
	joins   int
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
	var inputs []relation
	if query != nil {
		for _, input := range spec.Inputs(query) {
			node, err := b.Bind(ctx, input)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, b.relation(node))
		}
	}
	switch q := query.(type) {
	case *spec.Scan:
		return b.scan(ctx, q)
	case *spec.Values:
		return b.scanOf(catalog.NewValues(b.Env, q)), nil
	case *spec.Stream:
		return b.stream(ctx, q)
	case *spec.Concat:
		return b.union(inputs), nil
	case *spec.Merge:
		return b.merge(q, inputs)
	case *spec.Head:
		return b.head(q, inputs[0])
	case *spec.Describe:
		return b.describe(inputs[0]), nil
	case *spec.Filter:
		return b.filter(q, inputs[0])
	case *spec.Select:
		return b.selection(q, inputs[0])
	case *spec.Sort:
		return b.sort(q, inputs[0])
	case *spec.Sample:
		return b.sample(q, inputs[0])
	case *spec.Join:
		return b.join(q, [2]relation(inputs))
	case *spec.Cross:
		return b.cross(q, inputs)
	case *spec.Lookup:
		return b.lookup(q, inputs[0], inputs[1])
	case *spec.Group:
		return b.group(q, inputs[0])
	case *spec.Dedup:
		return b.dedup(q, inputs[0])
	case *spec.Window:
		return b.window(q, inputs[0])
	case *spec.Fill:
		return b.fill(q, inputs[0])
	case *spec.Explode:
		return b.explode(q, inputs[0])
	case *spec.Unpivot:
		return b.unpivot(q, inputs[0])
	case *spec.Pivot:
		return b.pivot(ctx, q, inputs[0])
	case *spec.Transpose:
		return b.transpose(ctx, q, inputs[0])
	case *spec.Rewrite:
		return b.rewrite(q, inputs[0])
	case *spec.Present:
		return b.present(q, inputs[0])
	}
	return nil, usagef("the query has no input")
}

func usagef(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.UsageError, format, args...)
}
