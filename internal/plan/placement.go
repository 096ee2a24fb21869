package plan

// placed is a node that may use the GPU. It says, a line for each part of its work, where that runs, and why if on the CPU.
// It is asked only when the run has a device.
type placed interface{ placement() []string }

const (
	onGPU = "on the GPU: "
	onCPU = "on the CPU: "
)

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
	case *scanNode, *valuesNode, *streamNode:
		return []string{onCPU + "reading, which always is"}
	}
	return []string{onCPU + "all of it, since no kernel does this step"}
}
