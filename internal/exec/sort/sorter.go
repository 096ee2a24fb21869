// Package sort has the operators that put rows in order, and those that read rows that are in order.
package sort

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/radix"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spill"
)

// Sorter is the sink that takes rows in any amount and gives them back sorted, stably.
//
// Each worker sorts what it gets into runs, which go to a store. The keys are then cut into ranges of equal size, and any
// worker makes a morsel of one range, from the blocks of every run that reach into it. It is the same in memory and on disk.
//
// Feed it, call Emit, and in any case Release.
type Sorter struct {
	// Numbered makes rows that tie go by the ordinals in their first column, and not by their arrival.
	Numbered bool

	env      exec.Env
	schema   column.Schema
	keys     []key.SortKey
	ordinals bool            // the columns after schema's make the key, in place of keys
	kinds    []atomic.Uint32 // by key: the key.CellKinds of a Text column so far
	// runBytes is what one worker sorts at once. A run's blocks are small enough that a range may reach into many runs.
	runBytes, blockBytes int
	order                sortEntries

	tickets atomic.Uint64
	mutex   sync.Mutex
	store   *spill.Store
	runs    []sortedRun
	idle    []*runMaker // with rows that are not yet in a run
}

type sortedRun struct {
	blocks []sortedBlock
	keys   []key.SortKey // as they were understood when the run was made
}

// NewSorter returns an empty sort of batches of the given schema.
func NewSorter(env exec.Env, schema column.Schema, keys []key.SortKey) *Sorter {
	s := &Sorter{env: env, schema: schema, keys: keys, kinds: make([]atomic.Uint32, len(keys)), store: spill.NewStore(env), order: sortOnCPU}
	s.runBytes = runBytes(env)
	if s.blockBytes = min(max(s.runBytes/1024, 1<<10), 16<<10); env.Settings.ForceSpills {
		s.runBytes, s.blockBytes = 1<<10, 1<<6
	}
	return s
}

// runBytes returns what one worker may sort at once. Many threads take a larger share, since runs of under 1 MB have few blocks.
func runBytes(env exec.Env) int {
	share := env.Pool.Limit() / int64(16*env.Settings.Threads)
	return int(min(16<<20, max(share, min(2*share, 1<<20))))
}

func appendOrdinal(dst []byte, columns []*column.Vector, row int) []byte {
	c := 0
	for columns[c].IsNull(row) {
		c++
	}
	v, row := columns[c].Entry(row)
	return binary.BigEndian.AppendUint64(dst, uint64(c)<<63|column.Values[uint64](v)[row])
}

// Assume says, before Emit, what the cells of untyped keys are elsewhere. Kinds is by key.
func (s *Sorter) Assume(kinds []key.CellKinds) {
	for i, k := range kinds {
		s.kinds[i].Or(uint32(k))
	}
}

// UseDevice lets a sort that has no rows yet use the run's GPU, if there is one, for as long as ctx lasts.
func (s *Sorter) UseDevice(ctx context.Context) {
	if s.env.Device != nil {
		s.order = func(entries, spare []radix.Entry, deepen radix.Deepen) error {
			return gpu.Sort(ctx, s.env.Device, exec.DeviceRows(s.env), entries, spare, deepen)
		}
	}
}

// currentKeys orders a Text column by time for as long as every cell seen has been one.
func (s *Sorter) currentKeys(dst []key.SortKey) []key.SortKey {
	dst = append(dst[:0], s.keys...)
	for i := range dst {
		dst[i].AsDateTimes = s.isTimed(i)
	}
	return dst
}

func (s *Sorter) isTimed(i int) bool {
	return !s.keys[i].ByBytes && s.schema[s.keys[i].Position].Type.Untyped() && key.CellKinds(s.kinds[i].Load()).AllDateTimes()
}

// Consumer implements Sink.
func (s *Sorter) Consumer() exec.Consumer { return s.runMaker() }

func (s *Sorter) runMaker() *runMaker {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if n := len(s.idle); n > 0 {
		m := s.idle[n-1]
		s.idle = s.idle[:n-1]
		return m
	}
	return &runMaker{Sorter: s, records: records{pool: s.env.Pool}, arena: memory.NewArena(s.env.Pool)}
}

