package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// What steps take, in nanoseconds of one core. Only their ratios matter. They are rounded from profiles of the
// benchmark's csv-lookup, csv-big, sorted, range, cross and sort.
const (
	holdCost      = 100.0 // to hold and index a row
	probeCost     = 15.0  // to look a row up in a side that fits the cache
	missCost      = 120.0 // more for one that does not
	copyCost      = 40.0  // to check a row's order and put it in a stretch
	searchCost    = 25.0  // for each step of a binary search, or of sorting for one
	pairCost      = 10.0  // to try a condition on a pair
	reorderCost   = 300.0 // to sort a row back into order
	heldByteCost  = 0.5   // for fresh memory
	spillByteCost = 1.0   // to write a byte and read it back
	cachedRows    = 64 << 10
)

// bid is what an algorithm would take, or why it cannot do a join.
type bid struct {
	algorithm spec.Algorithm
	build     int
	refusal   string
	work      float64 // nanoseconds
	memory    float64 // bytes
	delay     float64 // rows read before the first comes out
	io        float64 // bytes spilled
	merge     *merging
}

// cost weighs a bid. Where only the first rows are wanted, the work before the first counts in full and the rest in part.
func (b bid) cost(input, share float64) float64 {
	early := min(b.delay/max(input, 1), 1)
	return b.work*(early+(1-early)*share) + b.memory*heldByteCost + b.io*spillByteCost
}

// leading returns the side whose order the result follows.
func (n *joinNode) leading() int {
	if n.kind == spec.Right && !n.isLookup() {
		return right
	}
	return left
}

// reorders reports whether the leading side is the held one, so that the result must be sorted back into its order.
func (n *joinNode) reorders() bool { return n.build == n.leading() }

// choose collects the bids and takes the cheapest, or the cheapest of the algorithm that was asked for.
func (n *joinNode) choose(conditions []*expr.Expr, wantedRows float64) error {
	sides := [2]traits{traitsOf(n.sides[left].Node), traitsOf(n.sides[right].Node)}
	hasKeys, hasBounds := len(n.spec.Keys) > 0, false
	for _, e := range conditions {
		if c, ok := n.across(e); ok {
			_, _, isKey := c.Keys()
			_, isBound := boundOf(c)
			hasKeys, hasBounds = hasKeys || isKey, hasBounds || isBound
		}
	}
	n.bids = nil
	for _, algorithm := range []spec.Algorithm{spec.HashJoin, spec.MergeJoin, spec.RangeJoin, spec.LoopJoin} {
		for _, build := range []int{1 - n.leading(), n.leading()} {
			b := bid{algorithm: algorithm, build: build, refusal: n.refusal(algorithm, hasKeys, hasBounds)}
			if algorithm == spec.MergeJoin {
				b.merge, b.refusal = n.mergeOrder()
			}
			// A refusal is listed once, and merges, cross joins and lookups always stream the leading side.
			if build == n.leading() && (b.refusal != "" || algorithm == spec.MergeJoin || n.report.Kind == spec.CrossKind || n.isLookup()) {
				continue
			}
			if n.asOf != nil && b.refusal == "" && build == left { // it is right's rows that are searched
				continue
			}
			n.price(&b, sides, hasKeys, hasBounds)
			n.bids = append(n.bids, b)
		}
	}
	input, share := sides[left].rows+sides[right].rows, min(wantedRows/max(sides[n.leading()].rows, 1), 1)
	n.chosen = -1
	for i, b := range n.bids {
		allowed := b.refusal == "" && (n.spec.Algorithm == "" || b.algorithm == n.spec.Algorithm) && (!n.spec.Sorted || b.algorithm == spec.MergeJoin)
		if allowed && (n.chosen < 0 || b.cost(input, share) < n.bids[n.chosen].cost(input, share) || n.env.Settings.PreferReorder && b.build == n.leading()) {
			n.chosen = i
		}
	}
	if n.chosen < 0 {
		return n.noAlgorithm()
	}
	n.build, n.merge = n.bids[n.chosen].build, n.bids[n.chosen].merge
	if n.spec.Algorithm == spec.LoopJoin { // when all keys hash alike, each is compared with every other
		n.env.Settings.CollideHashes = true
	}
	return nil
}

