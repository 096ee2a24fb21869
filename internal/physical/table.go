package physical

import (
	"context"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/optimize/estimate"
)

// table is a step's rows as a table of which nothing else is known.
type table struct {
	exec.Operator
	properties catalog.Properties
}

// TableOf returns the table of an operator's rows.
func TableOf(operator exec.Operator, properties catalog.Properties) catalog.Table {
	return table{operator, properties}
}

func (t table) Properties() catalog.Properties { return t.properties }

func (table) Statistics(int) catalog.ColumnStatistics { return catalog.ColumnStatistics{} }

// Load runs the input of a pivot or a transpose through read, and returns the table that it makes of those rows.
func (s *Step) Load(ctx context.Context, read func(exec.Sink) error) (catalog.Table, error) {
	err := s.Operator.(interface {
		Load(context.Context, func(exec.Sink) error) error
	}).Load(ctx, read)
	properties := s.Properties
	properties.RowBytes = estimate.ColumnBytes * float64(len(s.Schema()))
	return TableOf(s.Operator, properties), err
}
