// Package aggregate sums up sets of rows. A function has a state that can be merged with another's, so the same function
// serves groups that are split among workers or spilled, and frames that slide over sorted rows.
package aggregate

import (
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/memory"
)

// Function is an aggregate that has been bound to the types of its arguments.
type Function struct {
	Type column.Type
	// Accumulator returns states for no groups yet. It is nil if the function serves only frames.
	Accumulator func(*memory.Pool) Accumulator
	// Sliding prepares to fold frames over the given number of pages. It is nil if the function serves only groups.
	Sliding func(pages int) Sliding
	// Check, if not nil, finds the cells that the function would refuse. It returns one worker's test.
	Check func() func(args []*column.Vector) error
	// Kinds, if not nil, gathers the key.CellKinds of the last argument, on which every group's value depends.
	Kinds *atomic.Uint32
	// Holistic says that a state keeps every row, so that it gains nothing by meeting more of them.
	Holistic bool
	// Fold says how else the states of groups can be made, if they can.
	Fold Fold
}

// Accumulator holds a state for each group. It serves one goroutine, and each vector that it returns is valid until the
// next call. A cell that it refuses is a *column.CellError of the first argument.
type Accumulator interface {
	// Grow adds groups that have no rows, until there are n.
	Grow(n int) error
	// Add adds each row to its group. Ordinals ascend with the input's rows, which may come in any order.
	Add(groups []uint32, args []*column.Vector, ordinals []int64) error
	// States returns the states of some groups, as binary.
	States(from, to int) *column.Vector
	// Merge adds to each group a state from another accumulator of the same function.
	Merge(groups []uint32, states *column.Vector) error
	// Results returns the function's value for some groups.
	Results(from, to int) (*column.Vector, error)
	// Size returns the bytes in use.
	Size() int
	// Reset leaves no groups.
	Reset()
	Release()
}

// Overflow is a result that its type cannot hold. It says what to do instead.
type Overflow struct{ Problem, Hint diag.Text }

func (o *Overflow) Error() string { return o.Problem.String() }

// Failure is an error of the function that has the given number among several.
type Failure struct {
	Function int
	Err      error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }
