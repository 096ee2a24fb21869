package profile

import (
	"context"
	"encoding/binary"
	"sync"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/expr/aggregates"
	kernel "github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/hash"
)

// This file is the first pass. A cell's key is the number of its series, as a varint, and then its text.

var keyField = column.Field{Type: column.Of(column.Binary)}

func splitKey(key []byte) (series int, cell []byte) {
	number, size := binary.Uvarint(key)
	return int(number), key[size:]
}

// count reads the input, which typing sees too. It returns the groups of each key, how many cells have it, and its first position.
func (r *run) count(ctx context.Context, typing exec.Sink) (*aggregate.Groups, error) {
	distinct := aggregate.NewGroups(r.Env, column.Schema{keyField}, []kernel.Function{kernel.Sum(exec.OrdinalField.Type)}, make([]aggregates.Label, 1))
	all := &counters{run: r, next: distinct.Feed(group.Rows{Keys: []int{0}, Args: map[int][]int{0: {1}}})}
	err := r.groups.grow(1 - min(len(r.Keys), 1))
	if err == nil {
		err = r.Input.Run(ctx, exec.Request{Columns: r.input.Positions()}, exec.Tee{typing, r.locator.Sink(all)})
	}
	for _, c := range all.idle {
		if err == nil {
			err = c.flush(ctx)
		}
		c.cache.Release()
		c.next.Close()
	}
	return distinct, err
}

// counters is the sink whose workers outlast a run, since what they hold must be flushed after the last.
type counters struct {
	*run
	next  exec.Sink
	mutex sync.Mutex
	idle  []*counter
}

func (s *counters) Consumer() exec.Consumer {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.idle) == 0 {
		return &counter{counters: s, next: s.next.Consumer(), cache: group.NewFinder(s.Env.Pool, hash.New()), habits: make([]habit, len(s.columns))}
	}
	c := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return c
}

// counter counts the cells that repeat in a table that stays in cache. Those of a column that hardly repeats go straight on.
type counter struct {
	exec.NoMorsels
	*counters
	next   exec.Consumer
	cache  *group.Finder
	counts []int64
	firsts []int64
	habits []habit // by column

	respeller  column.Respeller
	text, keys column.Builder
	byRow      []uint32 // the groups of a batch
	positions  []int64
	ones       []int64
}

// habit is how many of a column's cells the cache has seen, how many of those were new to it, and how many are still to pass it by.
type habit struct{ seen, fresh, skipping int }

func (c *counter) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.idle = append(c.idle, c)
}

func (c *counter) Push(ctx context.Context, batch *column.Batch) (err error) {
	const mostKeys = 96 << 10
	c.byRow, err = c.groups.find(c.byRow[:0], column.Pick(nil, batch.Columns, c.Keys), exec.RowNumbers(batch))
	for i := 0; i < len(c.columns) && err == nil; i++ {
		if err = c.add(ctx, batch, i); err == nil && (c.cache.Len() > mostKeys || int64(c.cache.Size()) > c.Env.Pool.Limit()/int64(64*c.Env.Settings.Threads) || c.Env.Settings.ForceSpills) {
			err = c.flush(ctx)
		}
	}
	return err
}

func (c *counter) add(ctx context.Context, batch *column.Batch, number int) error {
	v, field := batch.Columns[c.columns[number]], c.input[c.columns[number]]
	if !v.Type.Kind.HasViews() {
		v = c.text.Format(v, column.Of(column.Text))
	} else if present, cell := c.respeller.Present(field.Type.Spelling, gather.Flatten(&c.text, v)); cell != nil {
		return column.BadCell(batch, field.Name, cell)
	} else {
		v = present
	}
	keys, h := c.keysOf(v, number, exec.RowNumbers(batch)), &c.habits[number]
	if h.skipping > 0 {
		for h.skipping -= keys.Len; len(c.ones) < keys.Len; {
			c.ones = append(c.ones, 1)
		}
		return c.pass(ctx, keys, c.ones[:keys.Len], c.positions)
	}
	found, err := c.cache.Find([]*column.Vector{keys}, keys.Len)
	h.seen, h.fresh = h.seen+keys.Len, h.fresh+c.cache.Len()-len(c.counts)
	for i, key := range found {
		if int(key) == len(c.counts) {
			c.counts, c.firsts = append(c.counts, 0), append(c.firsts, c.positions[i])
		}
		c.counts[key]++
	}
	return err
}