// runMaker is one worker's rows that are not yet in a run.
type runMaker struct {
	*Sorter
	records records
	arena   *memory.Arena
	size    int
	packer  rows.Packer
	ordinal uint64

	used, wanted []key.SortKey
	arrivals     []uint64
	made         key.SortKeys
	plain        key.Plain
}

func (m *runMaker) Begin()                    { m.ordinal = m.tickets.Add(1) << 32 }
func (m *runMaker) End(context.Context) error { return nil }

func (m *runMaker) Close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.idle = append(m.idle, m)
}

func (m *runMaker) Push(_ context.Context, batch *column.Batch) error {
	plain, err := m.admit(batch)
	if err != nil {
		return err
	}
	return m.addKeyed(batch, plain)
}

// admit notes the kinds of a new batch's cells, sets its arrivals, and respells it.
func (m *runMaker) admit(batch *column.Batch) (*column.Batch, error) {
	plain, err := m.respell(batch)
	if err != nil {
		return nil, err
	}
	for i, k := range m.keys {
		if v := plain.Columns[k.Position]; v.Type.Kind == column.Text && !k.ByBytes {
			m.kinds[i].Or(uint32(key.CellKinds(m.kinds[i].Load()).With(v)))
		}
	}
	m.arrivals = column.Resize(m.arrivals, batch.Len)
	for i, arrivals, first := 0, m.arrivals, m.ordinal; i < len(arrivals); i++ {
		arrivals[i] = first + uint64(i)
	}
	if m.Numbered {
		copy(m.arrivals, column.Values[uint64](batch.Columns[0]))
	}
	m.ordinal += uint64(batch.Len)
	return plain, nil
}

// respell returns a batch with its keys as they are ordered.
func (m *runMaker) respell(batch *column.Batch) (*column.Batch, error) {
	plain, fault := m.plain.Of(batch, m.schema, m.keys)
	if fault != nil {
		return nil, column.BadCell(batch, m.schema[m.keys[fault.Part].Position].Name, fault.Cell)
	}
	return plain, nil
}

// add takes in a batch, whose arrivals have been set.
func (m *runMaker) add(batch *column.Batch) error {
	plain, err := m.respell(batch)
	if err != nil {
		return err
	}
	return m.addKeyed(batch, plain)
}

func (m *runMaker) addKeyed(batch, plain *column.Batch) error {
	if m.wanted = m.currentKeys(m.wanted); !slices.Equal(m.wanted, m.used) || m.size >= m.runBytes {
		if err := m.flush(); err != nil {
			return err
		}
		m.used = slices.Clone(m.wanted)
	}
	if m.ordinals {
		m.made.Make(batch.Len, m.arrivals, func(dst []byte, row int) []byte { return appendOrdinal(dst, batch.Columns[len(m.schema):], row) })
	} else {
		m.made.Of(plain, m.used, m.arrivals)
	}
	size, err := m.packer.Load(batch.Columns[:len(m.schema)], batch.Len)
	if err != nil {
		return err
	}
	block, err := m.arena.Alloc(size + len(m.made.Bytes) + recordHeader*batch.Len + spill.Padding)
	if err == nil {
		err = m.records.reserve(batch.Len)
	}
	if err != nil {
		return err
	}
	m.records.blocks = append(m.records.blocks, block)
	at, keyStart := 0, 0
	for i, keyEnd := range m.made.Ends {
		end := m.packer.Put(block, at+recordHeader+copy(block[at+recordHeader:], m.made.Bytes[keyStart:keyEnd]), i)
		binary.LittleEndian.PutUint64(block[at:], uint64(end-at)|uint64(keyEnd-keyStart)<<32)
		m.records.add(len(m.records.blocks)-1, at)
		at, keyStart = end, keyEnd
	}
	m.arena.Shrink(at + spill.Padding)
	m.size += at + 2*16*batch.Len // with two entries for each
	return nil
}

func (m *runMaker) flush() error {
	if len(m.records.entries) == 0 {
		return nil
	}
	if err := m.records.sort(m.order); err != nil {
		return err
	}
	blocks, err := m.records.save(m.store, m.blockBytes)
	m.records.reset()
	m.arena.Release()
	m.size = 0
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.runs = append(m.runs, sortedRun{blocks, m.used})
	return err
}

func (m *runMaker) release() {
	m.records.release()
	m.arena.Release()
}

// Release frees the sort.
func (s *Sorter) Release() {
	for _, m := range s.idle {
		m.release()
	}
	s.idle = nil
	s.store.Release()
}
