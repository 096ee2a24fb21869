package avro

import (
	"bytes"
	"context"
	"sync"

	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Cut implements format.Cutter, at sync markers. A piece that does not end where a block does fails as it is read.
func (t *table) Cut(ctx context.Context, size int64) (pieces []spec.Piece, _ error) {
	end := t.in.Size()
	size = format.EvenSize(end-t.start, size)
	for from := t.start; from < end; {
		to, err := t.afterMarker(ctx, from+size)
		if err != nil {
			return nil, err
		}
		pieces, from = append(pieces, spec.Piece{From: from, To: to, Bytes: to - from}), to
	}
	return pieces, nil
}

// afterMarker returns the end of the first sync marker from an offset on, or else of the file.
func (t *table) afterMarker(ctx context.Context, offset int64) (int64, error) {
	const usualBlock = 64 << 10
	for window := make([]byte, usualBlock); offset+syncSize <= t.in.Size() && ctx.Err() == nil; offset += usualBlock - syncSize {
		n, err := t.in.Fill(ctx, window, offset)
		if at := bytes.Index(window[:n], t.sync[:]); at >= 0 || err != nil {
			return offset + int64(at) + syncSize, err
		}
	}
	return t.in.Size(), ctx.Err()
}

// earlier is what a file has before a piece.
type earlier struct {
	path         string // for messages
	blocks, rows int64
}

func openPiece(ctx context.Context, env format.Env, in *storage.Input, options spec.Read, piece spec.Piece) (format.Table, error) {
	whole, err := open(ctx, env, in, options)
	if err != nil {
		return nil, err
	}
	t := whole.(*table)
	first := t.start
	t.start, t.end = piece.From, piece.To
	t.earlier = sync.OnceValue(func() earlier { return t.count(first) })
	return t, nil
}

// count goes from block to block, from the file's first up to the piece's.
func (t *table) count(offset int64) earlier {
	found, uncounted := earlier{path: t.in.Path}, earlier{path: format.CountedFrom(t.in.Path, t.start)}
	for head := make([]byte, leastBlock); offset < t.start; {
		if t.start > format.CountableBytes || t.in.ReadAt(head, offset) != nil {
			return uncounted
		}
		c := cursor{data: head}
		rows, size := c.long(), c.long()
		if c.err != nil || size < 0 || size > maxBlock {
			return uncounted
		}
		found.blocks, found.rows, offset = found.blocks+1, found.rows+rows, offset+int64(c.at)+size+syncSize
	}
	return found
}

// before is for messages, since it may read much of the file.
func (t *table) before() earlier {
	if t.earlier == nil {
		return earlier{path: t.in.Path}
	}
	return t.earlier()
}

// Path implements column.FileOrigin.
func (r *reader) Path() string { return r.in.Path }
