package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

type headNode struct {
	Node
	rows  int64
	drain bool // a step below must see all its rows
}

func (p *Plan) bindHead(ctx context.Context, head *spec.Head) (Node, error) {
	if head.Rows < 0 {
		return nil, spec.Errorf(spec.UsageError, "cannot take the first %d rows", head.Rows)
	}
	joins, programs := len(p.joins), len(p.programs)
	input, err := p.bind(ctx, head.Input)
	return &headNode{input, head.Rows, p.setsAside(programs) || slices.ContainsFunc(p.joins[joins:], (*joinNode).mustFinish)}, err
}

func (n *headNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	if n.rows == 0 && !n.drain {
		return nil
	}
	limit := exec.NewLimit(n.rows, n.drain, sink)
	if err := n.Node.Run(ctx, want.With(want.Columns), limit); !errors.Is(err, limit) {
		return err
	}
	return nil
}
