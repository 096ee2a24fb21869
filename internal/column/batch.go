package column

import (
	"slices"

	"github.com/tenon/tenon/internal/diag"
)

// BatchRows is the usual number of rows in a batch: few enough that a dozen columns of views stay in the second-level
// cache between the loops that pass over them.
const BatchRows = 1024

// Schema lists the columns of a table. Names need not be unique.
type Schema []Field

// Names returns the columns' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

// Select returns the columns at the given positions.
func (s Schema) Select(positions []int) Schema {
	selected := make(Schema, len(positions))
	for i, position := range positions {
		selected[i] = s[position]
	}
	return selected
}

// Positions returns the position of every column, in order.
func (s Schema) Positions() []int { return Positions(0, len(s)) }

// Positions returns the numbers from up to to.
func Positions(from, to int) []int {
	positions := make([]int, to-from)
	for i := range positions {
		positions[i] = from + i
	}
	return positions
}

// Batch is a run of rows. It may have rows and no columns, and then any number of them.
// A batch and all that it points to, dictionaries apart, is valid until the call that received it returns.
type Batch struct {
	Len     int
	Columns []*Vector
	Origin  Origin // nil once rows no longer correspond to an input's
}

// Origin tells where the rows of a batch were read.
type Origin interface {
	Locate(row int) diag.Place
}

// FileOrigin is an Origin that can name its file at less cost than it locates a row.
type FileOrigin interface {
	Path() string
}

// JoinedOrigin is an Origin of rows that may have columns from another input than the one that it locates them in.
type JoinedOrigin interface {
	// Elsewhere names that input, whose lines are no longer known, or is empty if the column is not one of those.
	Elsewhere(column string) string
}

// Elsewhere is that of a JoinedOrigin, for any Origin.
func Elsewhere(origin Origin, column string) string {
	if joined, ok := origin.(JoinedOrigin); ok {
		return joined.Elsewhere(column)
	}
	return ""
}

// LocateCell is Locate for a row's cell in the named column.
func (b *Batch) LocateCell(row int, column string) diag.Place {
	if input := Elsewhere(b.Origin, column); input != "" {
		return diag.Place{Path: input}
	}
	return b.Locate(row)
}

// Locate returns where a row was read, or the zero Place if that is not known.
func (b *Batch) Locate(row int) diag.Place {
	if b.Origin == nil {
		return diag.Place{}
	}
	return b.Origin.Locate(row)
}

// Slice returns the rows from up to to, which share b's values and have no origin.
func (b *Batch) Slice(from, to int) *Batch {
	part := &Batch{Len: to - from, Columns: make([]*Vector, len(b.Columns))}
	for i, v := range b.Columns {
		part.Columns[i] = v.Slice(from, to)
	}
	return part
}

// Pick returns the vectors at the given positions, in the memory of dst.
func Pick(dst, vectors []*Vector, positions []int) []*Vector {
	dst = dst[:0]
	for _, position := range positions {
		dst = append(dst, vectors[position])
	}
	return dst
}

// Ascending sorts positions in place, and returns them without repeats.
func Ascending(positions []int) []int {
	slices.Sort(positions)
	return slices.Compact(positions)
}

// Within returns where each of positions is in list.
func Within(list, positions []int) []int {
	places := make(map[int]int, len(list))
	for i, position := range list {
		places[position] = i
	}
	found := make([]int, len(positions))
	for i, position := range positions {
		found[i] = places[position]
	}
	return found
}
