package spark

import (
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/distribute"
	"github.com/tenon/tenon/internal/spec"
)

// Job is the job file. The driver reads only its stages.
type Job struct {
	Stages []Stage `json:"stages"`
	// Work is what a task needs to arrive at the submitter's plan.
	Work []byte `json:"work"`
}

// Stage is tasks that can run at once. It comes after every stage that it reads, and any number may read it.
type Stage struct {
	ID    int    `json:"id"` // its position
	Name  string `json:"name"`
	Tasks int    `json:"tasks"`
	// Partitions is the number of tasks of each stage that reads this one by shuffle, or 0 if none does.
	Partitions int `json:"partitions"`
	// Shuffles are the stages of whose blocks each task gets those of its own partition.
	Shuffles []int `json:"shuffles"`
	// Broadcasts are the stages of whose blocks each task gets those for Everyone.
	Broadcasts []int `json:"broadcasts"`
}

func stagesOf(plan *distribute.Plan) (stages []Stage) {
	for _, s := range plan.Stages {
		stages = append(stages, Stage{s.ID, strings.Join(s.Steps, "; "), s.Tasks, s.Partitions, append([]int{}, s.Shuffles...), append([]int{}, s.Broadcasts...)})
	}
	return stages
}

// work is Job.Work.
type work struct {
	Query  spec.Query
	Output *spec.Output
	// Accountable says that every join must count all its rows.
	Accountable bool
	Cluster     spec.Cluster
	S3          spec.S3
	Now         int64
	// Splits are those of each scan.
	Splits []spec.Splits
	// Places are where each output is staged, by its path.
	Places map[string]string
}

// outputsOf returns the result's output, if there is one, and then the side outputs that are wanted.
func outputsOf(query spec.Query, result *spec.Output) []*spec.Output {
	return slices.DeleteFunc(append([]*spec.Output{result}, spec.All[spec.Output](query)...), func(output *spec.Output) bool {
		return output == nil || output.Writer == io.Discard
	})
}
