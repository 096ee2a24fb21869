package tenon

import (
	"context"
	"runtime"
)

// Writer writes one file from tables that it is handed one at a time, and holds only a few of them. The file appears, whole, only when
// Close succeeds. To give it up, end the context first. Its methods are for one goroutine at a time.
type Writer struct {
	tables chan *Table

	ended *ended
}

// ended is what a run has come to, once done is closed.
type ended struct {
	done   chan struct{}
	report Report
	err    error
}

// NewWriter starts [Query.Write] for the tables that the writer will be handed, which are as those of [DB.FromBatches].
func (db *DB) NewWriter(ctx context.Context, path string, options WriteOptions) *Writer {
	tables, end, dropped := make(chan *Table), &ended{done: make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(end.done)
		end.report, end.err = db.FromBatches(func(yield func(*Table, error) bool) {
			for {
				select {
				case t, more := <-tables:
					if !more || !yield(t, nil) {
						return
					}
				case <-dropped:
					yield(nil, context.Canceled)
					return
				case <-ctx.Done():
					yield(nil, ctx.Err())
					return
				}
			}
		}).Write(ctx, path, options)
	}()
	w := &Writer{tables: tables, ended: end}
	runtime.AddCleanup(w, func(c chan struct{}) { close(c) }, dropped)
	return w
}

// Write hands over a table. A fault in it may be reported only by a later call, or by Close.
func (w *Writer) Write(t *Table) error {
	defer runtime.KeepAlive(w)
	if w.tables == nil {
		return &Error{Kind: UsageError, Problem: "the writer is closed"}
	}
	select {
	case w.tables <- t:
		return nil
	case <-w.ended.done:
		return w.ended.err
	}
}

// Close finishes the file. It may be called again.
func (w *Writer) Close() error {
	defer runtime.KeepAlive(w)
	if w.tables != nil {
		close(w.tables)
		w.tables = nil
	} else if w.ended == nil {
		return &Error{Kind: UsageError, Problem: "the writer is not from NewWriter"}
	}
	<-w.ended.done
	return w.ended.err
}

// Report accounts for the file, once Close has succeeded.
func (w *Writer) Report() Report {
	if w.tables != nil || w.ended == nil {
		return Report{}
	}
	return w.ended.report
}
