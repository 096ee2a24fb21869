package tenon

import (
	"context"
	"runtime"
)

// Writer writes one file from tables that it is handed one at a time, and holds only a few of them. The file appears, whole, only when
// [Writer.Commit] succeeds; defer [Writer.Abort] for the other ways out. Its methods are for one goroutine at a time.
type Writer struct {
	tables chan *Table
	cancel context.CancelFunc
	ended  *ended
}

// ended is what a run has come to, once done is closed.
type ended struct {
	done   chan struct{}
	report Report
	err    error
}

// NewWriter starts [Query.Write] for the tables that the writer will be handed, which are as those of [DB.FromBatches].
func (db *DB) NewWriter(ctx context.Context, path string, options WriteOptions) *Writer {
	ctx, cancel := context.WithCancel(ctx)
	tables, end := make(chan *Table), &ended{done: make(chan struct{})}
	go func() {
		defer close(end.done)
		defer cancel()
		end.report, end.err = db.FromBatches(func(yield func(*Table, error) bool) {
			for {
				select {
				case t, more := <-tables:
					if !more || !yield(t, nil) {
						return
					}
				case <-ctx.Done():
					yield(nil, ctx.Err())
					return
				}
			}
		}).Write(ctx, path, options)
	}()
	w := &Writer{tables, cancel, end}
	runtime.AddCleanup(w, func(cancel context.CancelFunc) { cancel() }, cancel)
	return w
}

// Write hands over a table. A fault in it may be reported only by a later call, or by Commit.
func (w *Writer) Write(t *Table) error {
	defer runtime.KeepAlive(w)
	if w.tables == nil {
		return errWriterEnded()
	}
	select {
	case w.tables <- t:
		return nil
	case <-w.ended.done:
		return w.ended.err
	}
}

// Commit finishes the file, and puts it in its place.
func (w *Writer) Commit() (Report, error) {
	defer runtime.KeepAlive(w)
	if w.tables == nil {
		return Report{}, errWriterEnded()
	}
	close(w.tables)
	w.tables = nil
	<-w.ended.done
	return w.ended.report, w.ended.err
}

// Abort discards what was written, and leaves any earlier file as it was. After Commit it does nothing.
func (w *Writer) Abort() {
	if w.tables != nil {
		w.tables = nil
		w.cancel()
		<-w.ended.done
	}
}

func errWriterEnded() error {
	return &Error{Kind: UsageError, Problem: "the writer has been committed or aborted, or is not from NewWriter"}
}
