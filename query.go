package tenon

import (
	"context"
	"iter"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/table"
)

// Query describes work on tables. It never changes: each verb returns a new one. It may be run many times, from many
// goroutines, and runs under the settings of the DB that its first input came from.
// Faults in it are reported when it runs.
type Query struct {
	engine *engine.Engine
	spec   spec.Query
}

func (q Query) runner() *engine.Engine {
	if q.engine == nil {
		return New(Config{}).engine
	}
	return q.engine
}

// Concat gives q's rows and then those of the others, with columns matched by name.
// A column that an input lacks is null there, and one whose types differ takes a type that holds them all.
func (q Query) Concat(others ...Query) Query {
	return Query{q.engine, &spec.Concat{Inputs: q.with(others)}}
}

func (q Query) with(others []Query) []spec.Query {
	inputs := []spec.Query{q.spec}
	for _, other := range others {
		inputs = append(inputs, other.spec)
	}
	return inputs
}

// Head gives the first rows, and stops reading once it has them.
func (q Query) Head(rows int64) Query { return Query{q.engine, &spec.Head{Input: q.spec, Rows: rows}} }

// Describe gives a row for each of q's columns, in the columns "column", "type" and "reason": the type that it has or,
// judging by all its cells, would take in Parquet, and why.
func (q Query) Describe() Query { return Query{q.engine, &spec.Describe{Input: q.spec}} }

// Schema returns the query's columns. What it has to see of a stream is kept for the run, with two exceptions, after which
// a run is an error: it uses up a stream that the query reads twice, and one whose rows [Query.Pivot] or [Query.Transpose]
// make columns of.
func (q Query) Schema(ctx context.Context) ([]Field, error) {
	schema, err := q.runner().Schema(ctx, q.spec)
	return fieldsOf(schema), publicError(err)
}

// Explain returns the plan, with each join's choice of algorithm and the reasons, without running it.
// The text is for people, and its form may change. It treats streams as [Query.Schema] does.
func (q Query) Explain(ctx context.Context) (string, error) {
	plan, err := q.runner().Explain(ctx, spec.Job{Query: q.spec, Output: new(spec.Output)})
	return plan, publicError(err)
}

// Count runs the query without making its rows. Their number is the report's Rows.
func (q Query) Count(ctx context.Context) (Report, error) { return q.run(ctx, nil) }

func (q Query) run(ctx context.Context, output *spec.Output) (Report, error) {
	report, err := q.runner().Run(ctx, spec.Job{Query: q.spec, Output: output})
	if err != nil {
		return Report{}, publicError(err)
	}
	return reportOf(report), nil
}

// Collect runs the query into memory.
func (q Query) Collect(ctx context.Context) (*Table, error) {
	rows, report, err := table.Collect(ctx, q.runner(), q.spec)
	collected, err := tableOf(rows, err)
	if err == nil {
		collected.report = reportOf(report)
	}
	return collected, err
}

// Batches runs the query, and yields its rows in order as small tables, which are the caller's to keep.
// Last comes a failure, or else a table of no rows whose [Table.Report] is the run's. Leaving the loop stops the run.
func (q Query) Batches(ctx context.Context) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		var schema column.Schema
		var rows int64
		report, stopped, err := deliver(ctx, q, func(columns column.Schema) ([]int, func() exec.Maker[column.Batch], error) {
			schema = columns
			return schema.Positions(), exec.Copies, nil
		}, func(batch *column.Batch) bool {
			if batch.Origin == nil {
				batch.Origin = exec.Numbered(diag.Place{Path: "the result", Row: rows + 1})
			}
			rows += int64(batch.Len)
			return yield(&Table{values: &spec.Values{Schema: schema, Rows: batch}}, nil)
		})
		if stopped {
			return
		} else if err != nil {
			yield(nil, publicError(err))
			return
		}
		last, err := tableOf(table.OfBatches(schema, nil))
		if err == nil {
			last.report = reportOf(report)
		}
		yield(last, err)
	}
}

// deliver runs a query, whose workers make something of each batch, and passes those to receive, in order and on the caller's
// goroutine, until that stops the run. open chooses the columns and the maker.
func deliver[T any](
	ctx context.Context, q Query, open func(column.Schema) ([]int, func() exec.Maker[T], error), receive func(*T) bool,
) (report spec.Report, stopped bool, err error) {
	if err := diag.CheckContext(ctx); err != nil {
		return report, false, err
	}
	ctx, cancel := context.WithCancel(ctx)
	const ahead = 8
	made, taken := make(chan *T, ahead), make(chan struct{})
	send := func(item *T) error {
		select {
		case made <- item:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	var outcome struct {
		report spec.Report
		err    error
	}
	go func() {
		defer close(made)
		outcome.report, outcome.err = q.runner().Feed(ctx, q.spec, func(env exec.Env, schema column.Schema) ([]int, exec.Sink, error) {
			columns, maker, err := open(schema)
			return columns, exec.NewDeliver(env, maker, send), err
		}, func() error {
			_ = send(nil) // which fails only when the context has ended
			select {
			case <-taken:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	}()
	defer func() {
		cancel()
		for range made { //nolint:revive // it is closed when the run has ended
		}
	}()
	for item := range made {
		if item == nil {
			close(taken)
		} else if ctx.Err() == nil && !receive(item) {
			return report, true, nil
		}
	}
	return outcome.report, false, outcome.err
}
