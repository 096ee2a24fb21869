package exec

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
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
	pieces     *sequencer[rowGroup]
	ticket     func() int
	open       rowGroup

	mutex sync.Mutex
	full  []rowGroup
}

func newGrouper(env Env, ticket func() int) *grouper {
	const maxGroupBytes = 64 << 20
	g := &grouper{rows: env.Settings.RowGroupRows, ticket: ticket}
	g.size = int(min(maxGroupBytes, env.Pool.Limit()/int64(8*env.Settings.Threads)))
	g.pieces = newSequencer(waitingRoom(env, maxGroupBytes/2), g.add)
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
}

func (w *groupWriter) Begin() { w.ticket = w.groups.pieces.ticket() }

func (w *groupWriter) Push(ctx context.Context, batch *column.Batch) error {
	if w.piece.arenas == nil {
		w.piece.arenas = []*memory.Arena{memory.NewArena(w.env.Pool)}
	}
	clone, err := gather.Clone(w.piece.arenas[0], batch)
	if err != nil {
		return err
	}
	w.piece.batches, w.piece.rows, w.piece.size = append(w.piece.batches, clone), w.piece.rows+batch.Len, w.piece.arenas[0].Size()
	if w.piece.rows < w.groups.rows && w.piece.size < w.groups.size {
		return nil
	}
	return w.submitPiece(ctx, false)
}

func (w *groupWriter) End(ctx context.Context) error { return w.submitPiece(ctx, true) }

func (w *groupWriter) submitPiece(ctx context.Context, last bool) error {
	piece := w.piece
	w.piece = rowGroup{}
	if err := w.groups.pieces.put(ctx, w.ticket, piece, max(piece.size, emptyItemSize), last); err != nil {
		return err
	}
	return w.writeGroups(ctx)
}

func (w *groupWriter) writeGroups(ctx context.Context) error {
	for full, ok := w.groups.takeFull(); ok; full, ok = w.groups.takeFull() {
		if err := w.encodeGroup(full); err != nil {
			w.parts.abort(err) // workers of earlier morsels may be waiting behind this group
			return err
		}
		if err := w.submit(ctx, full.ticket, true); err != nil {
			return err
		}
	}
	return nil
}

func (w *groupWriter) encodeGroup(full rowGroup) (err error) {
	defer spec.Recover(&err)
	defer full.release()
	return w.encode(full.batches...)
}

// Abandon frees the rows that have not been written, in place of Finish.
func (w *Write) Abandon() {
	if w.groups != nil {
		w.groups.open.release()
	}
}
