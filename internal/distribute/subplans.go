package distribute

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/exec/subplan"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/physical"
)

// distributeShared has each task that makes some of a subplan's rows send them to the task of its own number, in every stage
// that reads them.
func (s *Plan) distributeShared(n *subplan.Shared) (share, error) {
	d, sent := s.subplans[n.Rows]
	if !sent {
		columns := n.Rows.Schema().Positions()
		from, err := s.distribute(n.Rows.Input, demand{columns: columns, order: localOrder})
		if err != nil {
			return from, err
		}
		var parts []uint32
		d = s.send(from.then("keep the rows of %s", n.Name()), route{columns: columns, tasks: from.tasks(), stamps: positionStamps(), deal: func(rows dealt) error {
			parts = column.Resize(parts, rows.sent.Len)
			for i := range parts {
				parts[i] = uint32(s.number)
			}
			return rows.out.Add(rows.sent, nil, parts)
		}})
		s.subplans[n.Rows] = d
	}
	columns := expr.ReferencesAt(d.rows.Schema(), n.Positions)
	for i := range columns {
		columns[i].Name = n.Fields[i].Name
	}
	return d.share().with(stream.NewProject(d.rows, columns)).then("read the rows of %s", n.Name()), nil
}

// distributeRecursive runs every round in one task, which gets the base and whatever each round reads alike.
func (s *Plan) distributeRecursive(step *physical.Step, n *subplan.Recursive) (share, error) {
	inputs, seen := []*exec.Operator{n.Base.(exec.Pipe).Source()}, map[*subplan.Rows]bool{}
	var visit func(*physical.Step)
	visit = func(within *physical.Step) {
		for _, input := range within.Inputs {
			visit(input)
		}
		if shared, ok := within.Operator.(*subplan.Shared); ok && !seen[shared.Rows] {
			if !logical.Contains(within.Node, func(node logical.Node) bool { _, ok := node.(*logical.Working); return ok }) {
				within.Operator = physical.NewStep(s.env, shared, within.Properties)
				inputs = append(inputs, &within.Operator)
			} else {
				seen[shared.Rows] = true
				visit(shared.Rows.Input.(*physical.Step))
			}
		}
	}
	visit(step.Inputs[1])
	return s.alone(n, step.Title()+" in one task", inputs, nil)
}
