package join

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	kernel "github.com/tenon/tenon/internal/kernel/join"
)

// Closest is the sink that finds, for an as-of join of a build side in blocks, which block has each probe row's match.
// Its batches are the probe's coordinate, the coordinate that it found in the current block, and the probe row's number.
type Closest struct {
	Rule  *kernel.AsOf
	Block int32 // counts from 1
	// By probe row: the best block so far, or 0, and its coordinate.
	Winners     []int32
	Coordinates []column.Coordinate
}

// Consumer implements Sink. Workers can share it, since no two have the same row.
func (c *Closest) Consumer() exec.Consumer { return exec.SinkFunc(c.push).Consumer() }

func (c *Closest) push(_ context.Context, batch *column.Batch) error {
	coordinate := func(position, i int) column.Coordinate {
		v, i := batch.Columns[position].Entry(i)
		return column.Values[column.Coordinate](v)[i]
	}
	for i, row := range exec.RowNumbers(batch) {
		if found := coordinate(1, i); c.Winners[row] == 0 || c.Rule.Replaces(coordinate(0, i), c.Coordinates[row], found) {
			c.Winners[row], c.Coordinates[row] = c.Block, found
		}
	}
	return nil
}
