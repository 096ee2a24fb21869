package memory

import "sync"

// maxTextBlock bounds the unused end of a writer's last block, and keeps the list of blocks short.
const maxTextBlock = 16 << 20

// Blocks is a numbered list of blocks that many writers fill, so that a block's number and an offset address any byte.
type Blocks struct {
	mutex sync.Mutex
	list  [][]byte
}

// List returns the blocks, once the writers have finished.
func (b *Blocks) List() [][]byte { return b.list }

// Release returns the blocks to pool.
func (b *Blocks) Release(pool *Pool) {
	for _, block := range b.list {
		pool.Put(block)
	}
	b.list = nil
}

// BlockWriter fills blocks of its own. It serves one goroutine.
type BlockWriter struct {
	pool   *Pool
	blocks *Blocks
	total  int

	Number int    // of the current block
	Filled []byte // the used part of the current block, which the caller extends within its capacity
}

// Writer returns a writer that draws on pool.
func (b *Blocks) Writer(pool *Pool) *BlockWriter { return &BlockWriter{pool: pool, blocks: b} }

// Size returns the bytes of the writer's blocks, less the unused end of the current one.
func (w *BlockWriter) Size() int { return w.total - cap(w.Filled) + len(w.Filled) }

// Reserve makes room for n more bytes in Filled, by starting a new block if need be.
func (w *BlockWriter) Reserve(n int) error {
	if cap(w.Filled)-len(w.Filled) >= n {
		return nil
	}
	block, err := w.pool.Get(max(n, min(w.total, maxTextBlock, int(w.pool.Limit()/64))))
	if err != nil {
		return err
	}
	w.blocks.mutex.Lock()
	defer w.blocks.mutex.Unlock()
	w.Number, w.Filled, w.total = len(w.blocks.list), block[:0], w.total+cap(block)
	w.blocks.list = append(w.blocks.list, block[:cap(block)])
	return nil
}
