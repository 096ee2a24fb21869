//go:build invariants

package invariants

// Enabled reports whether the build checks its own invariants.
const Enabled = true
