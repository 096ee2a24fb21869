package output

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/gpu"
	"github.com/tenon/tenon/internal/spec"
)

// ExplainFolder says where the rows are shared among the files of an output, which may be nil. It is empty unless that
// is a folder and the run has a GPU, since writing is otherwise no step of a plan.
func (s *Set) ExplainFolder(output *spec.Output, rows Rows) (string, error) {
	if s.env.Device == nil || output == nil || !IsFolder(output) {
		return "", nil
	}
	named := *output
	named.Writer = nil // a plan can be shown before its folder has a name
	f, err := s.bindFolder(&named, rows, false)
	if err != nil {
		return "", err
	}
	return f.explain(s.env), nil
}

// Explain is ExplainFolder for the outputs that the run's result has.
func (s *Set) Explain() (text string) {
	for _, out := range s.outputs {
		if s.env.Device != nil && out.isResult && out.folder != nil {
			text += out.folder.explain(s.env)
		}
	}
	return text
}

func (f *folder) explain(env exec.Env) string {
	return "write a folder\n  | " + strings.Join(f.placement(env), "\n  | ") + "\n"
}

func (f *folder) placement(env exec.Env) []string {
	const order = "putting the rows in order of their files"
	if len(f.hashed) == 0 || f.parts == 1 {
		return []string{exec.OnGPU + order, exec.TooFew(env)}
	}
	for _, field := range f.incoming.Select(f.hashed) {
		if !gpu.Hashes(field.Type) {
			return []string{exec.OnGPU + order, exec.OnCPU + fmt.Sprintf("the hash, which no kernel does for %s", field.Type), exec.TooFew(env)}
		}
	}
	return []string{exec.OnGPU + "the hash, and " + order, exec.TooFew(env)}
}
