//go:build !cuda || !linux

package driver

import "github.com/tenon/tenon/internal/cuda"

// Card says that this build cannot reach one.
func Card() (*cuda.Card, error) {
	return nil, cuda.Unavailable("this build of Tenon leaves it out").Hintf("build it for Linux with -tags cuda")
}
