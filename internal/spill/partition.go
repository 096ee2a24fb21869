package spill

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
)

// Partition is rows in a store.
type Partition []partitionBlock

// partitionBlock is records, each after its size in four bytes.
type partitionBlock struct {
	Block
	census
}

// partitionEntry is what a block takes in a partition, with the slack of a list that grows.
const partitionEntry = 100

// census counts some rows, and tells whether they have more than one key.
type census struct {
	rows, keyed int    // keyed leaves out those that can match nothing
	hash        uint64 // of one key
	mixed       bool
}

func (c *census) addKey(hash uint64) {
	if !c.mixed {
		c.mixed, c.hash = c.keyed > 0 && c.hash != hash, hash
	}
	c.keyed++
}

func (c *census) add(other census) {
	c.mixed = c.mixed || other.mixed || c.keyed > 0 && other.keyed > 0 && c.hash != other.hash
	if c.rows, c.keyed = c.rows+other.rows, c.keyed+other.keyed; other.keyed > 0 {
		c.hash = other.hash
	}
}

func (s Partition) census() (total census) {
	for _, b := range s {
		total.add(b.census)
	}
	return total
}

// Rows returns the number of rows.
func (s Partition) Rows() int { return s.census().rows }

// Splits reports whether the rows have more than one key, so that partitioning can part them.
func (s Partition) Splits() bool { return s.census().mixed }

// Repeats reports, of a partition that does not split, whether its one key is in several rows.
func (s Partition) Repeats() bool { return s.census().keyed > 1 }

// Split cuts the partition into pieces that can each be loaded in about the given bytes, if a row takes perRow beyond its cells.
// There is always at least one.
func (s Partition) Split(allowance int64, perRow int) (pieces []Partition) {
	from, size := 0, int64(0)
	for i, b := range s {
		// Half as much again allows for long keys, which are held twice.
		cost := int64(b.Size + b.Size/2 + b.rows*perRow)
		if size += cost; size > allowance && i > from {
			pieces, from, size = append(pieces, s[from:i:i]), i, cost
		}
	}
	return append(pieces, s[from:])
}

// firstRows returns the number of rows before each block, and then of all.
func (s Partition) firstRows() []int64 {
	firsts := make([]int64, len(s)+1)
	for i, b := range s {
		firsts[i+1] = firsts[i] + int64(b.rows)
	}
	return firsts
}

// Source returns the rows, which have the given schema. With numbered, a last column counts them from 0.
func (s Partition) Source(env exec.Env, schema column.Schema, numbered bool) format.Source {
	const morselBatches = 8
	firstRows, batchRows := s.firstRows(), env.Settings.BatchRows
	blockBatches := int(firstRows[len(s)]) / max(len(s), 1) / batchRows
	return exec.Ranges(0, len(s), max(morselBatches/max(blockBatches, 1), 1), func() exec.ReadRange {
		reader := newBlockReader(env, schema)
		var numbers column.Builder
		return func(from, to int, push exec.Push) error {
			defer reader.arena.Release()
			ahead := s[:min(to+prefetchBlocks, len(s))]
			if from > 0 {
				ahead = ahead[min(from+prefetchBlocks, len(s)):]
			}
			for _, b := range ahead {
				b.prefetch()
			}
			for i := from; i < to; i++ {
				if err := reader.load(s[i].Block); err != nil {
					return err
				}
				for row := 0; row < s[i].rows; row += batchRows {
					batch := reader.unpack(reader.places[row:min(row+batchRows, s[i].rows)])
					if numbered {
						batch.Columns = append(slices.Clip(batch.Columns), exec.CountFrom(&numbers, firstRows[i]+int64(row), batch.Len))
					}
					if err := push(batch); err != nil {
						return err
					}
				}
			}
			return nil
		}
	})
}

// Size returns the bytes of the records.
func (s Partition) Size() (bytes int64) {
	for _, b := range s {
		bytes += int64(b.Size)
	}
	return bytes
}
