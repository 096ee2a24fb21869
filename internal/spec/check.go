package spec

import "io"

// Check asks how the keys of a join would match, and why some would not.
type Check struct {
	// Join gives the inputs, how their keys compare, and a relation to validate. With no keys, the likeliest pair is taken.
	Join Join
	// MinMatch is the least share of left's rows that must have a match.
	MinMatch float64
	// Command is the words of a join of the same inputs, up to its key flags.
	Command []string

	// Output, if set, is a file for what Render makes of the report.
	Output *Output
	Render func(io.Writer, *CheckReport) error
}

// CheckReport is what a check found. Its JSON form is what --json prints.
type CheckReport struct {
	Left  CheckedSide `json:"left"`
	Right CheckedSide `json:"right"`
	// Relation has m for a side on which some key repeats, and 1 for any other.
	Relation   Relation     `json:"relation"`
	SharedKeys int64        `json:"shared_keys"`
	Rows       KindRows     `json:"rows"`
	FanOut     []Multiplier `json:"fan_out"`
	Causes     []Cause      `json:"causes"`
	Merges     []KeyMerge   `json:"merges"`
	// Candidates has the likeliest pairs of columns, if no keys were given. The report is about the first.
	Candidates []Candidate `json:"candidates"`
	Suggestion Suggestion  `json:"suggestion"`
	// Warnings are about the keys, and Notes about reading the inputs.
	Warnings []string `json:"warnings"`
	Notes    []string `json:"notes"`
	// Failures has a sentence for each condition that was set and is not met.
	Failures   []string `json:"failures"`
	PeakMemory int64    `json:"-"`
	Spilled    int64    `json:"-"`
}

// SideNames names the sides in the order of Sides.
var SideNames = [2]string{"left", "right"}

// Sides returns left, then right.
func (r *CheckReport) Sides() [2]*CheckedSide { return [2]*CheckedSide{&r.Left, &r.Right} }

// CheckedSide accounts for one input's keys. Empty ones count as keys only where they can match.
type CheckedSide struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	SideReport
	DistinctKeys int64 `json:"distinct_keys"`
	RepeatedKeys int64 `json:"repeated_keys"`
	// MostRepeated has the worst few.
	MostRepeated []*KeyExample `json:"most_repeated"`
	// Matches counts the rows by how many of the other side's each has.
	Matches []MatchRange `json:"matches"`
}

// MatchRange is the rows whose number of matches is at least Least, and less than that of the next range.
type MatchRange struct {
	Least int64 `json:"least"`
	Rows  int64 `json:"rows"`
}

// KindRows is the number of rows that each kind of join gives.
type KindRows struct {
	Inner int64 `json:"inner"`
	Left  int64 `json:"left"`
	Right int64 `json:"right"`
	Full  int64 `json:"full"`
	Semi  int64 `json:"semi"`
	Anti  int64 `json:"anti"`
}

// KeyExample is a key of one side, with its cells and place in the first row that has it.
type KeyExample struct {
	Key  []string `json:"key"`
	Rows int64    `json:"rows"`
	Path string   `json:"path"`
	Line int64    `json:"line,omitempty"` // of delimited text
	Row  int64    `json:"row,omitempty"`  // of anything else
	// Like is a key that this one equals, or would given some flags.
	Like *KeyExample `json:"like,omitempty"`
}

// Multiplier is a key of left's, which is like one of right's, that gives more than one row of an inner join.
type Multiplier struct {
	Key  *KeyExample `json:"left"`
	Rows int64       `json:"rows"`
}

// Reason is one way in which a key fails to match.
type Reason string

// The reasons that a flag mends.
const (
	OuterSpaces Reason = "spaces"
	TextFormula Reason = "formula"
	InnerSpaces Reason = "inner_spaces"
	LetterCase  Reason = "case"
	Composition Reason = "composition"
	Accents     Reason = "accents"
	NumberForm  Reason = "number"
	DateForm    Reason = "date"
)

// The reasons that none does.
const (
	SerialDate   Reason = "serial"
	ZeroedID     Reason = "zeroed"
	RoundedID    Reason = "rounded"
	EmptyKey     Reason = "empty"
	NoSimilarKey Reason = "absent"
)

// Cause is the unmatched rows that share some reasons. Each unmatched row has one cause.
type Cause struct {
	Reasons []Reason `json:"reasons"`
	// Flags are the words to add to a join for these rows to match.
	Flags []string  `json:"flags"`
	Left  Unmatched `json:"left"`
	Right Unmatched `json:"right"`
}

// Unmatched is one side's rows of a cause, with the first few keys.
type Unmatched struct {
	Rows     int64         `json:"rows"`
	Examples []*KeyExample `json:"examples"`
}

// KeyMerge warns that suggested flags make some keys of one side equal to others of that side.
type KeyMerge struct {
	Flags    []string      `json:"flags"`
	Side     string        `json:"side"`
	Keys     int64         `json:"keys"` // how many fewer there would be
	Examples []*KeyExample `json:"examples"`
}

// Candidate is a pair of columns that may be the key, or of lists of them as --on takes those. Its shares are estimates, from 0 to 1.
type Candidate struct {
	Left  string `json:"left"`
	Right string `json:"right"`
	// Overlap is the share of left's filled cells whose value right has.
	Overlap float64 `json:"overlap"`
	// LeftUnique and RightUnique are the distinct values for each filled cell.
	LeftUnique  float64 `json:"left_unique"`
	RightUnique float64 `json:"right_unique"`
}

// Suggestion is the join that mends every cause that a flag can, and exactly what it gives.
type Suggestion struct {
	Join Join `json:"-"`
	// DateFormats has, for each side, a pattern that it must be read with, or none.
	DateFormats [2]string `json:"-"`
	// Flags are the words that it adds to the join that was checked, and Command is all of it, quoted for a shell.
	Flags        []string `json:"flags"`
	Command      string   `json:"command"`
	Relation     Relation `json:"relation"`
	Rows         KindRows `json:"rows"`
	LeftMatched  int64    `json:"left_matched"`
	RightMatched int64    `json:"right_matched"`
	// SimilarCommand, if not empty, is a join on keys that nearly match, which finds some of those that are absent.
	SimilarCommand string `json:"similar_command,omitempty"`
}
