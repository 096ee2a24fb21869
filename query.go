package tenon

import (
	"context"
	"iter"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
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
		if err := diag.CheckContext(ctx); err != nil {
			yield(nil, publicError(err))
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		tables, ended := make(chan *Table), make(chan struct{})
		var schema column.Schema
		var report spec.Report
		var err error
		go func() {
			defer close(ended)
			defer close(tables)
			schema, report, err = q.runner().Deliver(ctx, q.spec, func(schema column.Schema, batch *column.Batch) error {
				select {
				case tables <- &Table{values: &spec.Values{Schema: schema, Rows: batch}}:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
		}()
		defer func() {
			cancel()
			<-ended
		}()
		for batch := range tables {
			if !yield(batch, nil) {
				return
			}
		}
		if err != nil {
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
