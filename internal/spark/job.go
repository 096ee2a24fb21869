package spark

import "encoding/json"

// Job is the job file. The driver reads only its stages.
type Job struct {
	Stages []Stage `json:"stages"`
	// Work is what a task needs to arrive at the submitter's plan.
	Work json.RawMessage `json:"work"`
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
