//go:build !unix

package memory

func newBlock(size, _ int) (block, error) { return block{bytes: make([]byte, size)}, nil }

func (block) unmap() {}
