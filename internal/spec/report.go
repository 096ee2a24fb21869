package spec

// Report accounts for a run. Its JSON form is what --report writes.
type Report struct {
	Rows  int64        `json:"rows"`
	Joins []JoinReport `json:"joins"`
	Diffs []DiffReport `json:"diffs,omitempty"`
	// Profile is set if the query ends in one, and ran here.
	Profile    *ProfileReport `json:"-"`
	Notes      []string       `json:"notes"`
	PeakMemory int64          `json:"peak_memory_bytes"`
	Spilled    int64          `json:"spilled_bytes"`
	// Shuffled and Broadcast are the bytes that went between the tasks of a run on a cluster.
	Shuffled  int64 `json:"shuffled_bytes,omitempty"`
	Broadcast int64 `json:"broadcast_bytes,omitempty"`
	// Plan is the plan, with what each step did.
	Plan string `json:"-"`
}

// Progress tells how far a run has come with the step that sets its pace. The public type says what each field means.
type Progress struct {
	Step    string
	Rows    int64
	Done    float64
	Spilled int64
}

// JoinReport accounts for the rows of one join.
type JoinReport struct {
	Kind       JoinKind   `json:"kind"`
	Left       SideReport `json:"left"`
	Right      SideReport `json:"right"`
	Rows       int64      `json:"rows"`
	ManyToMany bool       `json:"many_to_many"`
	// Partial means that the join did not read rows that were not wanted. Its counts cover what it saw.
	Partial bool           `json:"partial"`
	Similar *SimilarReport `json:"similar,omitempty"`
}

// SideReport accounts for one input of a join. Rows is Matched plus Unmatched.
type SideReport struct {
	Rows      int64 `json:"rows"`
	Matched   int64 `json:"matched"`
	Unmatched int64 `json:"unmatched"`
	EmptyKeys int64 `json:"empty_keys"`
}

// Plus returns the account of both sets of rows.
func (s SideReport) Plus(o SideReport) SideReport {
	return SideReport{s.Rows + o.Rows, s.Matched + o.Matched, s.Unmatched + o.Unmatched, s.EmptyKeys + o.EmptyKeys}
}
