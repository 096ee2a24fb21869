// Package reshape has the operators that turn columns into rows, and rows into columns.
package reshape

import (
	"context"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spill"
)

// Tiles is the sink that keeps a table whose columns have one flat type, so that it can be read a column at a time.
// A tile is some megabytes of consecutive rows in a store, with each column's cells together.
//
// Feed it, call Seal, read it, and in any case Release.
type Tiles struct {
	env   exec.Env
	cell  column.Schema
	store *spill.Store
	order *exec.Sequencer[[]byte]

	// pieces are batches that are not yet in a tile: where each column starts and the last ends, in four bytes each, and then the cells.
	pieces   [][]byte
	unplaced int
	tiles    []tile
	sizes    []int64 // of each column
	rows     atomic.Int64
}

type tile struct {
	spill.Block
	starts []uint32 // of each column, and then the end
}

// newTiles returns an empty table of the given number of columns.
func newTiles(env exec.Env, t column.Type, columns int) *Tiles {
	tiles := &Tiles{env: env, cell: column.Schema{{Type: t}}, store: spill.NewStore(env), sizes: make([]int64, columns)}
	tiles.order = exec.NewSequencer(exec.WaitingRoom(env, 4<<20), tiles.add)
	return tiles
}

// Len returns the number of rows.
func (t *Tiles) Len() int64 { return t.rows.Load() }

// Release frees the table.
func (t *Tiles) Release() { t.store.Release() }

// Consumer implements Sink.
func (t *Tiles) Consumer() exec.Consumer { return &tiler{Tiles: t} }

type tiler struct {
	*Tiles
	ticket int
	packer rows.Packer
}

func (t *tiler) Begin() { t.ticket = t.order.Ticket() }
func (t *tiler) Close() {}

func (t *tiler) End(ctx context.Context) error {
	return t.order.Put(ctx, t.ticket, nil, exec.EmptyItemSize, true)
}

func (t *tiler) Push(ctx context.Context, batch *column.Batch) error {
	t.rows.Add(int64(batch.Len))
	header := 4 * (len(batch.Columns) + 1)
	piece, err := t.env.Pool.Get(header + 8*batch.Len*len(batch.Columns))
	if err != nil {
		return err
	}
	piece = piece[:header]
	for c := range batch.Columns {
		size, err := t.packer.Load(batch.Columns[c:c+1], batch.Len)
		if err == nil {
			piece, err = t.env.Pool.Grow(piece, size)
		}
		if err != nil {
			return err
		}
		column.As[uint32](piece)[c] = uint32(len(piece))
		piece = piece[:t.packer.PutAll(piece[:cap(piece)], len(piece), batch.Len)]
	}
	column.As[uint32](piece)[len(batch.Columns)] = uint32(len(piece))
	return t.order.Put(ctx, t.ticket, piece, cap(piece), false)
}

// tileBytes makes a column's part of a tile worth a read, even among a thousand columns.
func (t *Tiles) tileBytes() int {
	if t.env.Settings.ForceSpills {
		return 8 << 10
	}
	return int(min(8<<20, t.env.Pool.Limit()/16))
}

func (t *Tiles) add(piece []byte) error {
	if piece != nil {
		t.pieces, t.unplaced = append(t.pieces, piece), t.unplaced+cap(piece)
	}
	if t.unplaced < t.tileBytes() {
		return nil
	}
	return t.Seal()
}

// Seal makes a tile of the rows that are in none.
func (t *Tiles) Seal() error {
	if len(t.pieces) == 0 {
		return nil
	}
	block, err := t.env.Pool.Get(t.unplaced)
	if err != nil {
		return err
	}
	defer t.env.Pool.Put(block)
	made := tile{starts: make([]uint32, len(t.sizes)+1)}
	block = block[:0]
	for c := range t.sizes {
		for _, piece := range t.pieces {
			starts := column.As[uint32](piece)
			block = append(block, piece[starts[c]:starts[c+1]]...)
		}
		made.starts[c+1] = uint32(len(block))
		t.sizes[c] += int64(made.starts[c+1] - made.starts[c])
	}
	for _, piece := range t.pieces {
		t.env.Pool.Put(piece)
	}
	made.Block, err = t.store.Put(block)
	t.tiles, t.pieces, t.unplaced = append(t.tiles, made), t.pieces[:0], 0
	return err
}

// Band is some consecutive columns.
type Band struct {
	From, To int

	*Tiles
	arena    *memory.Arena
	unpacker *rows.Unpacker
	blocks   [][]byte // of each tile, if there are several columns
}

// Bands returns a source whose morsels are bands of at most the given number of columns, which read turns into rows.
func (t *Tiles) Bands(most int, open func() func(*Band, exec.Push) error) format.Source {
	bandBytes := int64(t.tileBytes() / 4)
	edges, size := []int{0}, int64(0)
	for c, own := range t.sizes {
		if size += own; c > edges[len(edges)-1] && (size > bandBytes || c-edges[len(edges)-1] == most) {
			edges, size = append(edges, c), own
		}
	}
	edges = append(edges, len(t.sizes))
	return exec.Ranges(0, len(edges)-1, 1, func() exec.ReadRange {
		b, read := &Band{Tiles: t, arena: memory.NewArena(t.env.Pool), unpacker: rows.NewUnpacker(t.cell)}, open()
		return func(i, _ int, push exec.Push) error {
			defer b.arena.Release()
			b.From, b.To, b.blocks = edges[i], edges[i+1], b.blocks[:0]
			return read(b, push)
		}
	})
}

// Column passes a column's cells to each, in runs that are not empty and are valid until it returns.
// A band of one column, which may be of any size, is read a tile at a time.
func (b *Band) Column(c int, each func(*column.Vector) error) error {
	for i, t := range b.tiles {
		if b.To-b.From == 1 {
			b.arena.Release()
			b.blocks = b.blocks[:0]
		}
		if b.To-b.From == 1 || i == len(b.blocks) {
			block, err := t.Part(int(t.starts[b.From]), int(t.starts[b.To]-t.starts[b.From])).Load(b.arena)
			if err != nil {
				return err
			}
			b.blocks = append(b.blocks, block)
		}
		b.unpacker.SetBlocks(b.blocks[min(i, len(b.blocks)-1):][:1])
		for at, end := int(t.starts[c]-t.starts[b.From]), int(t.starts[c+1]-t.starts[b.From]); at < end; {
			var cells *column.Vector
			cells, at = b.unpacker.UnpackCells(at, end, b.env.Settings.BatchRows)
			if err := each(cells); err != nil {
				return err
			}
		}
	}
	return nil
}
