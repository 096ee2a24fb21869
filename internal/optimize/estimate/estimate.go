// Package estimate says how many rows a plan is likely to have, and what work on them costs. It starts from what tables know:
// their rows, and each column's bounds, nulls and distinct values. It tries conditions on a sample of cells where there is one,
// and otherwise takes columns to be independent and evenly spread.
package estimate

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// Estimate is what is expected of a node's rows.
type Estimate struct {
	Rows float64
	// Exact says that Rows is no estimate.
	Exact    bool
	RowBytes float64
}

// ColumnBytes is what a cell is taken to need where no table says.
const ColumnBytes = 16

// These stand in where no statistic applies.
const (
	usualShare    = 0.25 // of rows that a condition keeps, or of a column's cells that are distinct
	usualElements = 4    // of a list
	usualRounds   = 10   // of a recursion
)

// Estimator remembers its answers, so a node must not change once it has been asked about. The zero value is ready.
type Estimator struct {
	known   map[logical.Node]Estimate
	columns map[columnOf]Column
}

// Of returns the estimate for a node.
func (e *Estimator) Of(node logical.Node) Estimate {
	if e.known == nil {
		e.known = map[logical.Node]Estimate{}
	}
	known, ok := e.known[node]
	if !ok {
		known = e.of(node)
		e.known[node] = known
	}
	return known
}

func (e *Estimator) of(node logical.Node) Estimate {
	var in Estimate
	var inputWidth int
	if inputs := node.Inputs(); len(inputs) == 1 {
		in, inputWidth = e.Of(*inputs[0]), len((*inputs[0]).Columns())
	}
	width := float64(len(node.Columns()))
	made := func(rows float64, exact bool) Estimate { return Estimate{rows, exact, ColumnBytes * width} }
	switch n := node.(type) {
	case *logical.Scan:
		table := n.Table.Properties()
		return Estimate{table.Rows, table.Exact, table.RowBytes * width / float64(max(len(n.Table.Schema()), 1))}
	case *logical.Filter:
		return Estimate{atLeastOne(in.Rows*e.Share(untried(n), n.Input), in.Rows), false, in.RowBytes}
	case *logical.Project, *logical.Number, *logical.Window:
		in.RowBytes *= width / float64(max(inputWidth, 1))
	case *logical.Program:
		in.Exact = false
	case *logical.Limit:
		in.Rows = min(max(in.Rows-float64(n.Offset), 0), float64(n.Rows))
	case *logical.Shared:
		return made(e.Of(n.Plan.Root).Rows, e.Of(n.Plan.Root).Exact)
	case *logical.Working:
		return made(max(e.Of(n.Of.Base).Rows, 1), false)
	case *logical.Recursive:
		return made(e.Of(n.Base).Rows+usualRounds*e.Of(n.Step).Rows, false)
	case *logical.Sort:
		if n.Top > 0 {
			in.Rows = min(in.Rows, float64(n.Top))
		}
	case *logical.Sample:
		if in.Exact = false; n.Replace || in.Rows > float64(n.Rows) {
			in.Rows = float64(n.Rows)
		}
	case *logical.Union:
		in = Estimate{Exact: true}
		for _, source := range n.Sources {
			own := e.Of(source)
			in = Estimate{in.Rows + own.Rows, in.Exact && own.Exact, max(in.RowBytes, own.RowBytes)}
		}
	case *logical.Join:
		return e.join(n)
	case *logical.Aggregate:
		if len(n.Keys) == 0 {
			return made(1, true)
		}
		return made(e.Distinct(n.Input, n.Keys.IDs()...), false)
	case *logical.Pivot:
		return made(e.Distinct(n.Input, n.Keys.IDs()...), false)
	case *logical.Unnest:
		return made(in.Rows*usualElements, false)
	case *logical.Unpivot:
		return made(in.Rows*float64(len(n.Stacked)), in.Exact)
	case *logical.Transpose:
		return made(float64(inputWidth-min(n.Header+1, 1)), true)
	case *logical.Changes:
		return made(in.Rows*usualShare, false)
	case *logical.Profile:
		return made(e.Distinct(n.Input, n.Keys.IDs()...)*float64(inputWidth-len(n.Keys)), len(n.Keys) == 0)
	case *logical.Describe:
		return made(float64(inputWidth), true)
	}
	return in
}

