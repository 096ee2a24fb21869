package csv

import (
	"encoding/binary"
	"io"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// cellWriter writes batches of format.CellSchema.
type cellWriter struct {
	*writer
	noHeader bool
}

func cellCreator(usual byte) func(format.Env, io.Writer, spec.Write) format.Writer {
	return func(env format.Env, out io.Writer, options spec.Write) format.Writer {
		return cellWriter{newWriter(env, out, usual, options), options.NoHeader}
	}
}

func (w cellWriter) Encoder() format.Encoder {
	return &cellEncoder{encoder: encoder{writer: w.writer}, noHeader: w.noHeader}
}

type cellEncoder struct {
	encoder
	noHeader bool
	renderer renderer
}

func (e *cellEncoder) Encode(part *format.Part, batches ...*column.Batch) (err error) {
	for _, batch := range batches {
		marks := batch.Columns[1].Data
		if e.noHeader && marks[0]&format.InHeader != 0 {
			continue
		}
		text, size := e.render(&e.renderer, batch.Columns[0]), 0
		views := text.Views()
		for _, view := range views {
			size += view.Len() + 1
		}
		if part.Bytes, err = e.env.Pool.Grow(part.Bytes, max(size+column.MaxInline, 2*e.env.Settings.MorselBytes-len(part.Bytes))); err != nil {
			return err
		}
		out, at, ends := part.Bytes[:cap(part.Bytes)], len(part.Bytes), [2]byte{e.delimiter, '\n'}
		for i := range views {
			if view := &views[i]; view.IsInline() {
				binary.LittleEndian.PutUint32(out[at:], uint32(view.Head>>32))
				binary.LittleEndian.PutUint64(out[at+4:], view.Tail)
			} else {
				copy(out[at:], view.Bytes(text.Buffers))
			}
			at += views[i].Len() + 1
			out[at-1] = ends[marks[i]&format.EndsRow]
		}
		part.Bytes = out[:at]
	}
	return nil
}
