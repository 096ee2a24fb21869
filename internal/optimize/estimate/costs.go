package estimate

import "math"

// What steps take, in nanoseconds of one core. Only their ratios matter. They are rounded from profiles of the
// benchmark's csv-lookup, csv-big, sorted, range, cross and sort.
const (
	BuildCost      = 100.0 // to keep and index a row
	ProbeCost      = 15.0  // to look a row up in a side that fits the cache
	MissCost       = 120.0 // more, for either, in one that does not
	CopyCost       = 40.0  // to check a row's order and put it in a range
	SearchCost     = 25.0  // for each step of a binary search, or of sorting for one
	PairCost       = 10.0  // to try a condition on a pair, or to make a row of it
	PartitionCost  = 60.0  // to deal a row to a part, and unpack it there
	MergeCost      = 60.0  // to merge a row of a part back into order
	MemoryByteCost = 0.5   // for fresh memory
	SpillByteCost  = 1.0   // to write a byte and read it back
)

// HashCost returns the cost of building a hash table of some rows, and probing it with others.
func HashCost(build, probe float64) float64 {
	const cachedRows, doublings = 64 << 10, 6 // after which no cache helps
	missed := min(math.Log2(max(build/cachedRows, 1))/doublings, 1)
	return build*BuildCost + probe*ProbeCost + (build+probe)*missed*MissCost
}

// ReorderCost returns the cost of sorting rows back into order. Setting up the sort is what keeps small joins as they are.
func ReorderCost(rows float64) float64 {
	const start, each = 5e6, 300
	return start + rows*each
}
