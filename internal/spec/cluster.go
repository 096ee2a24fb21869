package spec

// Cluster is what is known of the machines among which a job is distributed. Zero values choose the defaults.
type Cluster struct {
	// Slots is how many tasks run at once.
	Slots int
	// TaskMemory is the memory limit of each.
	TaskMemory int64

	// Users may set the sizes that docs/spark.md names. Tests set all these to reach, with a few rows, the paths that large inputs take. None changes the rows.
	TaskBytes      int64 // of rows, for one task to read
	LeastTasks     int   // among which any rows are shared
	BroadcastBytes int64 // of the largest side of a join that every task gets
	TaskPairs      int64 // of rows, for one task to try
	HotRows        int   // of one key in one task, before it may be spread
	MarkBytes      int64 // of all tasks' marks on the shared rows of a join, before a pass of its own gathers those
	BlockBytes     int
	ManyTasks      int // whose findings are put together once, and not by each task that needs them
}
