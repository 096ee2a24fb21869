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
	// CrossKind is only reported. A Cross asks for it.
	CrossKind JoinKind = "cross"
)

// LeftOnly reports whether the kind gives only left's columns.
func (k JoinKind) LeftOnly() bool { return k == Semi || k == Anti }

// Keeps reports whether the kind gives the rows of left, or else of right, that match nothing.
func (k JoinKind) Keeps(left bool) bool {
	return k == Full || left && (k == Left || k == Anti) || !left && k == Right
}

// Mirrored returns the kind that gives the same rows with the sides swapped, unless it is LeftOnly.
func (k JoinKind) Mirrored() JoinKind {
	switch k {
	case Left:
		return Right
	case Right:
		return Left
	}
	return k
}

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
	Type        string // what to compare them as: "text", "number", "date", "mixed" or a column type; if empty, as they are
}

// Join pairs the rows of two inputs.
type Join struct {
	Left, Right Query
	Kind        JoinKind
	Keys        []Key
	Where       Expression
	AsOf        *AsOf
	Similar     *Similar

	Trim, IgnoreSpaces, IgnoreCase   bool
	IgnoreComposition, IgnoreAccents bool
	// EmptyIsValue makes empty text a key like any other.
	EmptyIsValue bool
	NullsEqual   bool

	Sorted    bool      // both inputs are in the order of SortedBy or, with none, in ascending order of the keys
	SortedBy  []SortKey // some of the keys, by their left names
	Algorithm Algorithm // chosen by cost if empty

	Suffix    string // "_right" if empty
	Indicator string
	Validate  Relation
	// Identifies says that it is a diff, and not the user, that wants the keys validated.
	Identifies bool
	MaxRows    *int64

	UnmatchedLeft, UnmatchedRight *Output
}

// LoosensText reports whether the join ignores some difference between text keys.
func (j *Join) LoosensText() bool {
	return j.Trim || j.IgnoreSpaces || j.IgnoreCase || j.IgnoreComposition || j.IgnoreAccents
}

// Algorithm is a way to find a join's pairs. None changes its rows.
type Algorithm string

// The algorithms.
const (
	HashJoin  Algorithm = "hash"
	MergeJoin Algorithm = "merge"
	RangeJoin Algorithm = "range"
	LoopJoin  Algorithm = "loop"
)

// Direction says where an as-of join looks.
type Direction string

// The directions. The zero value means Backward.
const (
	Backward Direction = "backward"
	Forward  Direction = "forward"
	Nearest  Direction = "nearest"
)

// AsOf pairs a left row with only the right row whose value is closest to its own.
type AsOf struct {
	Left, Right string
	Direction   Direction
	Tolerance   string // a number or a length of time; if empty, any distance will do
}

// Cross is every combination of a row from each input that meets a condition, with the last input changing fastest.
type Cross struct {
	Inputs []Query
	Where  Expression
	// CacheRows, if set, is the most rows of an input to keep in memory.
	CacheRows *int64
}

// A join's indicator says Both, or a side's name and then Only.
const (
	Both = "both"
	Only = "_only"
)
