package aggregate

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/group"
)

// FeedByDevice is Feed for rows that are not late. If the run has a GPU, that sums up each batch first.
func (g *Groups) FeedByDevice(rows group.Rows) exec.Sink {
	feed := g.Feed(rows).(groupFeed)
	feed.byDevice = true
	return feed
}

// add adds a batch to the worker's table.
func (w *groupWorker) add(ctx context.Context, batch *column.Batch) error {
	if w.byDevice && exec.WorthATrip(w.env, batch.Len) {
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
