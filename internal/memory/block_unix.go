//go:build unix

package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// minMapped is the smallest block that is worth two system calls.
const minMapped = 64 << 10

func newBlock(size int) (block, error) {
	if size < minMapped {
		return block{bytes: make([]byte, size)}, nil
	}
	slack := 0
	if size >= HugePage {
		slack = HugePage
	}
	mapping, err := unix.Mmap(-1, 0, size+slack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return block{}, err
	}
	bytes := mapping
	if slack > 0 {
		start := int(-uintptr(unsafe.Pointer(&mapping[0])) & (HugePage - 1))
		bytes = mapping[start : start+size : start+size]
		AdviseHugePages(bytes)
	}
	return block{bytes, mapping}, nil
}

func (b block) unmap() {
	if b.mapping != nil {
		_ = unix.Munmap(b.mapping) // fails only for memory that Mmap did not return
	}
}
