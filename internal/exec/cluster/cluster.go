// Package cluster has the operator that finds the rows which are likely to be one thing.
package cluster

import (
	"context"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/similar"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/spill"
)

// Cluster gives its input's rows, each with the number of its cluster last. Only rows that have equal keys can share one.
type Cluster struct {
	exec.Unary
	Env           exec.Env
	Keys, Similar []int
	MinScore      float64
	Fields        column.Schema
	// rows and clusters are the counts of the latest run.
	rows, clusters int64
	weakest        []spec.ScoredPair
}

// Schema implements exec.Operator.
func (n *Cluster) Schema() column.Schema { return n.Fields }

// Notes tells what the latest run found.
func (n *Cluster) Notes() []diag.Text {
	if n.rows == 0 {
		return nil
	}
	notes := []diag.Text{diag.Textf("dedup found %s among %s", diag.Count(n.clusters, "cluster"), diag.Count(n.rows, "row"))}
	for _, p := range n.weakest {
		if p.Score < similar.Sure {
			notes = append(notes, diag.Textf("with a score of only %.3f, it took %s for %s", p.Score, diag.Quote(strings.Join(p.Left, " ")), diag.Quote(strings.Join(p.Right, " "))))
		}
	}
	return notes
}

// Run implements exec.Operator.
func (n *Cluster) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	rows, index := spill.NewBuffer(n.Env, n.Input.Schema()), similar.NewIndex(n.Env.Pool)
	defer rows.Release()
	defer index.Release()
	if err := n.Input.Run(ctx, exec.Request{Columns: n.Input.Schema().Positions()}, rows); err != nil {
		return err
	}
	rows.Seal()
	if err := n.fill(ctx, index, rows); err != nil {
		return err
	}
	var numbers []int64
	defer func() { memory.Free(n.Env.Pool, numbers) }()
	if err := n.number(ctx, index, &numbers); err != nil {
		return err
	}
	index.Release()
	batchRows := n.Env.Settings.BatchRows
	return exec.Run(ctx, n.Env, exec.Ranges(0, len(numbers), exec.MorselBatches*batchRows, func() exec.ReadRange {
		var places []int64
		return func(from, to int, push func(*column.Batch) error) (err error) {
			for ; from < to && err == nil; from += batchRows {
				own := numbers[from:min(from+batchRows, to)]
				places = column.Resize(places, len(own))
				for i := range places {
					places[i] = int64(from + i)
				}
				err = push(&column.Batch{Len: len(own), Columns: []*column.Vector{integers(own), integers(places)}})
			}
			return err
		}
	}), rows.Beside(exec.Pick(want.Columns, sink)))
}

func integers(values []int64) *column.Vector {
	return &column.Vector{Type: column.Of(column.Int64), Len: len(values), Data: column.AsBytes(values)}
}

func (n *Cluster) fill(ctx context.Context, index *similar.Index, rows *spill.Buffer) error {
	finder := group.NewFinder(n.Env.Pool, hash.New())
	defer finder.Release()
	var cells similar.Cells
	var blocks []uint32
	err := exec.ReadInOrder(ctx, rows.Source(0, rows.Len()), func(batch *column.Batch) (err error) {
		columns := column.Pick(nil, batch.Columns, n.Similar)
		if len(n.Keys) == 0 {
			blocks = column.Resize(blocks, batch.Len) // which stay 0
		} else {
			blocks, err = finder.Find(column.Pick(nil, batch.Columns, n.Keys), batch.Len)
		}
		for row := 0; row < batch.Len && err == nil; row++ {
			err = index.Add(blocks[row], cells.Of(columns, row))
		}
		return err
	})
	if err != nil {
		return err
	}
	return index.Finish(true)
}

func (n *Cluster) number(ctx context.Context, index *similar.Index, numbers *[]int64) error {
	const step = 1 << 10
	clusters, err := similar.NewClusters(index, n.MinScore)
	defer clusters.Release()
	if err != nil {
		return err
	}
	if err := exec.Run(ctx, n.Env, exec.Ranges(0, index.Len(), step, func() exec.ReadRange {
		searcher := index.Searcher()
		return func(from, to int, _ func(*column.Batch) error) error {
			for record := from; record < to; record++ {
				clusters.Link(searcher, uint32(record))
			}
			return ctx.Err()
		}
	}), new(exec.Count)); err != nil {
		return err
	}
	n.rows, n.clusters = 0, 0
	defer func() { n.weakest = clusters.Weakest() }()
	return clusters.Number(ctx, func(cluster int64) error {
		n.rows, n.clusters = n.rows+1, max(n.clusters, cluster)
		err := memory.Grow(n.Env.Pool, numbers, 1)
		if err == nil {
			*numbers = append(*numbers, cluster)
		}
		return err
	})
}
