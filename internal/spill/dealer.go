package spill

import (
	"encoding/binary"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/simd"
)

// dealer packs one worker's rows into a block for each part.
type dealer struct {
	route                 Route
	blocks                []openBlock
	blockBytes, blockRows int // at which a block is full

	routes    []uint32
	packer    rows.Packer
	addresses []uintptr
}

// openBlock is a block that is being filled.
type openBlock struct {
	bytes []byte
	census
}

// empty keeps the block's memory, unless a long row or a common key has made that more than most.
func (b *openBlock) empty(most int) {
	if cap(b.bytes) > most {
		b.bytes = nil
	}
	*b = openBlock{bytes: b.bytes[:0]}
}

// deal adds a batch. It calls full for a part whose block must be emptied.
func (d *dealer) deal(batch *column.Batch, full func(part int) error) error {
	d.routes = column.Resize(d.routes, batch.Len)
	keys, err := d.route(d.routes, batch)
	if err != nil {
		return err
	}
	if _, err := d.packer.Load(batch.Columns, batch.Len); err != nil {
		return err
	}
	d.prefetch()
	for i, part := range d.routes {
		block, room := &d.blocks[part], 4+d.packer.Room(i)
		at := len(block.bytes)
		if at+room > cap(block.bytes) {
			block.bytes = slices.Grow(block.bytes, room)
		}
		block.bytes = block.bytes[:d.packer.Put(block.bytes[:cap(block.bytes)], at+4, i)]
		binary.LittleEndian.PutUint32(block.bytes[at:], uint32(len(block.bytes)-at))
		if block.rows++; keys != nil && keys[i] != 0 {
			block.addKey(keys[i])
		}
		if len(block.bytes) >= d.blockBytes || block.rows == d.blockRows {
			if err := full(int(part)); err != nil {
				return err
			}
		}
	}
	return nil
}

// prefetch loads the ends of the blocks that the rows go to, since all the blocks together are larger than the cache.
func (d *dealer) prefetch() {
	d.addresses = d.addresses[:0]
	for i := 0; i < len(d.blocks) && i < len(d.routes); i++ {
		if block := d.blocks[i].bytes; len(block) < cap(block) {
			end := simd.Address(&block[:cap(block)][len(block)])
			d.addresses = append(d.addresses, end, end+simd.CacheLine, end+2*simd.CacheLine, end+3*simd.CacheLine)
		}
	}
	simd.Prefetch(d.addresses)
}
