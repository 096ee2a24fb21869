// Package optimize rewrites a logical plan into one that gives the same rows, in the same order, for less work.
// Each rule has a file, and a file of plans in testdata.
//
// A rule goes by the data alone, and never by threads, memory or device. It adds no error, though it may spare a row that
// would have been one. It changes nothing that a join which is a wall sees.
package optimize

import (
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/logical"
)

// Goal is what is wanted of a plan's rows.
type Goal uint8

// The goals.
const (
	Rows Goal = iota
	// UnorderedRows lets the last join or group give its rows in any order.
	UnorderedRows
	Count
)

// Optimizer rewrites the plans of one query.
type Optimizer struct {
	Goal  Goal
	IDs   *logical.IDs
	Notes *diag.Notes
	// Eager reorders joins whatever that costs, so that tests get there with a few rows.
	Eager bool
}

// Optimize returns the new plan, for which it uses up the old. Unless the goal is Count, it has the same columns.
func (o *Optimizer) Optimize(plan logical.Node) logical.Node {
	for _, rule := range []func(logical.Node) logical.Node{
		inlineShared,
		everywhere(simplifyExpressions),
		everywhere(pushFilters),
		everywhere(useTopN),
		o.relaxOrder,
		everywhere(o.orderJoins),
		everywhere(o.sortGroups),
		o.pruneColumns,
		everywhere(useTopRanks),
	} {
		plan = rule(plan)
	}
	return plan
}

// everywhere returns a rule that also takes each subplan by itself.
func everywhere(rule func(logical.Node) logical.Node) func(logical.Node) logical.Node {
	return func(plan logical.Node) logical.Node {
		for _, s := range slices.Backward(logical.Subplans(plan)) {
			s.Root = rule(s.Root)
		}
		return rule(plan)
	}
}
