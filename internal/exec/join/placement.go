package join

import (
	"fmt"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/spec"
)

// Placement implements exec.Placed.
func (n *Join) Placement() []string {
	if n.Merge != nil {
		return []string{
			exec.OnCPU + "the merge, whose ranges are too small to gain",
			exec.OnGPU + "only the hash join that takes over if one key has too many rows",
		}
	}
	table := exec.OnGPU + "the hash table and its probes"
	if n.NamedKeys == 0 && (n.Algorithm != spec.HashJoin || !n.Keyed) {
		table = exec.OnGPU + "only finding the rows that may pair at all"
	}
	if n.Search != nil {
		return []string{table, exec.OnCPU + "the search among a key's rows, which no kernel does, and any condition"}
	}
	if len(n.Residual) == 0 && n.Loops {
		return []string{exec.OnGPU + "making the pairs"}
	} else if len(n.Residual) == 0 {
		return []string{exec.OnGPU + "the hash table, its probes, and the pairs of keys that repeat"}
	}
	program := expr.Compile(expr.All(n.Residual), func(position int) int { return min(position/max(n.shift(right), 1), 1) })
	if !program.Decides() {
		return []string{table, exec.OnCPU + fmt.Sprintf("the pairs, since no kernel does `%s`", program.Unknown[0])}
	}
	lines := []string{exec.OnGPU + "the hash table, its probes, the pairs and the condition"}
	if n.Loops {
		lines[0] = exec.OnGPU + "making the pairs, and trying the condition"
	}
	for _, e := range program.Unknown {
		lines = append(lines, exec.OnCPU+fmt.Sprintf("the pairs that depend on `%s`, which no kernel does", e))
	}
	return lines
}
