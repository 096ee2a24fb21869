package spill

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
)

// Partition is rows in a store, in order.
type Partition []partitionBlock

// partitionBlock is records, each after its size in four bytes.
type partitionBlock struct {
	Block
	ticket int64
	census
}

// census counts some rows, and tells whether they have more than one key.
type census struct {
	rows, keyed int    // keyed leaves out those that can match nothing
	hash        uint64 // of one key
	mixed       bool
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
func (s Partition) Split(allowance int64, perRow int) []Partition {
	pieces, size := []Partition{nil}, int64(0)
	for _, b := range s {
		// Half as much again allows for long keys, which are held twice.
		cost := int64(b.Size + b.Size/2 + b.rows*perRow)
		if size += cost; size > allowance && size > cost {
			pieces, size = append(pieces, nil), cost
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], b)
	}
	return pieces
}

// Source returns the rows, which have the given schema. With numbered, a last column counts them from 0.
func (s Partition) Source(env exec.Env, schema column.Schema, numbered bool) format.Source {
	const morselBlocks = 8
	firstRows := make([]int, len(s)+1)
	for i, b := range s {
		firstRows[i+1] = firstRows[i] + b.rows
	}
	return exec.Ranges(0, len(s), morselBlocks, func() exec.ReadRange {
		reader := newBlockReader(env, schema)
		var numbers column.Builder
		return func(from, to int, push exec.Push) error {
			defer reader.arena.Release()
			for i := from; i < to; i++ {
				batch, err := reader.read(s[i].Block)
				if err != nil {
					return err
				}
				if numbered {
					batch.Columns = append(slices.Clip(batch.Columns), exec.CountFrom(&numbers, int64(firstRows[i]), batch.Len))
				}
				if err := push(batch); err != nil {
					return err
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
