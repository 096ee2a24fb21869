//go:build !amd64 || purego

package simd

const useAVX2 = false

// These stand in for the assembly, and are never reached.

func classify(*byte, *byte, int, uint64, uint64) { panic("no assembly") }

func positions(*uint32, *uint64, int, uint64) { panic("no assembly") }

func cellViews(*byte, int, *byte, *uint32, int, uint64) (empty, quoted bool) { panic("no assembly") }

func findQuotable(*uint32, *byte, int, *[]byte, uint64) int { panic("no assembly") }

func joinCells(*byte, int, *byte, int, int, int, uint64) (size, next int) { panic("no assembly") }

func prefetch(*uintptr, int, uintptr) { panic("no assembly") }

func unsnappy(*byte, int, int, *byte, int, int) (nowWritten, nowRead int) { panic("no assembly") }
