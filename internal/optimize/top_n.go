package optimize

import (
	"cmp"
	"math"

	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// useTopN makes a sort that a limit follows keep only its first rows.
func useTopN(plan logical.Node) logical.Node {
	return logical.Rewrite(plan, func(node logical.Node) logical.Node {
		limit, ok := node.(*logical.Limit)
		if !ok || limit.Rows == 0 || limit.Offset+limit.Rows == math.MaxInt64 || !keepFirst(limit.Input, limit.Offset+limit.Rows) {
			return node
		}
		if _, isSort := belowProjections(limit.Input).(*logical.Sort); isSort && limit.Offset == 0 {
			return limit.Input
		}
		return node
	})
}

// keepFirst tells a sort that only so many of a node's rows are wanted, and reports whether there was one to tell.
func keepFirst(node logical.Node, rows int64) bool {
	switch n := belowProjections(node).(type) {
	case *logical.Sort:
		n.Top = min(cmp.Or(n.Top, rows), rows)
		return true
	case *logical.Join: // each of left's rows gives at least one, in their order
		told := n.Kind == spec.Left && n.Leading == left && !n.IsWall() && keepFirst(n.Sides[left], rows)
		n.Summary.Partial = n.Summary.Partial || told
		return told
	default:
		return false
	}
}

func belowProjections(node logical.Node) logical.Node {
	if p, ok := node.(*logical.Project); ok {
		return belowProjections(p.Input)
	}
	return node
}
