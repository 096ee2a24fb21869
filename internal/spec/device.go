package spec

import "github.com/tenon/tenon/internal/diag"

// Device is where the kernels that have a choice run.
type Device string

// The devices. The zero value means CPU.
const (
	CPU Device = "cpu"
	GPU Device = "gpu"
)

// Check refuses a name that is no device's.
func (d Device) Check() error {
	if d != "" && d != CPU && d != GPU {
		return diag.Errorf(diag.UsageError, "%q is not a device", string(d)).Hintf("choose cpu or gpu")
	}
	return nil
}
