//go:build cuda

package engine_test

import "github.com/tenon/tenon/internal/spec"

func init() { testedDevice = spec.GPU }
