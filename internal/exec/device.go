package exec

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/radix"
)

// This file has the choices between a kernel and its twin on the GPU, for the steps that are not joins.

// DeviceRows returns the fewest rows that are worth a trip to the GPU. It follows the size of a batch, so that tests with
// small batches get there too.
func DeviceRows(env Env) int { return max(env.Settings.BatchRows/32, 2) }

func worthATrip(env Env, rows int) bool { return env.Device != nil && rows >= DeviceRows(env) }

// sortEntries is radix.Sort or its twin.
type sortEntries func(entries, spare []radix.Entry, deepen radix.Deepen) error

func sortOnCPU(entries, spare []radix.Entry, deepen radix.Deepen) error {
	radix.Sort(entries, spare, deepen)
	return nil
}

// UseDevice lets a sort that has no rows yet use the run's GPU, if there is one, for as long as ctx lasts.
func (s *Sort) UseDevice(ctx context.Context) {
	if s.env.Device != nil {
		s.order = func(entries, spare []radix.Entry, deepen radix.Deepen) error {
			return gpu.Sort(ctx, s.env.Device, DeviceRows(s.env), entries, spare, deepen)
		}
	}
}

// FeedByDevice is Feed for rows that are not late. If the run has a GPU, that sums up each batch first.
func (g *Group) FeedByDevice(rows group.Rows) Sink {
	feed := g.Feed(rows).(groupFeed)
	feed.byDevice = true
	return feed
}

// add adds a batch to the worker's table.
func (w *groupWorker) add(ctx context.Context, batch *column.Batch) error {
	if w.byDevice && worthATrip(w.env, batch.Len) {
		if w.summariser == nil {
			w.summariser = gpu.NewSummariser(w.env.Device, w.functions, w.env.Settings.CollideHashes)
		}
		summary, err := w.summariser.Summarise(ctx, batch, w.feed)
		if err == nil {
			return w.table.AddSummary(batch, w.feed, summary)
		} else if !w.env.Device.FallsBack(err, "a group") {
			return err
		}
	}
	return w.table.Add(batch, w.feed)
}

// deviceFilterer is a filterer that leaves the choosing and moving of rows to the GPU.
type deviceFilterer struct {
	*filterer
	env    Env
	filter gpu.Filter
}

func (f *deviceFilterer) Push(ctx context.Context, batch *column.Batch) error {
	if !worthATrip(f.env, batch.Len) {
		return f.filterer.Push(ctx, batch)
	}
	truth, err := f.evaluator.Evaluate(batch)
	if err != nil {
		return err
	}
	f.kept = column.Batch{Len: batch.Len, Columns: column.Pick(f.kept.Columns, batch.Columns, f.keep), Origin: batch.Origin}
	kept, err := f.filter.Keep(ctx, f.env.Device, &f.kept, truth)
	if f.env.Device.FallsBack(err, "a filter") {
		return f.filterer.Push(ctx, batch)
	} else if err != nil || kept.Len == 0 {
		return err
	}
	return f.Consumer.Push(ctx, kept)
}

// SparkParts finds the parts that Spark puts rows in. It serves one goroutine.
type SparkParts struct {
	Env    Env
	device gpu.Partitioner
}

// Assign sets each of parts to one of n, by the hash of a row of keys.
func (s *SparkParts) Assign(ctx context.Context, parts []int32, keys []*column.Vector, n int) error {
	onDevice := worthATrip(s.Env, len(parts))
	for _, v := range keys {
		onDevice = onDevice && gpu.Hashes(v.Type)
	}
	if onDevice {
		if err := s.device.Assign(ctx, s.Env.Device, parts, keys, hash.SparkSeed, n); !s.Env.Device.FallsBack(err, "a hash partition") {
			return err
		}
	}
	hash.Spark(parts, keys, hash.SparkSeed)
	for i, h := range parts {
		parts[i] = int32(hash.Part(h, n))
	}
	return nil
}
