package sort

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// Input is an input of a merge: rows that are said to be in order, and are checked as they come.
type Input struct {
	Schema column.Schema
	Keys   []int      // positions in Schema
	Rules  []key.Rule // of a join, or nil
	// Orders and Types are for the first of Keys. A key converts to its type before it is compared.
	Orders []key.Order
	Types  []column.Type
	// Hint says what to do about rows that are out of order.
	Hint diag.Text
	Run  func(context.Context, exec.Sink) error
	// kinds, if not nil, makes null and empty keys take their place in the order too. It has each key's key.CellKinds.
	kinds []atomic.Uint32

	puller
	last []byte // the latest key
}

// NewInput returns one in which null and empty keys have their place in the order, as a sort leaves them.
func NewInput(schema column.Schema, keys []key.SortKey, hint diag.Text) *Input {
	in := &Input{Schema: schema, Hint: hint, kinds: make([]atomic.Uint32, len(keys))}
	for _, k := range keys {
		in.Keys, in.Orders, in.Types = append(in.Keys, k.Position), append(in.Orders, k.Order), append(in.Types, schema[k.Position].Type)
	}
	return in
}

// Start begins reading. stop must follow.
func (in *Input) Start(ctx context.Context, env exec.Env) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	// A bundle has at least one batch, which in a wide table is more than its share.
	ahead := min(env.Pool.Limit()/int64(64*16*len(in.Schema)*env.Settings.BatchRows+1), 4)
	in.bundles, in.bundleBytes, in.last = make(chan []*chunk, ahead), pieceBytes(env)/2+1, []byte{}
	order := exec.NewSequencer(exec.WaitingRoom(env, 8<<20), func(c *chunk) error { return in.check(ctx, c) })
	go func() {
		defer close(in.bundles)
		defer diag.Recover(&in.err)
		if in.err = in.Run(ctx, chunking{in, env, order}); in.err == nil {
			in.err = in.flush(ctx)
		}
	}()
	return func() {
		cancel()
		for bundle := range in.bundles {
			in.pending = append(in.pending, bundle...)
		}
		for _, c := range slices.Concat(in.pending, in.unsent) {
			c.release()
		}
	}
}

func (in *Input) check(ctx context.Context, c *chunk) error {
	if c == nil {
		return nil
	}
	if c.floor = in.last; c.first != nil {
		if bytes.Compare(c.first, in.last) < 0 {
			return c.fault(in.last)
		}
		in.last = bytes.Clone(c.key(c.batch.Len - 1))
	}
	return in.send(ctx, c)
}

type chunking struct {
	in    *Input
	env   exec.Env
	order *exec.Sequencer[*chunk]
}

func (c chunking) Consumer() exec.Consumer {
	n := len(c.in.Orders)
	return &chunker{chunking: c, converters: make([]exec.Converter, n), respellers: make([]column.Respeller, n), keys: make([]*column.Vector, n)}
}

type chunker struct {
	chunking
	ticket     int
	converters []exec.Converter
	respellers []column.Respeller
	keys       []*column.Vector
	current    []key.Order // of the latest batch
	bytes      []byte
	ends       []uint32
	arena      *memory.Arena
	users      *atomic.Int32
}

func (c *chunker) Begin() { c.ticket = c.order.Ticket() }

func (c *chunker) End(ctx context.Context) error {
	return c.order.Put(ctx, c.ticket, nil, exec.EmptyItemSize, true)
}

func (c *chunker) Close() {
	if c.arena != nil {
		(&chunk{arena: c.arena, users: c.users}).release()
		c.arena = nil
	}
}

func (c *chunker) Push(ctx context.Context, batch *column.Batch) error {
	first, err := c.encode(batch)
	if err != nil {
		return err
	}
	if c.arena == nil || c.arena.Size() > pieceBytes(c.env)/2 {
		c.Close()
		c.arena, c.users = memory.NewArena(c.env.Pool), new(atomic.Int32)
		c.users.Add(1)
	}
	out, before := &chunk{arena: c.arena, users: c.users}, c.arena.Allocated()
	if out.batch, err = gather.Clone(c.arena, batch); err != nil {
		return err
	}
	both, err := c.arena.Alloc(4*len(c.ends) + len(c.bytes))
	if err != nil {
		return err
	}
	n := copy(both, column.AsBytes(c.ends))
	copy(both[n:], c.bytes)
	out.ends, out.keys, out.size = column.As[uint32](both[:n]), both[n:], c.arena.Allocated()-before
	if first >= 0 {
		out.first, out.fault = out.key(first), c.disorder(batch, first)
	}
	c.users.Add(1)
	return c.order.Put(ctx, c.ticket, out, max(out.size, exec.EmptyItemSize), false)
}

