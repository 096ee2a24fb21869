package spec

// JoinKind says which rows a join keeps.
type JoinKind string

// The kinds of join. The zero value means Inner.
const (
	Inner JoinKind = "inner"
	Left  JoinKind = "left"
	Right JoinKind = "right"
	Full  JoinKind = "full"
	Semi  JoinKind = "semi"
	Anti  JoinKind = "anti"
)

// Relation says on which sides a key may appear only once.
type Relation string

// The relations. The zero value requires nothing.
const (
	OneToOne  Relation = "1:1"
	OneToMany Relation = "1:m"
	ManyToOne Relation = "m:1"
)

// Key pairs a column of each side.
type Key struct {
	Left, Right string
	Type        string // what to compare them as: "text", "number", "date" or a column type; if empty, as they are
}

// Join pairs the rows of two inputs.
type Join struct {
	Left, Right Query
	Kind        JoinKind
	Keys        []Key

	Trim       bool
	IgnoreCase bool
	NullsEqual bool

	Suffix    string // "_right" if empty
	Indicator string
	Validate  Relation
	MaxRows   *int64

	UnmatchedLeft, UnmatchedRight *Output
}
