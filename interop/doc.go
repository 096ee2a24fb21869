// Package interop tests the public API against cases from outside the project. See docs/testing.md.
package interop
