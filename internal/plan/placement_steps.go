package plan

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/spec"
)

// This file says where the steps other than joins run. Each line follows a choice in exec/device.go.

func tooFew(env exec.Env) string {
	return onCPU + fmt.Sprintf("fewer than %s at a time, which are not worth the trip", spec.Count(int64(exec.DeviceRows(env)), "row"))
}

func (n *sortNode) placement() []string {
	return []string{onGPU + "the order of the keys", onCPU + "making the keys and moving the rows", tooFew(n.env)}
}

func (n *filterNode) placement() []string {
	return []string{onGPU + "selecting the rows and gathering their values", onCPU + "the condition, which kernels try only in a join", tooFew(n.env)}
}

func (n *groupNode) placement() []string {
	done, others := []string{"finding each batch's groups"}, []string(nil)
	for i, f := range n.functions {
		switch args, fed := n.args[i]; {
		case fed && f.Fold != aggregate.NoFold:
			done = append(done, "`"+n.labels[i].Text+"`")
		case len(args) > 0 && args[0] != ordinalArg:
			others = append(others, onCPU+fmt.Sprintf("`%s`, which no kernel does for %s", n.labels[i].Text, n.operands[args[0]].Type))
		default:
			others = append(others, onCPU+fmt.Sprintf("`%s`, which no kernel does", n.labels[i].Text))
		}
	}
	lines := append([]string{onGPU + strings.Join(done, ", ")}, others...)
	return append(lines, onCPU+"merging the batches' groups, and all of it while keys hardly repeat", tooFew(n.env))
}

func (f *folder) placement(env exec.Env) []string {
	const order = "putting the rows in order of their files"
	if len(f.hashed) == 0 || f.parts == 1 {
		return []string{onGPU + order, tooFew(env)}
	}
	for _, field := range f.incoming.Select(f.hashed) {
		if !gpu.Hashes(field.Type) {
			return []string{onGPU + order, onCPU + fmt.Sprintf("the hash, which no kernel does for %s", field.Type), tooFew(env)}
		}
	}
	return []string{onGPU + "the hash, and " + order, tooFew(env)}
}

// ExplainOutput says where the rows are shared among the files of an output, which may be nil. It is empty unless that
// is a folder and the run has a GPU, since writing is otherwise no step of a plan.
func (p *Plan) ExplainOutput(output *spec.Output, rows Node) (string, error) {
	if p.env.Device == nil || output == nil || !isFolder(output) {
		return "", nil
	}
	named := *output
	named.Writer = nil // a plan can be shown before its folder has a name
	f, err := p.bindFolder(&named, rows, false)
	if err != nil {
		return "", err
	}
	return f.explain(p.env), nil
}

// explainOutputs is ExplainOutput for the outputs that the plan's result has.
func (p *Plan) explainOutputs() (text string) {
	for _, out := range p.outputs {
		if p.env.Device != nil && out.isResult && out.folder != nil {
			text += out.folder.explain(p.env)
		}
	}
	return text
}

func (f *folder) explain(env exec.Env) string {
	return "write a folder\n  | " + strings.Join(f.placement(env), "\n  | ") + "\n"
}
