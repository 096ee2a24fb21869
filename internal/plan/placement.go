package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/exec"
)

// placed is a node that may use the GPU. It says, a line for each part of its work, where that runs, and why if on the CPU.
// It is asked only when the run has a device.
type placed interface{ placement() []string }

func placementOf(node Node) []string {
	switch n := node.(type) {
	case placed:
		return n.placement()
	case *titledNode:
		return placementOf(n.Node)
	case *computeNode:
		if within, ok := n.Node.(placed); ok { // a verb that ends in expressions; the input of a select is a step
			return within.placement()
		}
	case catalog.Table:
		return []string{exec.OnCPU + "reading, which always is"}
	}
	return []string{exec.OnCPU + "all of it, since no kernel does this step"}
}

// sizeBatches gives a verb of which only the first rows are wanted the CPU's batches. It then reads no further than it would
// there, and meets no bad cell that it would not.
func (p *Plan) sizeBatches() {
	if scale := p.settings.Scale; scale > 1 {
		if p.env.Settings = p.settings; !math.IsInf(p.wantedRows, 1) {
			p.env.Settings.BatchRows, p.env.Settings.MorselBytes = p.settings.BatchRows/scale, p.settings.MorselBytes/scale
		}
	}
}

// describeLaunches tells what really ran on the card.
func describeLaunches(device *cuda.Device) string {
	launches := device.Launches()
	if len(launches) == 0 {
		return "no kernel ran on the GPU\n"
	}
	var counts []string
	for _, kernel := range slices.Sorted(maps.Keys(launches)) {
		counts = append(counts, fmt.Sprintf("%s %d", kernel, launches[kernel]))
	}
	return fmt.Sprintf("kernels that ran on the GPU: %s\n", strings.Join(counts, ", "))
}
