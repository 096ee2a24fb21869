package plan

import (
	"fmt"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/spec"
)

func (n *joinNode) placement() []string {
	if n.merge != nil {
		return []string{
			exec.OnCPU + "the merge, whose stretches are too small to gain",
			exec.OnGPU + "only the hash join that takes over if one key has too many rows",
		}
	}
	table := exec.OnGPU + "the hash table and its probes"
	if len(n.spec.Keys) == 0 && n.bids[n.chosen].algorithm != spec.HashJoin {
		table = exec.OnGPU + "only finding the rows that may pair at all"
	}
	if n.sides[n.build].points != nil {
		return []string{table, exec.OnCPU + "the search among a key's rows, which no kernel does, and any condition"}
	}
	if len(n.residual) == 0 && n.loops {
		return []string{exec.OnGPU + "making the pairs"}
	} else if len(n.residual) == 0 {
		return []string{exec.OnGPU + "the hash table, its probes, and the pairs of keys that repeat"}
	}
	program := expr.Compile(expr.All(n.residual), func(position int) int { return min(position/max(n.shift(right), 1), 1) })
	if !program.Decides() {
		return []string{table, exec.OnCPU + fmt.Sprintf("the pairs, since no kernel does `%s`", program.Unknown[0])}
	}
	lines := []string{exec.OnGPU + "the hash table, its probes, the pairs and the condition"}
	if n.loops {
		lines[0] = exec.OnGPU + "making the pairs, and trying the condition"
	}
	for _, e := range program.Unknown {
		lines = append(lines, exec.OnCPU+fmt.Sprintf("the pairs that depend on `%s`, which no kernel does", e))
	}
	return lines
}
