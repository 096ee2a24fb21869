// Package exec runs pipelines. Workers claim morsels from a source and push each, a batch at a time, into a sink.
// A step of a pipeline is a sink that wraps another.
package exec

import (
	"context"

	"github.com/tenon/tenon/internal/format"
)

// Env is what a run lends to its operators.
type Env = format.Env

// Sink receives rows. Several runs may feed it, one after another.
type Sink interface {
	// Consumer returns the state of one worker. It may be called from any goroutine.
	Consumer() Consumer
}

// Consumer receives one worker's morsels.
type Consumer = format.Consumer

// Run pushes all of source into sink, as format.Schedule does, and then frees what the source holds.
func Run(ctx context.Context, env Env, source format.Source, sink Sink) error {
	if holder, ok := source.(format.Holder); ok {
		defer holder.Abandon()
	}
	return format.Schedule(ctx, env.Settings.Threads, source, sink.Consumer)
}
