package plan

import (
	"slices"

	"github.com/tenon/tenon/internal/spec"
)

// allNotes returns the notes of the scans, the programs and the verbs, each once.
func (p *Plan) allNotes() []string {
	notes := p.Inputs.Notes()
	for _, program := range p.programs {
		notes = append(notes, program.notes()...)
	}
	if p.env.Device != nil {
		notes = append(notes, p.env.Device.Notes()...)
	}
	return appendNew([]string{}, append(notes, p.notes.List()...)...)
}

func appendNew[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Report accounts for the plan's rows and joins, and gives its notes.
func (p *Plan) Report() spec.Report {
	report := spec.Report{Joins: []spec.JoinReport{}, Notes: p.allNotes(), PeakMemory: p.env.Pool.Peak(), Spilled: p.env.Spilled.Load()}
	root := p.steps[0]
	report.Rows, report.Plan = root.rows, p.Outputs.Explain()+Explain(root)
	for _, join := range p.joins {
		report.Joins = append(report.Joins, join.account())
	}
	if p.env.Device != nil {
		report.Plan += describeLaunches(p.env.Device)
	}
	return report
}
