package write

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// rowGroup is copies of consecutive batches.
type rowGroup struct {
	batches    []*column.Batch
	arenas     []*memory.Arena
	rows, size int
	ticket     int
}

func (g *rowGroup) release() {
	for _, arena := range g.arenas {
		arena.Release()
	}
}

// grouper makes groups of an even size from morsels of any, so that a selective join does not write tiny row groups.
// Workers copy their morsels into pieces; the grouper strings pieces together in order; any worker encodes a full rowGroup.
type grouper struct {
	rows, size int // of a full rowGroup
	pieces     *exec.Sequencer[rowGroup]
	ticket     func() int
	open       rowGroup

	mutex sync.Mutex
	full  []rowGroup

	workers atomic.Int32
}

func newGrouper(env exec.Env, columns int, ticket func() int) *grouper {
	const maxGroupBytes = 64 << 20
	g := &grouper{rows: env.Settings.RowGroupRows, ticket: ticket}
	// A file describes each column of each group, so in a very wide table small groups cost more memory than they spare.
	const veryWide = 4000
	share := 8
	if columns > veryWide {
		share = 4
	}
	g.size = int(min(maxGroupBytes, env.Pool.Limit()/int64(share*env.Settings.Threads)))
	g.pieces = exec.NewSequencer(exec.WaitingRoom(env, maxGroupBytes/2), g.add)
	return g
}

func (g *grouper) add(piece rowGroup) error {
	open := &g.open
	open.batches, open.arenas = append(open.batches, piece.batches...), append(open.arenas, piece.arenas...)
	open.rows, open.size = open.rows+piece.rows, open.size+piece.size
	// Three quarters will do, so that one morsel's rows, less those that found no match, are usually a group.
	if 4*open.rows >= 3*g.rows || open.size >= g.size {
		g.closeGroup()
	}
	return nil
}

func (g *grouper) closeGroup() {
	if g.open.rows == 0 {
		return
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.open.ticket = g.ticket()
	g.full, g.open = append(g.full, g.open), rowGroup{}
}

func (g *grouper) takeFull() (full rowGroup, ok bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if len(g.full) == 0 {
		return full, false
	}
	full, g.full[0], g.full = g.full[0], rowGroup{}, g.full[1:]
	return full, true
}

// groupWriter is a worker of a grouped format.
type groupWriter struct {
	partEncoder
	ticket int
	piece  rowGroup

	// Where threads are idle, as when the input is one large morsel, a second goroutine encodes while the worker reads on.
	aside   partEncoder
	outcome chan error // of aside's group; nil if it has none
}

func (w *Writer) groupWriter() *groupWriter {
	w.groups.workers.Add(1)
	return &groupWriter{partEncoder: partEncoder{Writer: w}, aside: partEncoder{Writer: w}}
}

func (w *groupWriter) Close() {
	_ = w.awaitAside() // there is one only after another error
	w.groups.workers.Add(-1)
	w.aside.Close()
	w.partEncoder.Close()
}

func (w *groupWriter) awaitAside() (err error) {
	if w.outcome != nil {
		err, w.outcome = <-w.outcome, nil
	}
	return err
}

func (w *groupWriter) Begin() { w.ticket = w.groups.pieces.Ticket() }

func (w *groupWriter) Push(ctx context.Context, batch *column.Batch) error {
	if w.piece.arenas == nil {
		w.piece.arenas = []*memory.Arena{memory.NewArena(w.env.Pool)}
	}
	clone, err := gather.Clone(w.piece.arenas[0], batch)
	if err != nil {
		return err
	}
	w.piece.batches, w.piece.rows, w.piece.size = append(w.piece.batches, clone), w.piece.rows+batch.Len, w.piece.arenas[0].Size()
	w.piece.size += len(w.piece.batches) * len(batch.Columns) * int(unsafe.Sizeof(column.Vector{}))
	if w.piece.rows < w.groups.rows && w.piece.size < w.groups.size {
		return nil
	}
	return w.submitPiece(ctx, false)
}

func (w *groupWriter) End(ctx context.Context) error { return w.submitPiece(ctx, true) }

func (w *groupWriter) submitPiece(ctx context.Context, last bool) error {
	piece := w.piece
	w.piece = rowGroup{}
	if err := w.groups.pieces.Put(ctx, w.ticket, piece, max(piece.size, exec.EmptyItemSize), last); err != nil {
		return err
	}
	return w.writeGroups(ctx, last)
}

// writeGroups has finished with every group that it took, once it has been called with last.
func (w *groupWriter) writeGroups(ctx context.Context, last bool) (err error) {
	for err == nil {
		if len(w.outcome) > 0 {
			err = w.awaitAside()
			continue
		}
		full, ok := w.groups.takeFull()
		switch {
		case !ok && last:
			return w.awaitAside()
		case !ok:
			return nil
		case !last && w.outcome == nil && 2*int(w.groups.workers.Load()) <= w.env.Settings.Threads:
			outcome := make(chan error, 1)
			w.outcome = outcome
			go func() { outcome <- w.aside.writeGroup(ctx, full) }()
		default:
			err = w.writeGroup(ctx, full)
		}
	}
	return cmp.Or(w.awaitAside(), err) // whose group is the earlier
}

func (e *partEncoder) writeGroup(ctx context.Context, full rowGroup) error {
	if err := e.encodeGroup(full); err != nil {
		e.parts.Abort(err) // workers of earlier morsels may be waiting behind this group
		return err
	}
	return e.submit(ctx, full.ticket, true)
}

func (e *partEncoder) encodeGroup(full rowGroup) (err error) {
	defer diag.Recover(&err)
	defer full.release()
	return e.encode(full.batches...)
}

// Abandon frees the rows that have not been written, in place of Finish.
func (w *Writer) Abandon() {
	if w.groups != nil {
		w.groups.open.release()
	}
}
