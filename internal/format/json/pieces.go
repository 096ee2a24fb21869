package json

import (
	"bytes"
	"context"
	"encoding/gob"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// surveyed is a piece's detail: what the survey of the whole file found, so that the piece needs none.
type surveyed struct {
	Row column.Type
	// AsJSON has that of each shape, parents first.
	AsJSON []bool
	Chunks []savedChunk
}

type savedChunk struct {
	Offset, Line, RowsBefore int64
	Size, Rows               int
	Checksum                 uint32
}

// Cut implements format.Cutter, by chunks.
func (t *table) Cut(_ context.Context, size int64) ([]spec.Piece, error) {
	weights, chunks := make([]int64, len(t.chunks)), make([]savedChunk, len(t.chunks))
	for i, c := range t.chunks {
		weights[i], chunks[i] = int64(c.size), savedChunk{c.offset, c.line, c.rowsBefore, c.size, c.rows, c.checksum}
	}
	pieces, asJSON := format.Gather(weights, t.in.Size(), size), t.root.save(nil)
	for i, piece := range pieces {
		var detail bytes.Buffer
		if err := gob.NewEncoder(&detail).Encode(surveyed{t.root.decided, asJSON, chunks[piece.From:piece.To]}); err != nil {
			return nil, err
		}
		pieces[i].Detail = detail.Bytes()
	}
	return pieces, nil
}

func openPiece(_ context.Context, env format.Env, in *storage.Input, _ spec.Read, piece spec.Piece) (format.Table, error) {
	var found surveyed
	if err := gob.NewDecoder(bytes.NewReader(piece.Detail)).Decode(&found); err != nil {
		return nil, err
	}
	t := &table{env: env, in: in}
	t.root.restore(found.Row, found.AsJSON)
	for _, c := range found.Chunks {
		t.chunks, t.rows = append(t.chunks, chunk{c.Offset, c.Line, c.RowsBefore, c.Size, c.Rows, c.Checksum}), t.rows+int64(c.Rows)
	}
	return t, nil
}

// save appends what a decided shape's type does not tell.
func (s *shape) save(asJSON []bool) []bool {
	switch asJSON = append(asJSON, s.asJSON); s.decided.Kind {
	case column.List:
		return s.element.save(asJSON)
	case column.Struct:
		for _, member := range s.members {
			asJSON = member.save(asJSON)
		}
	}
	return asJSON
}

// restore undoes save, as far as decoding needs, and returns the rest of asJSON.
func (s *shape) restore(decided column.Type, asJSON []bool) []bool {
	switch s.decided, s.asJSON, asJSON = decided, asJSON[0], asJSON[1:]; decided.Kind {
	case column.List:
		s.element = newShape()
		return s.element.restore(decided.Fields[0].Type, asJSON)
	case column.Struct:
		for _, field := range decided.Fields {
			position := s.addMember(field.Name)
			asJSON = s.members[position].restore(field.Type, asJSON)
		}
	}
	return asJSON
}
