package engine

import (
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
)

// ShareOptions gives the writing options of a job's command to each of its outputs, as output.ShareOptions says.
func ShareOptions(job spec.Job, options spec.Write) {
	var tables, badRows []*spec.Output
	for _, join := range spec.All[spec.Join](job.Query) {
		for _, output := range []*spec.Output{join.UnmatchedLeft, join.UnmatchedRight} {
			if output != nil {
				tables = append(tables, output)
			}
		}
	}
	for _, scan := range spec.All[spec.Scan](job.Query) {
		if output := scan.Options.BadRows; output != nil {
			output.Options.NoOverwrite, badRows = options.NoOverwrite, append(badRows, output)
		}
	}
	output.ShareOptions(options, job.Output, tables, badRows)
}
