package spec

// Similar pairs a left row with the right rows whose cells are most like its own.
type Similar struct {
	Columns []Key // which have no types
	// MinScore, if set, is the least score of any pair. Otherwise a left row's pairs must together be likelier than not.
	MinScore *float64
	// Top is how many pairs a left row has at most, or 0 for one.
	Top int
}

// SimilarReport accounts for the best score of each left row of such a join.
type SimilarReport struct {
	MinScore float64 `json:"min_score"`
	Sure     int64   `json:"sure"`
	Doubtful int64   `json:"doubtful"`
	Absent   int64   `json:"absent"`
	// Tied counts those of the absent whose two best candidates together are likelier than not.
	Tied int64 `json:"tied"`
	// Scores counts the rows in each twentieth of the range. A row that has no candidate is in the first.
	Scores [20]int64 `json:"scores"`
	// Weakest are the matches that are least sure, and Nearest the candidates that were just short of it.
	Weakest []ScoredPair `json:"weakest"`
	Nearest []ScoredPair `json:"nearest"`
}

// ScoredPair has the cells that were compared.
type ScoredPair struct {
	Left  []string `json:"left"`
	Right []string `json:"right"`
	Score float64  `json:"score"`
}

// UsualMinScore is the score from which a match is likelier than not.
const UsualMinScore = 0.5
