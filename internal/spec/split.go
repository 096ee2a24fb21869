package spec

// This file has what lets several processes read one input and write one output.

// Spark names a cluster, and says how to submit to it.
type Spark struct {
	Master string
	// Options are each NAME=VALUE: one of spark-submit's options, or one of Spark's properties.
	Options []string
	// Binary, if set, is the tenon that executors run in place of the submitter's.
	Binary string
}

// Splits is an input, cut for tasks to read.
type Splits struct {
	// Known is what binding found out about all the files, so that no task need open another's. Only the catalog reads it.
	Known []byte `json:"known"`
	// List is in row order. If every file was pruned, it has one split of no pieces.
	List []Split `json:"list"`
}

// Split is consecutive rows of an input.
type Split struct {
	Pieces []Piece `json:"pieces"`
	// Bytes is what they take as they are stored.
	Bytes int64 `json:"bytes"`
}

// Piece is some rows of one file.
type Piece struct {
	// File is the position of the file among the input's.
	File  int   `json:"file"`
	Bytes int64 `json:"bytes"`
	// From and To are in the format's own unit: bytes, row groups, stripes or batches. Both are 0 for a whole file.
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to,omitempty"`
	// Detail is whatever else the format needs.
	Detail []byte `json:"detail,omitempty"`
}

// Share is the part of an input that one Scan reads. It has the columns, spellings and properties of the whole, even with no pieces.
type Share struct {
	Known  []byte
	Pieces []Piece
}

// Share returns the splits from up to to, for a Scan with the Path and Options of that which was cut.
func (s Splits) Share(from, to int) *Share {
	share := &Share{Known: s.Known}
	for _, split := range s.List[from:to] {
		share.Pieces = append(share.Pieces, split.Pieces...)
	}
	return share
}

// Attempt is one try of a task at its part of an output that is a folder. What it writes stays out of sight until it is
// published.
type Attempt struct {
	// Place is where the folder's files are staged.
	Place string
	// Task numbers the files.
	Task int
	// Files is what the attempt wrote. Committing its run sets it.
	Files []StagedFile
}

// StagedFile is a whole file that waits to be published.
type StagedFile struct {
	// Name is its path within the folder.
	Name string `json:"name"`
	// Empty says that it has no rows.
	Empty bool `json:"empty,omitempty"`
	// Temporary is its path within the staging place or, in a bucket, the identifier of its upload, whose parts have the Tags.
	Temporary string   `json:"temporary"`
	Tags      []string `json:"tags,omitempty"`
}
