package aggregate

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/group"
)

// StateSchema returns the columns of the groups' states. The first is equal exactly when their keys are.
func (g *Groups) StateSchema() column.Schema { return group.StateSchema(len(g.functions)) }

// EmitStates is Emit for groups that are still to be merged with those of other rows.
func (g *Groups) EmitStates(ctx context.Context, sink exec.Sink) error {
	g.givesStates = true
	return g.emitAll(ctx, sink)
}

// FeedStates returns a sink for what EmitStates gives.
func (g *Groups) FeedStates() exec.Sink { return stateFeed{g} }

type stateFeed struct{ *Groups }

func (f stateFeed) Consumer() exec.Consumer {
	return stateMerger{groupFeed{Groups: f.Groups}.Consumer().(*groupWorker)}
}

type stateMerger struct{ *groupWorker }

func (m stateMerger) Push(ctx context.Context, states *column.Batch) error {
	return m.merge(ctx, states)
}