func (n *joinNode) refusal(algorithm spec.Algorithm, hasKeys, hasBounds bool) string {
	switch {
	case n.asOf != nil && algorithm != spec.RangeJoin:
		return "an as-of join searches by range"
	case algorithm == spec.HashJoin && !hasKeys:
		return "there is no equality between the sides"
	case algorithm == spec.RangeJoin && !hasBounds && n.asOf == nil:
		return "there is no inequality between the sides"
	case algorithm == spec.LoopJoin && len(n.spec.Keys) > 0 && n.spec.Algorithm != spec.LoopJoin:
		return "with keys from --on it is never cheaper, so it runs only if asked for"
	}
	return ""
}

func (n *joinNode) price(b *bid, sides [2]traits, hasKeys, hasBounds bool) {
	held, probes := sides[b.build], sides[1-b.build]
	lookup, out := probeCost, max(held.rows, probes.rows)
	if held.rows > cachedRows && b.algorithm != spec.MergeJoin {
		lookup += missCost
	}
	b.work, b.memory, b.delay = held.rows*holdCost+probes.rows*lookup, held.rows*(held.rowBytes+join.BytesPerRow), held.rows
	switch b.algorithm {
	case spec.MergeJoin:
		b.work, b.memory, b.delay = b.work+(held.rows+probes.rows)*copyCost, min(b.memory, 4<<20), min(held.rows, 10_000)
	case spec.RangeJoin:
		b.work += (held.rows + probes.rows) * math.Log2(held.rows+2) * searchCost
	case spec.LoopJoin:
		b.work += held.rows * probes.rows * pairCost
	}
	if b.algorithm != spec.RangeJoin && b.algorithm != spec.LoopJoin && hasBounds && hasKeys {
		// Nothing is known of how many rows share a key, so an inequality that goes unused is taken to be dear.
		b.work += probes.rows * math.Sqrt(held.rows) * missCost
	}
	limit := n.env.Pool.Limit()
	if n.cluster != nil { // where every process must come to the same choice
		limit = n.cluster.TaskMemory
	}
	spills := b.memory > float64(limit)/2
	if spills {
		b.memory, b.io = float64(limit)/2, held.rows*held.rowBytes+probes.rows*probes.rowBytes
		b.work += (held.rows + probes.rows) * holdCost
	}
	if b.build == n.leading() {
		out = min(out, held.rows*4) // a small side is taken to pick out few of a large one's rows
	}
	if (spills || b.build == n.leading()) && !n.unordered {
		b.work, b.delay = b.work+out*reorderCost+reorderStart, held.rows+probes.rows
	}
}

// reorderStart is what setting up a sort takes, which keeps small joins from being turned round.
const reorderStart = 5e6

func (n *joinNode) noAlgorithm() error {
	wanted, flag := n.spec.Algorithm, "--algorithm "+string(n.spec.Algorithm)
	if n.spec.Sorted && (wanted == "" || wanted == spec.MergeJoin) {
		wanted, flag = spec.MergeJoin, "--sorted"
	}
	switch i := slices.IndexFunc(n.bids, func(b bid) bool { return b.algorithm == wanted }); {
	case i < 0:
		return spec.Errorf(spec.UsageError, "%q is not an algorithm", wanted).Hintf("--algorithm takes hash, merge, range or loop")
	case n.bids[i].refusal == "":
		return spec.Errorf(spec.UsageError, "--sorted asks for a merge join, and %s for another", flag)
	default:
		return spec.Errorf(spec.UsageError, "a %s join is not possible: %s", wanted, n.bids[i].refusal).Hintf("leave out %s", flag)
	}
}

func (b bid) String() string {
	if b.refusal != "" {
		return fmt.Sprintf("%s declines: %s", b.algorithm, b.refusal)
	}
	return fmt.Sprintf("%s, holding %s: work %.3gs, memory %s, first row after %s, spill %s", b.algorithm, sideNames[b.build],
		b.work/1e9, memory.FormatSize(whole(b.memory)), spec.Count(whole(b.delay), "row"), memory.FormatSize(whole(b.io)))
}

func whole(estimate float64) int64 { return int64(min(math.Ceil(estimate), 1e18)) }
