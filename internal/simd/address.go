package simd

import "unsafe"

// Address returns the address of *p, for Prefetch.
func Address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

func firstOf[T any](s []T) *T { return unsafe.SliceData(s) }

func addressOf[T any](s []T) *byte { return (*byte)(unsafe.Pointer(&s[0])) }

func sizeOf[T any]() uintptr {
	var value T
	return unsafe.Sizeof(value)
}
