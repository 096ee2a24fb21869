package physical

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/optimize/estimate"
	"github.com/tenon/tenon/internal/spec"
)

// candidate is what an algorithm would cost, or why it cannot do a join.
type candidate struct {
	algorithm spec.Algorithm
	build     int
	refusal   diag.Text
	work      float64 // nanoseconds
	memory    float64 // bytes
	delay     float64 // rows read before the first comes out
	io        float64 // bytes spilled
	merge     *join.MergeOrder
}

// cost weighs a candidate. Where only a share of the rows is wanted, the work before the first counts in full and the rest in part.
func (c candidate) cost(input, share float64) float64 {
	early := min(c.delay/max(input, 1), 1)
	return c.work*(early+(1-early)*share) + c.memory*estimate.MemoryByteCost + c.io*estimate.SpillByteCost
}

func (c candidate) describe() diag.Text {
	if c.refusal != "" {
		return diag.Textf("%s declines: %s", c.algorithm, c.refusal)
	}
	return diag.Textf("%s, holding %s: work %.3gs, memory %s, first row after %s, spill %s", c.algorithm, spec.SideNames[c.build],
		c.work/1e9, memory.FormatSize(whole(c.memory)), diag.Count(whole(c.delay), "row"), memory.FormatSize(whole(c.io)))
}

// choose takes the cheapest candidate, or the cheapest of the algorithm that was asked for. It returns a line on each.
func (j *joinPlanner) choose(wantedRows float64) (lines []string, err error) {
	candidates, options := j.candidates(), j.node.Options
	// A filter's estimate may be far too low, and where few rows are wanted, to stop streaming for its sake could cost many times more.
	leading := j.inputs[j.node.Leading]
	input, share := j.inputs[left].Rows+j.inputs[right].Rows, min(wantedRows/max(leading.Rows, 1), 1)
	streams := wantedRows < leading.Rows && leading.MostRows() > j.inputs[1-j.node.Leading].Rows
	chosen := -1
	for i, c := range candidates {
		lines = append(lines, c.describe().In(j.Env.Settings.Terms))
		allowed := c.refusal == "" && (options.Algorithm == "" || c.algorithm == options.Algorithm) && (!options.Sorted || c.algorithm == spec.MergeJoin)
		if allowed && streams && chosen >= 0 && c.build == j.node.Leading {
			continue
		}
		if allowed && (chosen < 0 || c.cost(input, share) < candidates[chosen].cost(input, share) || j.Env.Settings.PreferReorder && c.build == j.node.Leading) {
			chosen = i
		}
	}
	if chosen < 0 {
		return nil, noAlgorithm(options, candidates)
	}
	lines[chosen] += " (chosen)"
	j.op.Algorithm, j.op.Build, j.op.Merge = candidates[chosen].algorithm, candidates[chosen].build, candidates[chosen].merge
	return lines, nil
}

func (j *joinPlanner) candidates() (candidates []candidate) {
	n := j.node
	_, byKeys := j.branches(n.Conditions, false)
	_, byBounds := j.branches(n.Conditions, true)
	hasKeys, hasBounds := len(n.Keys) > 0 || byKeys.keys, byBounds.bounds
	for _, algorithm := range []spec.Algorithm{spec.HashJoin, spec.MergeJoin, spec.RangeJoin, spec.LoopJoin} {
		for _, build := range []int{1 - n.Leading, n.Leading} {
			c := candidate{algorithm: algorithm, build: build, refusal: j.refusal(algorithm, hasKeys, hasBounds)}
			if algorithm == spec.MergeJoin {
				c.merge, c.refusal = j.mergeOrder()
			}
			// A refusal is listed once, and merges, lookups and products always stream the leading side.
			if build == n.Leading && (c.refusal != "" || algorithm == spec.MergeJoin || n.Lookup || n.Summary.Kind == spec.CrossKind && (!hasKeys || n.CacheRows != nil)) {
				continue
			}
			if (n.AsOf != nil || n.Prepared() != nil && n.Leading == left) && c.refusal == "" && build == left { // it is right's rows that are searched
				continue
			}
			j.price(&c, hasKeys && hasBounds)
			candidates = append(candidates, c)
		}
	}
	return candidates
}

