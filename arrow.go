package tenon

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format/ipc"
	"github.com/tenon/tenon/internal/table"
)

// FromArrow returns a record batch's rows, with the types nearest to its own. Text must be UTF-8. A timestamp with a zone
// keeps its instant, and not the zone's name.
//
// It keeps no reference, and the caller may release the record at once. Numbers, times and the bytes of text are not copied
// if they come from Arrow's Go allocator, or from none, as with memory.NewBufferBytes; they must then not change while any
// table made from them is in use. A column that any other allocator would free, such as one imported from C, is copied.
func FromArrow(record arrow.RecordBatch) (*Table, error) {
	if record == nil {
		return nil, &Error{Kind: UsageError, Problem: "the record is nil"}
	}
	values, err := ipc.Table(record)
	if err == nil {
		table.InferSpellings(values)
	}
	return tableOf(values, err)
}

// Arrow returns the table as a record batch, which shares its memory where the layouts agree, must not be changed, and
// need not be released. Text is a string view. Arrow records no spellings, so a cell of untyped text that would be
// taken for another number, as 1.500 with a decimal comma would, is an error.
func (t *Table) Arrow() (arrow.RecordBatch, error) {
	if err := table.CheckPortable(t.data()); err != nil {
		return nil, publicError(err)
	}
	record, err := ipc.Record(t.data().Schema, t.data().Rows, ipc.Shared)
	return record, publicError(err)
}

// ScanArrow starts a query from a reader, whose records it takes as [FromArrow] does. The first run that needs its rows
// uses it up, and a later one is an error. The reader is the caller's to release, after that run.
func (db *DB) ScanArrow(reader array.RecordReader) Query {
	if reader == nil {
		return db.start(nil)
	}
	return db.FromBatches(func(yield func(*Table, error) bool) {
		schema, err := ipc.Schema(reader.Schema().Fields())
		if err != nil {
			yield(nil, publicError(err))
			return
		}
		if !yield(tableOf(table.OfBatches(schema, nil))) {
			return
		}
		for reader.Next() {
			if !yield(FromArrow(reader.RecordBatch())) {
				return
			}
		}
		if err := reader.Err(); err != nil {
			yield(nil, &Error{Kind: IOError, Problem: "cannot read the records: " + err.Error(), cause: err})
		}
	})
}

// ArrowReader starts the query, and returns a reader of its rows as [Table.Arrow] gives them, but that untyped text must be
// UTF-8. Releasing the reader stops the run, and so, in time, does dropping it.
func (q Query) ArrowReader(ctx context.Context) (array.RecordReader, error) {
	if err := diag.CheckContext(ctx); err != nil {
		return nil, publicError(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	batches := table.NewFeed(q.Batches(ctx))
	r := &recordReader{next: batches.Next, stop: sync.OnceFunc(func() { cancel(); batches.Stop() })}
	r.references.Store(1)
	if !r.Next() {
		return nil, r.err
	}
	runtime.AddCleanup(r, func(stop func()) { go stop() }, r.stop)
	r.schema, r.ahead = r.record.Schema(), true
	return r, nil
}

type recordReader struct {
	next       func() (*Table, error)
	stop       func()
	references atomic.Int64
	schema     *arrow.Schema
	record     arrow.RecordBatch
	ahead      bool // the record has been read for its schema, and is still to be given
	err        error
}

func (r *recordReader) Schema() *arrow.Schema          { return r.schema }
func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.record }
func (r *recordReader) Record() arrow.RecordBatch      { return r.record }
func (r *recordReader) Err() error                     { return r.err }
func (r *recordReader) Retain()                        { r.references.Add(1) }

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 {
		r.stop()
	}
}

func (r *recordReader) Next() bool {
	if r.ahead {
		r.ahead = false
		return true
	}
	defer runtime.KeepAlive(r)
	batch, err := r.next()
	if batch != nil && batch.Len() == 0 && r.schema != nil { // the last, which is needed only if it is also the first
		batch, err = r.next()
	}
	if batch != nil {
		if r.record, err = batch.Arrow(); err == nil {
			err = ipc.CheckUTF8(r.record.Schema())
		}
	}
	if batch == nil || err != nil {
		r.stop()
		r.record, r.err = nil, cmp.Or(r.err, publicError(err))
	}
	return r.record != nil
}
