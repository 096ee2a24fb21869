package orc

import (
	"context"

	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Cut implements format.Cutter, by stripes.
func (t *table) Cut(_ context.Context, size int64) ([]spec.Piece, error) {
	weights := make([]int64, len(t.stripes))
	for i, s := range t.stripes {
		weights[i] = int64(s.dataLength)
	}
	return format.Gather(weights, t.in.Size(), size), nil
}

func openPiece(ctx context.Context, env format.Env, in *storage.Input, options spec.Read, piece spec.Piece) (format.Table, error) {
	whole, err := open(ctx, env, in, options)
	if err != nil {
		return nil, err
	}
	t := whole.(*table)
	if piece.To > int64(len(t.stripes)) {
		return nil, storage.Changed(in.Path)
	}
	t.stripes, t.passed = t.stripes[:piece.To], int(piece.From)
	return t, nil
}

// start returns a stripe of no rows that comes just before the first to be read.
func (t *table) start() *stripe {
	s := &stripe{number: t.passed}
	for _, passed := range t.stripes[:t.passed] {
		s.before += passed.rows
	}
	return s
}
