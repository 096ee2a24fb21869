package avro

import (
	"context"

	"github.com/tenon/tenon/internal/format"
)

// Sample implements format.Sampler, with the first rows of the first block and of a few others.
func (t *table) Sample(ctx context.Context, env format.Env, position int) (s format.Sample, err error) {
	const share, mostBlocks = 256, 8
	size, block := t.in.Size(), max(t.firstBlock, 16<<10)
	if t.in.IsStream() || !format.WorthSampling(block, size) {
		return s, nil
	}
	own := *t
	own.env = env
	if s.Whole, err = s.AddBlock(ctx, &own, position, format.BlockRows); s.Whole || err != nil || t.in.IsRemote() {
		return s, err
	}
	// Twice a block's bytes are likely to hold the start of one.
	for _, offset := range format.Windows(t.start+block, size, 2*block, int(min(size/share/block+1, mostBlocks))) {
		if own.start, err = t.afterMarker(ctx, offset); err == nil {
			_, err = s.AddBlock(ctx, &own, position, format.BlockRows/2)
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}
