//go:build cuda

package engine_test

import "github.com/tenon/tenon/internal/spec"

// testedDevice is where the property tests run.
const testedDevice = spec.GPU
