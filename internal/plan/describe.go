package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
)

type describeNode struct {
	env   exec.Env
	input Node
}

func (n *describeNode) Name() string { return "the schema" }

func (n *describeNode) Schema() column.Schema {
	text := column.Of(column.String)
	return column.Schema{{Name: "column", Type: text}, {Name: "type", Type: text}, {Name: "reason", Type: text}}
}

func (n *describeNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	schema := n.input.Schema()
	typing := write.NewTyping(n.env, schema, nil)
	// A typed file says all in its footer. Otherwise every column is read, so that declared types are checked too.
	if scan, ok := n.input.(*step).Node.(*files.Table); !ok || slices.ContainsFunc(schema, func(f column.Field) bool { return f.Type.Kind == column.Text }) || len(scan.Spec().Options.Types) > 0 {
		if err := n.input.Run(ctx, Request{Columns: schema.Positions()}, typing); err != nil {
			return err
		}
	}
	decided, reasons := typing.Decide()
	batch := &column.Batch{Len: len(schema)}
	for _, cell := range []func(i int) string{
		func(i int) string { return decided[i].Name },
		func(i int) string { return decided[i].Type.String() },
		func(i int) string { return cmp.Or(reasons[i], "its input gives it, or --types") },
	} {
		cells := make([]string, batch.Len)
		for i := range cells {
			cells[i] = cell(i)
		}
		batch.Columns = append(batch.Columns, column.TextVector(cells))
	}
	return exec.Run(ctx, n.env, exec.Batches([]*column.Batch{batch}, want.Columns), sink)
}
