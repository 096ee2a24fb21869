package catalog

import (
	"cmp"
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// Stream reads a program's tables. They come only once, so they are buffered if they will be wanted again.
type Stream struct {
	env    exec.Env
	schema column.Schema
	source spec.Tables
	next   func() (*spec.Values, error)
	stop   func()
	unread []*column.Batch
	tables int
	kept   *spill.Buffer
}

// NewStream learns the columns of a program's tables. Release must follow.
func NewStream(env exec.Env, stream *spec.Stream) (*Stream, error) {
	schema, err := stream.Tables.Schema()
	return &Stream{env: env, source: stream.Tables, schema: schema}, err
}

// Begun reports whether any table has been asked for.
func (s *Stream) Begun() bool { return s.stop != nil }

// Keep lets the rows be read any number of times.
func (s *Stream) Keep(ctx context.Context) error {
	if s.kept != nil {
		return nil
	}
	rows := spill.NewBuffer(s.env, s.schema)
	defer func() { s.kept = rows }()
	defer rows.Seal()
	return s.Run(ctx, exec.Request{Columns: s.schema.Positions()}, rows)
}

// Release stops the program's iterator, and frees the rows that were kept.
func (s *Stream) Release() {
	if s.Begun() {
		s.stop()
	}
	if s.kept != nil {
		s.kept.Release()
	}
}

// Schema implements Table.
func (s *Stream) Schema() column.Schema { return s.schema }

// Name implements Table.
func (s *Stream) Name() string { return "the tables" }

// Properties implements Table.
func (s *Stream) Properties() Properties {
	const usualRows = 1e6
	return Properties{Rows: usualRows, RowBytes: rowBytes(s.schema), Unsized: true}
}

// Statistics implements Table. Nothing is known of tables that have yet to come.
func (s *Stream) Statistics(int) ColumnStatistics { return ColumnStatistics{} }

func (s *Stream) pull() (more bool, err error) {
	table, err := s.next()
	if table == nil || err != nil {
		return false, err
	}
	if s.tables++; len(table.Schema) == 0 {
		return false, diag.Errorf(diag.UsageError, "table %d has no columns", s.tables)
	}
	if !column.StructOf(table.Schema...).Equal(column.StructOf(s.schema...)) {
		return false, diag.Errorf(diag.DataError, "table %d is %s, and the first is %s", s.tables,
			column.StructOf(table.Schema...), column.StructOf(s.schema...))
	}
	s.unread = table.Batches(s.env.Settings.BatchRows)
	return true, nil
}

// Run implements Table.
func (s *Stream) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	if s.kept != nil {
		return NewBuffered(s.env, s.kept, s.schema).Run(ctx, want, sink)
	}
	next, stop, err := s.source.Take()
	if err != nil {
		return err
	}
	s.next, s.stop = next, stop
	return exec.Run(ctx, s.env, s, exec.Pick(want.Columns, sink))
}

// Reader implements format.Source.
func (s *Stream) Reader() format.Reader { return &streamReader{Stream: s} }

type streamReader struct {
	*Stream
	claimed []*column.Batch
}

func (r *streamReader) Claim(ctx context.Context) (bool, error) {
	const morselBatches = 16
	for len(r.unread) == 0 {
		if more, err := r.pull(); !more || ctx.Err() != nil {
			return false, cmp.Or(err, ctx.Err())
		}
	}
	n := min(len(r.unread), morselBatches)
	r.claimed, r.unread = r.unread[:n], r.unread[n:]
	return true, nil
}

func (r *streamReader) Read(push exec.Push) (err error) {
	for i := 0; i < len(r.claimed) && err == nil; i++ {
		err = push(r.claimed[i])
	}
	return err
}

func (*streamReader) Close() {}
