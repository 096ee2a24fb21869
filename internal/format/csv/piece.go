package csv

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// piece is the bytes that a table reads, if they are not all of its file's. What lies before them is read only if a
// message needs a line's number.
type piece struct {
	from, to int64
	// earlierLines is negative if they could not be counted.
	earlierLines func() int64
}

func openPiece(ctx context.Context, whole format.Format, env format.Env, in *storage.Input, options spec.Read, p spec.Piece) (format.Table, error) {
	if literal := options.Literal; literal != nil && options.NoHeader { // which spares it the search for the widest row
		width, _ := binary.Varint(p.Detail)
		options.Literal = &spec.Literal{Width: int(width)}
	}
	opened, err := whole.Open(ctx, env, in, options)
	if err != nil {
		return nil, err
	}
	t, ok := opened.(*table)
	if !ok {
		t = opened.(literalTable).table
	}
	if t.piece = (&piece{p.From, p.To, sync.OnceValue(func() int64 { return t.countEarlierLines(ctx) })}); p.From > 0 {
		t.start = position{0, 1}
	}
	return opened, nil
}

// place returns that of a line, which is counted from the start of the table's text.
func (t *table) place(line int64) diag.Place {
	if t.piece == nil {
		return diag.Place{Path: t.in.Path, Line: line}
	}
	if earlier := t.piece.earlierLines(); earlier >= 0 {
		return diag.Place{Path: t.in.Path, Line: earlier + line}
	}
	return diag.Place{Path: format.CountedFrom(t.in.Path, t.piece.from), Line: line}
}

// Path implements column.FileOrigin.
func (r *reader) Path() string { return r.in.Path }

func (t *table) countEarlierLines(ctx context.Context) (lines int64) {
	if t.piece.from > format.CountableBytes {
		return -1
	}
	text, afterCR := make([]byte, min(t.piece.from, 1<<20)), false
	for offset := int64(0); offset < t.piece.from; offset += int64(len(text)) {
		text = text[:min(int64(len(text)), t.piece.from-offset)]
		if ctx.Err() != nil || t.in.ReadAt(text, offset) != nil {
			return -1
		}
		if lines += int64(countLines(text)); afterCR && text[0] == '\n' {
			lines--
		}
		afterCR = text[len(text)-1] == '\r'
	}
	return lines
}

// cutError is for a piece that ends within quotes, and not at the end of its file.
func (t *table) cutError(unclosed *diag.Error) *diag.Error {
	if t.piece != nil && t.piece.to < t.in.Size() {
		unclosed.Problem = "the quote that opens a cell here is not closed within a megabyte, so the file cannot be shared among tasks"
		unclosed.Hint += diag.Textf("; if the cell is that long, convert the file to Parquet without %v", opt.Spark)
	}
	return unclosed
}

// rowCount words a number of rows for a note. A piece's is only some of the file's, and would mislead.
func (t *table) rowCount(n int64, noun string) string {
	if t.piece != nil {
		return noun + "s"
	}
	return diag.Count(n, noun)
}
