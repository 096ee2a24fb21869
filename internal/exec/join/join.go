package join

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	kernel "github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// The sides of a join, as indices.
const (
	left = iota
	right
)

// Join pairs the rows of two inputs, in the order of the leading one and then of the other.
//
// Its residual knows left's columns by their positions, and right's by theirs plus the number of left's.
type Join struct {
	Env    exec.Env
	Kind   spec.JoinKind
	Sides  [2]Input
	Fields column.Schema
	// From has, for each column, its position in each side, or exec.Absent.
	From [][2]int
	// Options has the flags that were asked for. Of the sides' keys, the first NamedKeys were named, and the others come from a condition.
	Options   *spec.Join
	NamedKeys int

	Algorithm      spec.Algorithm
	Leading, Build int
	// Unordered says that its result need not be sorted back into order.
	Unordered bool
	// Merge is nil unless the join is by merge.
	Merge *MergeOrder
	// Prepared, if not nil, has the build side of earlier runs. It needs CanKeep.
	Prepared *Prepared
	// CacheRows, if set, is the most rows of the build side to keep in memory.
	CacheRows *int64
	OnCluster bool

	// Search, if not nil, narrows the rows with equal keys.
	Search *Search
	// Residual is tried on each pair that the keys and the search find.
	Residual []*expr.Expr
	// Keyed says that only rows with equal keys match, and Loops that every row is tried against every other.
	Keyed, Loops bool
	AsOf         *kernel.AsOf
	Similar      *Similar
	// CheckBuild, if not nil, is called once the build side's cells have been seen.
	CheckBuild func() error

	// Exact says that every row must be read and counted. RangesKey says that the range of the build side's first key bounds the probe side's.
	Exact, RangesKey bool
	// Report is that of the latest run.
	Report spec.JoinReport
}

// Input is one side of a join. What the algorithm searches by is worked out as hidden columns, which follow the side's own.
type Input struct {
	exec.Operator
	Hidden []expr.Named
	Keys   []int
	Rules  []key.Rule
	// Checked are the columns that are worked out only for their errors.
	Checked []int
	// Unique makes a repeated key an error.
	Unique bool
	// Rereadable says that the rows can be read again, at no great cost.
	Rereadable bool
	// Unmatched, if not nil, returns where the rows that match nothing go in the current run.
	Unmatched func() exec.Sink
	// HasOrdinals says that the operator gives its own, as a column after the last of its schema.
	HasOrdinals bool
	// Rows is an estimate, and Span the range of the first column of its order, if it has one.
	Rows float64
	Span format.Bound
}

func (s *Input) unmatchedSink() exec.Sink {
	if s.Unmatched == nil {
		return nil
	}
	return s.Unmatched()
}

// Schema implements exec.Operator.
func (n *Join) Schema() column.Schema { return n.Fields }

// Name implements exec.Operator.
func (n *Join) Name() string { return "the join" }

// shift returns what the residual adds to the positions of a side's columns.
func (n *Join) shift(side int) int { return side * len(n.Sides[left].Schema()) }

// ByKeysAlone reports whether any two rows with equal keys match.
func (n *Join) ByKeysAlone() bool { return len(n.Residual) == 0 && n.Search == nil && n.Similar == nil }

// FindsManyToMany reports whether the join tells of keys that repeat on both sides. Nulls that a condition pairs are no such key.
func (n *Join) FindsManyToMany() bool {
	return n.ByKeysAlone() && !slices.ContainsFunc(n.Sides[left].Rules, func(r key.Rule) bool { return r.NullIsValue })
}