// atLeastOne keeps an estimate from vanishing, which would make all that is joined to it look free.
func atLeastOne(rows, most float64) float64 { return max(rows, min(most, 1)) }

func (e *Estimator) join(j *logical.Join) Estimate {
	l, r := e.Of(j.Sides[logical.Left]), e.Of(j.Sides[logical.Right])
	pairs := l.Rows * r.Rows * e.keyShare(j) * e.Share(j.Conditions, j.Sides[:]...)
	pairs = atLeastOne(pairs, l.Rows*r.Rows)
	// A side's rows match as if the pairs fell on as many of them as they could.
	matched, rows := [2]float64{min(l.Rows, pairs), min(r.Rows, pairs)}, pairs
	if j.AsOf != nil || j.Options.Similar != nil || j.Kind == spec.Semi || j.Single {
		rows = matched[logical.Left]
	} else if j.Kind == spec.Anti {
		rows = l.Rows * usualShare * matched[logical.Left] / max(l.Rows, 1) // since even a lookup misses some
	}
	for side, own := range []Estimate{l, r} {
		if j.Keeps(side) {
			rows += own.Rows - matched[side]
		}
	}
	isProduct := len(j.Keys)+len(j.Conditions) == 0 && j.AsOf == nil && j.Options.Similar == nil && j.Kind == spec.Inner
	width := float64(len(j.Output)) / float64(max(len(j.Sides[0].Columns())+len(j.Sides[1].Columns()), 1))
	return Estimate{rows, isProduct && l.Exact && r.Exact, (l.RowBytes + r.RowBytes) * width}
}

// keyShare returns the share of pairs whose keys are equal, if the keys of the side that has fewer are all among the other's.
func (e *Estimator) keyShare(j *logical.Join) float64 {
	var keys [][2][]Column // the parts that come from one pair of tables, as far as their sizes tell, are one key
	share := 1.0
	for _, k := range j.Keys {
		l, r := e.Column(j.Sides[0], k.Columns[0].ID), e.Column(j.Sides[1], k.Columns[1].ID)
		at := slices.IndexFunc(keys, func(key [2][]Column) bool {
			return key[0][0].TableRows == l.TableRows && key[1][0].TableRows == r.TableRows
		})
		if at < 0 {
			at, keys = len(keys), append(keys, [2][]Column{})
		}
		keys[at], share = [2][]Column{append(keys[at][0], l), append(keys[at][1], r)}, share*(1-l.NullShare)*(1-r.NullShare)
	}
	for _, key := range keys {
		share /= max(KeyValues(key[0], key[:]...), KeyValues(key[1], key[:]...))
	}
	return share
}

// KeyValues returns how many values one side's key has, given the parts of every side's. The parts are seldom independent, so where
// they do not tell, the join is taken for a lookup in the smallest table.
func KeyValues(key []Column, sides ...[]Column) float64 {
	lookup, values, most := math.Inf(1), 1.0, 1.0
	for _, c := range slices.Concat(sides...) {
		lookup = min(lookup, c.TableRows)
	}
	for _, c := range key {
		values, most = values*cmp.Or(c.Distinct, lookup), max(most, c.Distinct)
	}
	return max(min(values, lookup), most)
}

// Distinct returns how many combinations of values some columns have.
func (e *Estimator) Distinct(node logical.Node, ids ...int) float64 {
	rows, combinations := e.Of(node).Rows, 1.0
	for i := 0; i < len(ids) && combinations < rows; i++ {
		combinations *= cmp.Or(e.Column(node, ids[i]).Distinct, max(rows*usualShare, 1))
	}
	return min(combinations, rows)
}
