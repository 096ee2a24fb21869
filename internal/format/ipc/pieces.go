package ipc

import (
	"context"
	"encoding/binary"

	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Cut implements format.Cutter, by the batches of a file. A piece's detail is the number of rows before it.
// A stream is not cut, since any message may change its dictionaries.
func (t *table) Cut(ctx context.Context, size int64) ([]spec.Piece, error) {
	if t.footer == nil {
		return nil, nil
	}
	weights, before := make([]int64, len(t.footer.batches)), make([]int64, len(t.footer.batches)+1)
	for i, b := range t.footer.batches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m, _, err := b.read(t.readAt(heap{}), batchMessage)
		if err != nil {
			return nil, t.explain(err)
		}
		weights[i], before[i+1] = m.bodySize, before[i]+m.header.scalar(0, 8, 0)
	}
	pieces := format.Gather(weights, t.in.Size(), size)
	for i := range pieces {
		pieces[i].Detail = binary.AppendVarint(nil, before[pieces[i].From])
	}
	return pieces, nil
}

func openPiece(ctx context.Context, env format.Env, in *storage.Input, options spec.Read, piece spec.Piece) (format.Table, error) {
	whole, err := open(ctx, env, in, options)
	if err != nil {
		return nil, err
	}
	t := whole.(*table)
	if t.footer == nil || piece.To > int64(len(t.footer.batches)) {
		return nil, storage.Changed(in.Path)
	}
	t.footer.batches = t.footer.batches[piece.From:piece.To]
	t.rowsBefore, _ = binary.Varint(piece.Detail)
	return t, nil
}
