package join

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/hash"
	kernel "github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
)

// BuildSide is the sink that keeps a side of a join in memory, in order: its keys, and the columns called its payload.
type BuildSide struct {
	// Loops says that every row will be fetched many times.
	Loops bool
	// Collides makes all keys hash alike, so that each is compared with every other.
	Collides bool

	env      exec.Env
	side     *Side
	payload  []int
	keys     *kernel.KeyStore
	rows     *rows.Store
	order    *exec.Sequencer[*buildRun]
	numbered chan *buildRun // for any worker to settle
	spare    sync.Pool
	empty    int64
	widest   int // at least the bytes of long text in any row

	// For Overflow, the rows that workers have copied, numbered or not, and the bytes of their cells.
	arrived, bytes atomic.Int64

	index        *kernel.Index
	onDevice     *gpu.JoinTable   // the index's table, if it is there
	dictionaries []*column.Vector // the payload as columns, if it is small
}

// buildRun is consecutive rows that have been copied, but not yet numbered.
type buildRun struct {
	keys   []column.View
	places []rows.Place
	copies memory.Copies
	empty  int
	widest int
}

// NewBuildSide returns an empty side. Call Index once the rows have come.
func NewBuildSide(env exec.Env, side *Side, payload []int) (*BuildSide, error) {
	store, err := rows.NewStore(env.Pool, side.Schema.Select(payload))
	if err != nil {
		return nil, err
	}
	h := &BuildSide{env: env, side: side, payload: payload, keys: kernel.NewKeyStore(env.Pool), rows: store}
	h.numbered = make(chan *buildRun, 4*env.Settings.Threads)
	h.order, h.spare.New = exec.NewSequencer(exec.WaitingRoom(env, 8<<20), h.number), func() any { return new(buildRun) }
	return h, nil
}

func (h *BuildSide) number(run *buildRun) error {
	if len(run.keys) > kernel.MaxBuildRows-h.keys.Len() {
		return diag.Errorf(diag.DataError, "the %s side has more than %s", h.side.Name, diag.Count(kernel.MaxBuildRows, "row"))
	}
	if err := h.keys.Append(run.keys, &run.copies); err != nil {
		return err
	}
	err := h.rows.Append(run.places, &run.copies)
	h.empty, h.widest = h.empty+int64(run.empty), max(h.widest, run.widest)
	select {
	case h.numbered <- run:
	default:
		h.settle(run)
	}
	return err
}

// settle copies a numbered run to its place. That first touches the memory, which is too slow to be done in order.
func (h *BuildSide) settle(run *buildRun) {
	run.copies.Make()
	*run = buildRun{keys: run.keys[:0], places: run.places[:0], copies: run.copies}
	h.spare.Put(run)
}

// Len returns the number of rows.
func (h *BuildSide) Len() int { return h.keys.Len() }

// Index makes the side ready to be probed, if it is not yet.
func (h *BuildSide) Index(ctx context.Context) (err error) {
	if h.index != nil {
		return nil
	}
	emptyMatches, collide := key.EmptyMatches(h.side.Rules, h.side.NullsEqual), h.env.Settings.CollideHashes || h.Collides
	if h.env.Device != nil {
		h.index, h.onDevice, err = gpu.NewJoinIndex(ctx, h.env.Device, h.keys, emptyMatches, collide, h.env.Settings.Threads)
	}
	if h.env.Device == nil || h.env.Device.FallsBack(err, "a join") {
		hasher := hash.New()
		if collide {
			hasher = hash.Hasher{}
		}
		h.index, err = kernel.NewIndex(ctx, h.keys, hasher, emptyMatches, h.env.Settings.Threads)
	}
	if err != nil {
		return err
	}
	return h.makeDictionaries()
}

// Release frees the side. It may be called again.
func (h *BuildSide) Release() {
	if h.index != nil {
		h.index.Release()
	}
	h.keys.Release()
	h.rows.Release()
}

// Consumer implements Sink.
func (h *BuildSide) Consumer() exec.Consumer {
	return &builder{
		BuildSide: h, encoder: key.NewEncoder(h.side.Rules, h.side.NullsEqual), keeper: h.keys.Keeper(), writer: h.rows.Writer(),
		run: new(buildRun),
	}
}

type builder struct {
	*BuildSide
	encoder      *key.Encoder
	keeper       kernel.Keeper
	writer       *rows.Writer
	picked       []*column.Vector
	ticket, size int
	run          *buildRun
}

func (h *builder) Begin() { h.ticket = h.order.Ticket() }
func (h *builder) Close() {}

func (h *builder) Push(ctx context.Context, batch *column.Batch) error {
	h.picked = column.Pick(h.picked, batch.Columns, h.side.Keys)
	keys, err := h.encoder.Encode(h.picked)
	if err != nil {
		return h.side.KeyError(batch, err)
	}
	h.run.empty += keys.Empty
	if h.run.keys, err = h.keeper.Keep(h.run.keys, keys); err != nil {
		return err
	}
	h.picked = column.Pick(h.picked, batch.Columns, h.payload)
	h.run.widest = max(h.run.widest, exec.WidestRow(h.picked))
	if h.run.places, err = h.writer.Write(h.run.places, h.picked, batch.Len); err != nil {
		return err
	}
	size := h.writer.Size() + h.keeper.Size()
	h.bytes.Add(int64(size - h.size))
	h.arrived.Add(int64(batch.Len))
	if h.size = size; len(h.run.keys) < exec.MorselBatches*h.env.Settings.BatchRows {
		return nil
	}
	return h.submit(ctx, false)
}

func (h *builder) End(ctx context.Context) error { return h.submit(ctx, true) }

func (h *builder) submit(ctx context.Context, last bool) error {
	const rowSize = 24 // a view and a place
	run := h.run
	h.run, _ = h.spare.Get().(*buildRun)
	err := h.order.Put(ctx, h.ticket, run, max(rowSize*len(run.keys), exec.EmptyItemSize), last)
	for { // whoever numbers a run comes here after that, so none is left
		select {
		case run := <-h.numbered:
			h.settle(run)
		default:
			return err
		}
	}
}
