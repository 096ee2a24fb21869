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