func (j *joinPlanner) refusal(algorithm spec.Algorithm, hasKeys, hasBounds bool) diag.Text {
	switch n := j.node; {
	case n.AsOf != nil && algorithm != spec.RangeJoin:
		return "an as-of join searches by range"
	case algorithm == spec.HashJoin && !hasKeys:
		return "there is no equality between the sides"
	case algorithm == spec.RangeJoin && !hasBounds && n.AsOf == nil:
		return "there is no inequality between the sides"
	case algorithm == spec.LoopJoin && len(n.Keys) > 0 && n.Options.Algorithm != spec.LoopJoin:
		return diag.Textf("with keys from %v it is never cheaper, so it runs only if asked for", opt.On)
	}
	return ""
}

func (j *joinPlanner) price(c *candidate, hasKeysAndBounds bool) {
	build, probe := j.inputs[c.build], j.inputs[1-c.build]
	both := build.Rows + probe.Rows
	c.work, c.memory, c.delay = estimate.HashCost(build.Rows, probe.Rows), build.Rows*(build.RowBytes+join.BytesPerRow), build.Rows
	switch c.algorithm {
	case spec.MergeJoin:
		c.work = build.Rows*estimate.BuildCost + probe.Rows*estimate.ProbeCost + both*estimate.CopyCost
		c.memory, c.delay = min(c.memory, 4<<20), min(build.Rows, 10_000)
	case spec.RangeJoin:
		c.work += both * math.Log2(build.Rows+2) * estimate.SearchCost
	case spec.LoopJoin:
		c.work += build.Rows * probe.Rows * estimate.PairCost
	}
	if c.algorithm != spec.RangeJoin && c.algorithm != spec.LoopJoin && hasKeysAndBounds {
		// A few keys may have most of the rows, which no count of them shows, so an inequality that goes unused is taken to be dear.
		c.work += probe.Rows * math.Sqrt(build.Rows) * estimate.MissCost
	}
	limit, threads := j.Env.Pool.Limit(), j.Env.Settings.Threads
	if j.Cluster != nil { // where every process must come to the same choice
		limit, threads = j.Cluster.TaskMemory, 1
	}
	allowance := float64(join.Allowance(limit, limit, threads))
	spills := c.memory > allowance
	if spills {
		// The build side stays in temporary files to the end, and the probe side only for a round, so it is dear to build a pipe that may not end.
		rows := build.Rows
		if c.build == left && build.Unbounded() && !probe.Unbounded() {
			rows = max(rows, 4*probe.Rows)
		}
		c.memory, c.io = allowance, rows*build.RowBytes+probe.Rows*probe.RowBytes
		c.work += (rows+probe.Rows)*estimate.PartitionCost + rows*estimate.BuildCost
	}
	switch {
	case j.op.Unordered:
	case c.build == j.node.Leading:
		c.work, c.delay = c.work+estimate.ReorderCost(j.rows), both
	case spills:
		c.work, c.delay = c.work+j.rows*estimate.MergeCost, both
	}
}

func noAlgorithm(options *spec.Join, candidates []candidate) error {
	wanted, flag := options.Algorithm, opt.Algorithm.Is(options.Algorithm)
	if options.Sorted && (wanted == "" || wanted == spec.MergeJoin) {
		wanted, flag = spec.MergeJoin, opt.Sorted.Name()
	}
	switch i := slices.IndexFunc(candidates, func(c candidate) bool { return c.algorithm == wanted }); {
	case i < 0:
		return diag.Errorf(diag.UsageError, "%q is not an algorithm", wanted).Hintf("%v takes hash, merge, range or loop", opt.Algorithm)
	case candidates[i].refusal == "":
		return diag.Errorf(diag.UsageError, "%v asks for a merge join, and %s for another", opt.Sorted, flag)
	default:
		return diag.Errorf(diag.UsageError, "a %s join is not possible: %s", wanted, candidates[i].refusal).Hintf("leave out %s", flag)
	}
}
