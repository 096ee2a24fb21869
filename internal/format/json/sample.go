package json

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/format"
)

// Sample implements format.Sampler. It goes by the numbers of rows, since the chunks depend on the run's settings.
func (t *table) Sample(ctx context.Context, env format.Env, position int) (s format.Sample, err error) {
	const blockRows, bytesEach, mostBlocks = 256, 32 << 20, 16 // a block costs the reading of a chunk
	n := min(t.in.Size()/bytesEach+1, mostBlocks)
	if t.in.IsRemote() {
		n = 1
	}
	rows := max(blockRows, format.BlockRows/2/(n+1))
	own := &table{env: env, in: t.in, chunks: t.chunks}
	own.root.restore(t.root.decided, t.root.save(nil))
	if s.Whole, err = s.AddBlock(ctx, own, position, int(rows)); s.Whole || err != nil {
		return s, err
	}
	rows = max(min(rows, t.rows-rows), 1)
	for _, first := range format.Windows(int64(s.Blocks[0].Len), t.rows, rows, int(n)) {
		if _, err := s.AddBlock(ctx, rowsFrom{own, first}, position, int(rows)); err != nil {
			return s, err
		}
	}
	return s, nil
}

// rowsFrom is a table whose scans start at a row.
type rowsFrom struct {
	*table
	first int64
}

func (t rowsFrom) Scan(request format.Request) (format.Source, error) {
	at := slices.IndexFunc(t.chunks, func(c chunk) bool { return t.first < c.rowsBefore+int64(c.rows) })
	return &source{table: t.table, request: request, left: t.chunks[at:], taken: int(t.first - t.chunks[at].rowsBefore)}, nil
}
