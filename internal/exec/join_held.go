package exec

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/spec"
)

// Side describes the batches of one input of a join.
type Side struct {
	Name       string // "left" or "right"
	Schema     column.Schema
	Keys       []int // positions in Schema
	Rules      []key.Rule
	NullsEqual bool
}

// widestRow returns at least the bytes of long text that any one row has, leaving dictionaries aside.
func widestRow(columns []*column.Vector) (size int) {
	for _, v := range columns {
		if len(v.Buffers) > 0 {
			longest := 0
			for _, view := range v.Views() {
				longest = max(longest, view.Len())
			}
			size += longest
		}
	}
	return size
}

// KeyError explains a key of batch that could not be encoded.
func (s *Side) KeyError(batch *column.Batch, err error) error {
	part, ok := errors.AsType[*key.PartError](err)
	if !ok {
		return err
	}
	failure := spec.BadCell(batch, s.Schema[s.Keys[part.Part]].Name, part.Cell).Offering(spec.TypeTheKeys)
	switch target, converted := s.Rules[part.Part].Converted(); {
	case !converted:
		return failure.OrNull("choose another --key-type")
	case column.MarkOf([]byte(part.Cell.Text)) != 0: // which as a key is text, under any --key-type
		return failure.OrNull("to compare the keys as text, pass --key-type text")
	case target.Kind.IsNumber():
		return failure.Hintf("the other side's key is %s: pass --key-type number or --key-type text", target)
	default:
		return failure.Hintf("the other side's key is %s: to compare them as text, pass --key-type text", target)
	}
}

// Held is the sink that keeps a side of a join in memory, in order: its keys, and the columns called its payload.
type Held struct {
	// Loops says that every row will be fetched many times.
	Loops bool

	env     Env
	side    *Side
	payload []int
	keys    *join.KeyStore
	rows    *rows.Store
	order   *sequencer[*heldRun]
	spare   sync.Pool
	empty   int64
	widest  int // at least the bytes of long text in any row

	// For Overflow, the rows that workers have copied, numbered or not, and the bytes of their cells.
	arrived, bytes atomic.Int64

	index        *join.Index
	onDevice     *gpu.JoinTable   // the index's table, if it is there
	dictionaries []*column.Vector // the payload as columns, if it is small
}

// heldRun is consecutive rows that have been copied, but not yet numbered.
type heldRun struct {
	keys   []column.View
	places []rows.Place
	empty  int
	widest int
}

// NewHeld returns an empty side. Call Index once the rows have come.
func NewHeld(env Env, side *Side, payload []int) (*Held, error) {
	store, err := rows.NewStore(env.Pool, side.Schema.Select(payload))
	if err != nil {
		return nil, err
	}
	h := &Held{env: env, side: side, payload: payload, keys: join.NewKeyStore(env.Pool), rows: store}
	h.order, h.spare.New = newSequencer(waitingRoom(env, 8<<20), h.number), func() any { return new(heldRun) }
	return h, nil
}

func (h *Held) number(run *heldRun) error {
	if len(run.keys) > join.MaxBuildRows-h.keys.Len() {
		return spec.Errorf(spec.DataError, "the %s side has more than %s", h.side.Name, spec.Count(join.MaxBuildRows, "row"))
	}
	if err := h.keys.Append(run.keys); err != nil {
		return err
	}
	err := h.rows.Append(run.places)
	h.empty, h.widest = h.empty+int64(run.empty), max(h.widest, run.widest)
	*run = heldRun{keys: run.keys[:0], places: run.places[:0]}
	h.spare.Put(run)
	return err
}

// Len returns the number of rows.
func (h *Held) Len() int { return h.keys.Len() }

// Index makes the side ready to be probed.
func (h *Held) Index(ctx context.Context) (err error) {
	emptyMatches, collide := key.EmptyMatches(h.side.Rules, h.side.NullsEqual), h.env.Settings.CollideHashes
	if h.env.Device != nil {
		h.index, h.onDevice, err = gpu.NewJoinIndex(ctx, h.env.Device, h.keys, emptyMatches, collide)
	}
	if h.env.Device == nil || h.env.Device.FallsBack(err, "a join") {
		hasher := hash.New()
		if collide {
			hasher = hash.Hasher{}
		}
		h.index, err = join.NewIndex(ctx, h.keys, hasher, emptyMatches, h.env.Settings.Threads)
	}
	if err != nil {
		return err
	}
	return h.makeDictionaries()
}

// Release frees the side. It may be called again.
func (h *Held) Release() {
	if h.index != nil {
		h.index.Release()
	}
	h.keys.Release()
	h.rows.Release()
}

// Consumer implements Sink.
func (h *Held) Consumer() Consumer {
	return &holder{
		Held: h, encoder: key.NewEncoder(h.side.Rules, h.side.NullsEqual), keeper: h.keys.Keeper(), writer: h.rows.Writer(),
		run: new(heldRun),
	}
}

type holder struct {
	*Held
	encoder      *key.Encoder
	keeper       join.Keeper
	writer       *rows.Writer
	picked       []*column.Vector
	ticket, size int
	run          *heldRun
}

func (h *holder) Begin() { h.ticket = h.order.ticket() }
func (h *holder) Close() {}

func (h *holder) Push(ctx context.Context, batch *column.Batch) error {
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
	h.run.widest = max(h.run.widest, widestRow(h.picked))
	if h.run.places, err = h.writer.Write(h.run.places, h.picked, batch.Len); err != nil {
		return err
	}
	size := h.writer.Size() + h.keeper.Size()
	h.bytes.Add(int64(size - h.size))
	h.arrived.Add(int64(batch.Len))
	if h.size = size; len(h.run.keys) < morselBatches*h.env.Settings.BatchRows {
		return nil
	}
	return h.submit(ctx, false)
}

func (h *holder) End(ctx context.Context) error { return h.submit(ctx, true) }

func (h *holder) submit(ctx context.Context, last bool) error {
	const rowSize = 24 // a view and a place
	run := h.run
	h.run, _ = h.spare.Get().(*heldRun)
	return h.order.put(ctx, h.ticket, run, max(rowSize*len(run.keys), emptyItemSize), last)
}
