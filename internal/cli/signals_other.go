//go:build !unix

package cli

func flushSignals() {}
