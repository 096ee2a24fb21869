package exec

import (
	"fmt"

	"github.com/tenon/tenon/internal/diag"
)

// These begin the lines of a plan that say where a step's work runs.
const (
	OnGPU = "on the GPU: "
	OnCPU = "on the CPU: "
)

// TooFew is the line on batches that stay on the CPU for their size.
func TooFew(env Env) string {
	return OnCPU + fmt.Sprintf("fewer than %s at a time, which are not worth the trip", diag.Count(int64(DeviceRows(env)), "row"))
}

// Placed is an operator that may use the GPU.
type Placed interface {
	// Placement says, a line for each part of its work, where that runs, and why if on the CPU. It is nil if no part uses the GPU.
	Placement() []string
}
