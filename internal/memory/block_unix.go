//go:build unix

package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// minMapped is the smallest block that is worth two system calls.
const minMapped = 64 << 10

// newBlock returns size bytes, which can grow to room. That takes only addresses until it is touched.
func newBlock(size, room int) (block, error) {
	if size < minMapped {
		return block{bytes: make([]byte, size)}, nil
	}
	slack := 0
	if size >= HugePage {
		slack = HugePage
	}
	mapping, err := unix.Mmap(-1, 0, room+slack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return block{}, err
	}
	bytes := mapping
	if slack > 0 {
		bytes = mapping[-uintptr(unsafe.Pointer(&mapping[0]))&(HugePage-1):][:room]
		AdviseHugePages(bytes)
	}
	return block{bytes[:size:size], bytes, mapping}, nil
}

func (b block) unmap() {
	if b.mapping != nil {
		_ = unix.Munmap(b.mapping) // fails only for memory that Mmap did not return
	}
}
