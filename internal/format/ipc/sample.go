package ipc

import (
	"context"

	"github.com/tenon/tenon/internal/format"
)

// Sample implements format.Sampler, with the first rows of the first batch and, where a footer tells its place, of the last.
func (t *table) Sample(ctx context.Context, env format.Env, position int) (s format.Sample, err error) {
	batches, cost, total := 1, t.in.Size(), t.in.Size() // without a footer, a batch is read with all its columns
	if t.footer != nil {
		batches, total = len(t.footer.batches), total/int64(len(t.schema))
		cost = total / int64(max(batches, 1))
	}
	if t.in.IsStream() || !format.WorthSampling(cost, total/2) {
		return s, nil
	}
	own := &table{env: env, in: t.in, fields: t.fields, schema: t.schema, refusals: t.refusals, footer: t.footer, start: t.start}
	if batches > 1 {
		own.footer = &footer{t.footer.fields, t.footer.dictionaries, t.footer.batches[:batches-1]}
	}
	all, err := s.AddBlock(ctx, own, position, format.BlockRows)
	if s.Whole = all; batches <= 1 || err != nil {
		return s, err
	}
	own.footer.batches = t.footer.batches[batches-1:]
	s.Whole, err = s.AddBlock(ctx, own, position, format.BlockRows)
	s.Whole = s.Whole && all
	return s, err
}
