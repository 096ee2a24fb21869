package plan

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// This file says where the steps other than joins run. Each line follows a choice in exec/device.go.

func (n *sortNode) placement() []string {
	return []string{exec.OnGPU + "the order of the keys", exec.OnCPU + "making the keys and moving the rows", exec.TooFew(n.env)}
}

func (n *filterNode) placement() []string {
	return []string{exec.OnGPU + "selecting the rows and gathering their values", exec.OnCPU + "the condition, which kernels try only in a join", exec.TooFew(n.env)}
}

func (n *groupNode) placement() []string {
	done, others := []string{"finding each batch's groups"}, []string(nil)
	for i, f := range n.functions {
		switch args, fed := n.args[i]; {
		case fed && f.Fold != aggregate.NoFold:
			done = append(done, "`"+n.labels[i].Text+"`")
		case len(args) > 0 && args[0] != ordinalArg:
			others = append(others, exec.OnCPU+fmt.Sprintf("`%s`, which no kernel does for %s", n.labels[i].Text, n.operands[args[0]].Type))
		default:
			others = append(others, exec.OnCPU+fmt.Sprintf("`%s`, which no kernel does", n.labels[i].Text))
		}
	}
	lines := append([]string{exec.OnGPU + strings.Join(done, ", ")}, others...)
	return append(lines, exec.OnCPU+"merging the batches' groups, and all of it while keys hardly repeat", exec.TooFew(n.env))
}
