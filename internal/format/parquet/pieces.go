package parquet

import (
	"context"

	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Cut implements format.Cutter, by row groups.
func (t *table) Cut(_ context.Context, size int64) ([]spec.Piece, error) {
	weights := make([]int64, len(t.groups))
	for i, group := range t.groups {
		weights[i] = group.TotalByteSize
	}
	return format.Gather(weights, t.in.Size(), size), nil
}

func openPiece(ctx context.Context, env format.Env, in *storage.Input, options spec.Read, piece spec.Piece) (format.Table, error) {
	whole, err := open(ctx, env, in, options)
	if err != nil {
		return nil, err
	}
	t := whole.(*table)
	if piece.To > int64(len(t.groups)) {
		return nil, storage.Changed(in.Path)
	}
	t.groups, t.first.group = t.groups[:piece.To], int(piece.From)
	for _, group := range t.groups[:piece.From] {
		t.first.before += group.NumRows
	}
	return t, nil
}