// keysOf returns those of the cells that are not null, and sets their positions.
func (c *counter) keysOf(v *column.Vector, number int, positions []int64) *column.Vector {
	out := c.keys.Start(keyField.Type, v.Len-v.NullCount())
	c.positions = column.Resize(c.positions, out.Len)
	keys, at := out.Views(), 0
	for row, view := range v.Views() {
		if v.IsNull(row) {
			continue
		}
		series := uint64(number)
		if len(c.byRow) > 0 {
			series += uint64(c.byRow[row]) * uint64(len(c.columns))
		}
		if series < 0x80 && view.Len() < column.MaxInline { // so the cell moves along by a byte
			keys[at] = column.View{Head: uint64(view.Len()+1) | series<<32 | view.Head>>32<<40, Tail: view.Head>>56 | view.Tail<<8}
		} else {
			c.keys.SetAppended(at, append(binary.AppendUvarint(c.keys.Text(), series), v.Bytes(row)...))
		}
		c.positions[at], at = positions[row], at+1
	}
	return c.keys.Finish()
}

// flush empties the cache, and judges each column by what it made of that.
func (c *counter) flush(ctx context.Context) (err error) {
	for from := 0; from < len(c.counts) && err == nil; from += c.Env.Settings.BatchRows {
		to := min(from+c.Env.Settings.BatchRows, len(c.counts))
		err = c.pass(ctx, c.cache.Keys(column.Schema{keyField}, from, to)[0], c.counts[from:to], c.firsts[from:to])
	}
	for i, h := range c.habits {
		if c.habits[i] = (habit{skipping: h.skipping}); 4*h.fresh > 3*h.seen {
			c.habits[i].skipping = 32 * h.seen
		}
	}
	c.cache.Reset()
	c.counts, c.firsts = c.counts[:0], c.firsts[:0]
	return err
}

func (c *counter) pass(ctx context.Context, keys *column.Vector, counts, firsts []int64) error {
	if keys.Len == 0 {
		return nil
	}
	for i := range keys.Len {
		series, cell := splitKey(keys.Bytes(i))
		if own := &c.letters[series%len(c.columns)]; !hasBothCases(own.Load()) {
			if found := lettersOf(cell); found&^own.Load() != 0 {
				own.Or(found)
			}
		}
	}
	return c.next.Push(ctx, &column.Batch{Len: keys.Len, Columns: []*column.Vector{keys, vectorOf(column.Int64, counts), vectorOf(column.Int64, firsts)}})
}

func vectorOf[T any](kind column.Kind, values []T) *column.Vector {
	return &column.Vector{Type: column.Of(kind), Len: len(values), Data: column.AsBytes(values)}
}

// letterBits has a bit for each small letter of ASCII, and one 32 higher for its capital. Any other byte may be part of either.
var letterBits = func() (bits [256]uint64) {
	for c := range 26 {
		bits['a'+c], bits['A'+c] = 1<<c, 1<<(32+c)
	}
	for c := utf8.RuneSelf; c < len(bits); c++ {
		bits[c] = 1<<31 | 1<<63
	}
	return bits
}()

func lettersOf(cell []byte) (letters uint64) {
	for _, c := range cell {
		letters |= letterBits[c]
	}
	return letters
}

func hasBothCases(letters uint64) bool { return letters&(letters>>32) != 0 }