// encode sets each row's key, and returns the first row that has one, or -1. A row that can match nothing may stand
// anywhere, so it takes the key of the row before it.
func (c *chunker) encode(batch *column.Batch) (first int, err error) {
	for i := range c.keys {
		var failure *diag.Error
		field := column.Field{Name: c.in.Schema[c.in.Keys[i]].Name, Type: c.in.Types[i]}
		if field.Type.Untyped() {
			field.Type = column.Of(column.Text)
		}
		plain, cell := c.respell(i, batch.Columns[c.in.Keys[i]])
		if cell != nil {
			return 0, column.BadCell(batch, field.Name, cell)
		}
		c.converters[i].Caster.RefusePadded = true
		if c.keys[i], failure = c.converters[i].Convert(plain, field, batch); failure != nil {
			return 0, column.OrNull(failure, opt.KeyType.Pass())
		}
	}
	if c.current, err = c.orders(batch); err != nil {
		return 0, err
	}
	c.bytes, c.ends, first = c.bytes[:0], append(c.ends[:0], 0), -1
	var previous []byte
	for row := range batch.Len {
		start := len(c.bytes)
		if c.in.kinds == nil && slices.ContainsFunc(c.in.Keys[:len(c.keys)], func(position int) bool { return isEmpty(batch.Columns[position], row) }) {
			c.bytes = append(c.bytes, previous...)
		} else {
			for i, v := range c.keys {
				c.bytes = c.current[i].Append(c.bytes, v, row)
			}
			if bytes.Compare(c.bytes[start:], previous) < 0 {
				return 0, c.disorder(batch, row)(previous)
			}
			if first < 0 && len(c.keys) > 0 {
				first = row
			}
		}
		previous, c.ends = c.bytes[start:], append(c.ends, uint32(len(c.bytes)))
	}
	return first, nil
}

// respell returns a key in the plain spelling, if it is ordered by value.
func (c *chunker) respell(i int, v *column.Vector) (*column.Vector, *column.CellError) {
	spelling := c.in.Schema[c.in.Keys[i]].Type.Spelling
	if c.in.Rules != nil {
		if !c.in.Rules[i].IsText() {
			return c.in.Rules[i].Plain(&c.respellers[i], v)
		}
		spelling = c.in.Types[i].Spelling // of both sides, so that a cell has one place in both orders
	}
	return c.respellers[i].Ordered(spelling, v, nil)
}

// orders puts untyped text in order of time if its cells are times. Rows cannot wait to see whether all are, so it is an
// error if only some are.
func (c *chunker) orders(batch *column.Batch) ([]key.Order, error) {
	orders := slices.Clone(c.in.Orders)
	for i := range c.in.kinds {
		v, kinds := c.keys[i], key.CellKinds(c.in.kinds[i].Load())
		for row := 0; row < v.Len && v.Type.Kind == column.Text; row++ {
			flat, entry := v.Entry(row)
			if v.IsNull(row) || kinds|key.KindOf(flat.Bytes(entry)) == kinds {
				continue
			}
			kinds = key.KindOf(flat.Bytes(entry))
			if kinds |= key.CellKinds(c.in.kinds[i].Or(uint32(kinds))); kinds.Mixed() {
				name := c.in.Schema[c.in.Keys[i]].Name
				cell := &column.CellError{Row: row, Text: string(flat.Bytes(entry)), Problem: "is not like the other keys: all or none must be times, and all or none of those have a zone"}
				return nil, column.BadCell(batch, name, cell).Hintf("to merge by bytes, %v", opt.Declare(name, "text"))
			}
		}
		orders[i].AsDateTimes = kinds.AllDateTimes()
	}
	return orders, nil
}

func isEmpty(v *column.Vector, row int) bool {
	if v.IsNull(row) || !v.Type.Kind.HasViews() {
		return v.IsNull(row)
	}
	flat, entry := v.Entry(row)
	return flat.Views()[entry].Len() == 0
}

// disorder returns what blames a row, which may be gone by then, for coming after a key: by the first column in which they differ.
func (c *chunker) disorder(batch *column.Batch, row int) func(previous []byte) error {
	in, place := c.in, batch.Locate(row)
	var parts, cells [][]byte
	for i, v := range c.keys {
		parts, cells = append(parts, c.current[i].Append(nil, v, row)), append(cells, column.AppendText(nil, batch.Columns[in.Keys[i]], row))
	}
	return func(previous []byte) error {
		i, problem := 0, diag.Text("is out of order")
		for ; i < len(parts)-1 && bytes.HasPrefix(previous, parts[i]); i++ {
			previous, problem = previous[len(parts[i]):], diag.Textf("is out of order among the rows whose %q is %s", in.Schema[in.Keys[i]].Name, diag.Quote(string(cells[i])))
		}
		return column.BadCell(new(column.Batch), in.Schema[in.Keys[i]].Name, &column.CellError{Text: string(cells[i]), Problem: problem}).At(place).Hintf("%s", in.Hint)
	}
}
