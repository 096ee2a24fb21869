package group

import (
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
)

// Table is groups, each with the ordinal of its first row and a state for each function. It serves one goroutine, and
// each batch that it returns is valid until the next call.
type Table struct {
	finder       *Finder
	accumulators []aggregate.Accumulator
	firsts       []int64 // inverted, so that 0 is after every row
	unindexed    *column.Vector
	keys         column.Schema
	ordinals     column.Builder
	args         []*column.Vector
	batch        column.Batch
}

// Rows says what a batch of rows is to a table.
type Rows struct {
	Keys []int
	// Args has the positions of the arguments of each function that the rows are for, by its number.
	Args map[int][]int
	// Late rows are for groups that other rows have placed in order.
	Late bool
}

// NewTable returns a table of no groups.
func NewTable(pool *memory.Pool, hasher hash.Hasher, keys column.Schema, functions []aggregate.Function) *Table {
	t := &Table{finder: NewFinder(pool, hasher), keys: keys}
	for _, f := range functions {
		t.accumulators = append(t.accumulators, f.Accumulator(pool))
	}
	return t
}

// StateSchema returns the columns of States: the key, the first ordinal, and then each function's state.
func StateSchema(functions int) column.Schema {
	schema := make(column.Schema, 2+functions)
	for i := range schema {
		schema[i].Type = column.Of(column.Binary)
	}
	schema[1].Type = column.Of(column.Int64)
	return schema
}

// Len returns the number of groups.
func (t *Table) Len() int { return len(t.firsts) }

// Size returns the bytes in use.
func (t *Table) Size() int {
	size := t.finder.Size() + 8*len(t.firsts)
	for _, a := range t.accumulators {
		size += a.Size()
	}
	return size
}

// Reset leaves no groups.
func (t *Table) Reset() {
	if t.finder.Len() > 0 {
		t.finder.Reset()
	}
	t.firsts, t.unindexed = t.firsts[:0], nil
	for _, a := range t.accumulators {
		a.Reset()
	}
}

// Release frees the table.
func (t *Table) Release() {
	t.finder.Release()
	memory.Free(t.finder.pool, t.firsts)
	t.firsts = nil
	for _, a := range t.accumulators {
		a.Release()
	}
}

// Add adds rows whose last column is their ordinals, which ascend unless the rows are late. A function's error is an *aggregate.Failure.
func (t *Table) Add(batch *column.Batch, as *Rows) error {
	t.args = column.Pick(t.args, batch.Columns, as.Keys)
	groups, err := t.finder.Find(t.args, batch.Len)
	if err != nil {
		return err
	}
	return t.add(groups, t.finder.Len(), batch, as)
}

// Lift is Add for an empty table that makes a group of each row, and is then good only for States and Reset.
func (t *Table) Lift(batch *column.Batch, as *Rows) (err error) {
	f := t.finder
	t.args, f.groups = column.Pick(t.args, batch.Columns, as.Keys), gather.Range(f.groups, 0, batch.Len)
	if t.unindexed, err = f.encoder.Encode(t.args, batch.Len); err != nil {
		return err
	}
	return t.add(f.groups, batch.Len, batch, as)
}

func (t *Table) add(groups []uint32, n int, batch *column.Batch, as *Rows) error {
	next := t.Len()
	if err := t.grow(n); err != nil {
		return err
	}
	ordinals := column.Values[int64](batch.Columns[len(batch.Columns)-1])
	for row := 0; next < n && !as.Late; row++ { // groups are numbered as they appear
		t.firsts[next] = math.MaxInt64 - ordinals[row]
		next += int(isZero(uint64(int(groups[row]) - next)))
	}
	for i, a := range t.accumulators {
		if positions, ok := as.Args[i]; ok {
			t.args = column.Pick(t.args, batch.Columns, positions)
			if err := a.Add(groups, t.args, ordinals); err != nil {
				return &aggregate.Failure{Function: i, Err: err}
			}
		}
	}
	return nil
}

func (t *Table) place(groups []uint32, ordinals []int64) {
	firsts := t.firsts
	for i, group := range groups {
		if inverted := math.MaxInt64 - ordinals[i]; inverted > firsts[group] {
			firsts[group] = inverted
		}
	}
}

func (t *Table) grow(n int) error {
	err := memory.Extend(t.finder.pool, &t.firsts, n)
	for i := 0; i < len(t.accumulators) && err == nil; i++ {
		err = t.accumulators[i].Grow(n)
	}
	return err
}

// Merge adds states from a table of the same functions.
func (t *Table) Merge(states *column.Batch) error {
	f := t.finder
	f.groups = column.Resize(f.groups, states.Len)
	err := f.assign(f.groups, states.Columns[0])
	if err == nil {
		err = t.grow(f.Len())
	}
	if err == nil {
		t.place(f.groups, column.Values[int64](states.Columns[1]))
	}
	for i := 0; i < len(t.accumulators) && err == nil; i++ {
		err = t.accumulators[i].Merge(f.groups, states.Columns[2+i])
	}
	return err
}

func (t *Table) firstOrdinals(from, to int) *column.Vector {
	v := t.ordinals.Start(column.Of(column.Int64), to-from)
	for i, values := 0, column.Values[int64](v); i < len(values); i++ {
		values[i] = math.MaxInt64 - t.firsts[from+i]
	}
	return v
}

// States returns some groups in the columns of StateSchema.
func (t *Table) States(from, to int) *column.Batch {
	keys := t.unindexed
	if keys == nil {
		keys = t.finder.slice(0, t.Len())
	}
	t.batch = column.Batch{Len: to - from, Columns: append(t.batch.Columns[:0], keys.Slice(from, to), t.firstOrdinals(from, to))}
	for _, a := range t.accumulators {
		t.batch.Columns = append(t.batch.Columns, a.States(from, to))
	}
	return &t.batch
}

// Results returns some groups' keys, in which floats are canonical, then the functions' values, and last the first
// ordinals. A function's error is an *aggregate.Failure.
func (t *Table) Results(from, to int) (*column.Batch, error) {
	keys := t.finder.Keys(t.keys, from, to)
	t.batch = column.Batch{Len: to - from, Columns: append(t.batch.Columns[:0], keys...)}
	for i, a := range t.accumulators {
		v, err := a.Results(from, to)
		if err != nil {
			return nil, &aggregate.Failure{Function: i, Err: err}
		}
		t.batch.Columns = append(t.batch.Columns, v)
	}
	t.batch.Columns = append(t.batch.Columns, t.firstOrdinals(from, to))
	return &t.batch, nil
}
