package optimize

import "github.com/tenon/tenon/internal/logical"

// useTopN makes a sort that a limit follows keep only its first rows.
func useTopN(plan logical.Node) logical.Node {
	return logical.Rewrite(plan, func(node logical.Node) logical.Node {
		limit, ok := node.(*logical.Limit)
		if !ok || limit.Rows == 0 {
			return node
		}
		sort, ok := belowProjections(limit.Input).(*logical.Sort)
		if !ok {
			return node
		}
		if sort.Top == 0 || limit.Rows < sort.Top {
			sort.Top = limit.Rows
		}
		return limit.Input
	})
}

func belowProjections(node logical.Node) logical.Node {
	if p, ok := node.(*logical.Project); ok {
		return belowProjections(p.Input)
	}
	return node
}
