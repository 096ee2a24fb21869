package tenon

import (
	"cmp"

	"github.com/tenon/tenon/internal/spec"
)

// JoinKind says which rows a join keeps.
type JoinKind string

// The kinds of join.
const (
	Inner JoinKind = "inner" // the pairs that match
	Left  JoinKind = "left"  // those, and left's other rows
	Right JoinKind = "right" // those, and right's other rows, all in right's order
	Full  JoinKind = "full"  // those, and the other rows of both sides, with right's last
	Semi  JoinKind = "semi"  // left's rows that have a match
	Anti  JoinKind = "anti"  // left's rows that have none

	// Cross is only ever reported, for each step of [Query.Cross].
	Cross JoinKind = "cross"
)

// Relation says on which sides of a join a key may appear only once.
type Relation string

// The relations.
const (
	OneToOne  Relation = "1:1"
	OneToMany Relation = "1:m"
	ManyToOne Relation = "m:1"
	// ManyToMany is only ever reported, by [Query.Check]. It is not one to validate.
	ManyToMany Relation = "m:m"
)

// Key is a column of each side whose values must be equal. Where both have one name, the result has the column once.
type Key struct {
	Left string
	// Right is by default the same as Left.
	Right string
	// Type compares the cells as "text", "number", "date" or a column type, and leaves them as they are. "mixed" compares
	// those that are numbers or dates by value, and the others as text.
	// By default text compares with text as text, and converts to the other side's type otherwise.
	Type string
}

// Keys returns the keys that have these names on both sides.
func Keys(names ...string) []Key {
	keys := make([]Key, len(names))
	for i, name := range names {
		keys[i].Left = name
	}
	return keys
}

func keysOf(keys []Key) (converted []spec.Key) {
	for _, key := range keys {
		converted = append(converted, spec.Key{Left: key.Left, Right: cmp.Or(key.Right, key.Left), Type: key.Type})
	}
	return converted
}

// Algorithm is a way to find a join's pairs. None changes its rows or their order.
type Algorithm string

// The algorithms.
const (
	HashJoin  Algorithm = "hash"
	MergeJoin Algorithm = "merge"
	RangeJoin Algorithm = "range"
	LoopJoin  Algorithm = "loop"
)

// Direction says where an as-of join looks, with an equal value counting in every direction, or where [Query.Fill] carries
// a value.
type Direction string

// The directions.
const (
	Backward Direction = "backward"
	Forward  Direction = "forward"
	Nearest  Direction = "nearest" // of two as close, the one behind
)

// AsOf is the columns, of numbers or times, by which rows are close. Of right rows with one value, the last is taken.
type AsOf struct {
	Left string
	// Right is by default the same as Left.
	Right string
	// Direction is by default Backward.
	Direction Direction
	// Tolerance, if set, is the greatest distance: a number, or a length of time such as "90s" or "1d".
	Tolerance string

	_ growing
}

// JoinOptions describe a join.
type JoinOptions struct {
	// How is by default Inner.
	How JoinKind
	On  []Key
	// Where is SQL's ON: a pair must meet it to match. left.x and right.x name a side's column.
	Where Expr
	// AsOf, if it names a column, pairs a left row with only the closest of the right rows that have its key.
	AsOf AsOf
	// Similar, if not empty, pairs a left row with the right row whose cells in these columns are most like its own, among those
	// that have its key and meet Where. The result has a column "score", from 0 to 1, that says how sure each match is.
	Similar []Key
	// MinScore, if set, is the least score of a pair. By default a left row's pairs must together be likelier than not.
	MinScore *float64
	// Top is the most similar rows that a left row takes, by default one.
	Top int

	// Trim and IgnoreCase loosen the comparison of text keys, and leave the cells as they are. Trim also takes ="007" for 007.
	Trim, IgnoreCase bool
	// IgnoreSpaces passes over every space in a text key, so that SW1A 1AA equals SW1A1AA.
	IgnoreSpaces bool
	// IgnoreComposition makes é as one character equal e followed by an accent. IgnoreAccents makes both equal e.
	IgnoreComposition, IgnoreAccents bool
	// NullsEqual lets null and empty keys match each other. They otherwise match nothing.
	NullsEqual bool

	// Sorted declares that both inputs are in ascending order of the keys, so that neither need be held.
	// A row out of order is an error.
	Sorted bool
	// SortedBy, if not empty, declares another order: that of some of the keys, by their left names.
	SortedBy []SortKey
	// Algorithm is by default the one that is expected to cost least.
	Algorithm Algorithm

	// Suffix is added to the name of a right column that left has too, with a number from 2 if that name is taken.
	// The default is "_right".
	Suffix string
	// Indicator, if set, names a last column that says "both", "left_only" or "right_only".
	Indicator string

	// Validate, if set, makes repeated keys an error where the relation forbids them.
	Validate Relation
	// MaxRows, if set, makes it an error for the join to give more rows.
	MaxRows *int64
	// UnmatchedLeft and UnmatchedRight, if set, take each side's rows that match nothing.
	UnmatchedLeft, UnmatchedRight Output
}

// Join pairs q's rows with right's. They come in q's order, each with its matches in right's order, and have q's columns
// and then right's. What does not fit in memory goes to temporary files.
func (q Query) Join(right Query, options JoinOptions) Query {
	return Query{q.engine, q.join(right, options)}
}

func (q Query) join(right Query, options JoinOptions) *spec.Join {
	join := &spec.Join{
		Left: q.spec, Right: right.spec, Kind: spec.JoinKind(options.How), Keys: keysOf(options.On), Where: options.Where.spec(),
		Trim: options.Trim, IgnoreCase: options.IgnoreCase, NullsEqual: options.NullsEqual,
		IgnoreComposition: options.IgnoreComposition, IgnoreAccents: options.IgnoreAccents, IgnoreSpaces: options.IgnoreSpaces,
		Sorted: options.Sorted || len(options.SortedBy) > 0, SortedBy: sortKeys(options.SortedBy), Algorithm: spec.Algorithm(options.Algorithm),
		Suffix: options.Suffix, Indicator: options.Indicator, Validate: spec.Relation(options.Validate),
		UnmatchedLeft: options.UnmatchedLeft.spec(), UnmatchedRight: options.UnmatchedRight.spec(),
	}
	if a := options.AsOf; a.Left+a.Right+string(a.Direction)+a.Tolerance != "" {
		join.AsOf = &spec.AsOf{Left: a.Left, Right: cmp.Or(a.Right, a.Left), Direction: spec.Direction(a.Direction), Tolerance: a.Tolerance}
	}
	if len(options.Similar) > 0 || options.MinScore != nil || options.Top != 0 {
		join.Similar = &spec.Similar{Columns: keysOf(options.Similar), MinScore: copyOf(options.MinScore), Top: options.Top}
	}
	join.MaxRows = copyOf(options.MaxRows)
	return join
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}
