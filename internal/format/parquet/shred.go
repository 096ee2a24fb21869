package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// entry is a value of a leaf, or a null or an empty list on the way to it.
type entry struct {
	row                    uint32 // in the vector that has been reached, if the entry has come that far
	repetition, definition uint8
}

// shredder takes a nested column apart, one leaf at a time, into the leaf's values and the levels that place them.
type shredder struct {
	arena *memory.Arena // holds the results, until its owner releases it

	// The highest levels so far on the way to the leaf. An entry whose definition is lower has ended.
	repeated, defined uint8
	entries, spare    []entry

	values  []column.Vector
	vectors []*column.Vector
	levels  [][]byte // for each vector, its entries' repetition levels and then their definition levels
	written int      // how many of levels

	scratch []uint32
	builder column.Builder
	flat    column.Builder
}

// shred returns the leaf's values within each of a column's vectors, without nulls, and their number.
func (s *shredder) shred(leaf *leafPath, vectors []*column.Vector) (_ []*column.Vector, values int, _ error) {
	s.values, s.vectors, s.levels, s.written = column.Resize(s.values, len(vectors)), s.vectors[:0], s.levels[:0], 0
	for i, v := range vectors {
		v, ok := s.descend(v, leaf.steps)
		if !ok {
			return nil, 0, &diag.Error{Kind: diag.DataError, Column: leaf.names[0], Problem: "a map has a null key, which Parquet does not allow"}
		}
		kept := &s.values[i]
		if err := s.keep(kept, v); err != nil {
			return nil, 0, err
		}
		if v.Type.Kind == column.Text && !column.IsUTF8(gather.Flatten(&s.flat, kept)) {
			return nil, 0, &diag.Error{Kind: diag.DataError, Column: leaf.names[0], Problem: "a cell is not UTF-8 text", Hint: "declare the column as binary"}
		}
		s.vectors, values = append(s.vectors, kept), values+kept.Len
	}
	return s.vectors, values, nil
}

// descend sets the entries of v's rows, and returns the vector that steps lead to. It fails at a null key.
func (s *shredder) descend(v *column.Vector, steps []int) (_ *column.Vector, ok bool) {
	s.entries, s.repeated, s.defined = column.Resize(s.entries, v.Len), 0, 0
	for i := range s.entries {
		s.entries[i] = entry{row: uint32(i)}
	}
	for s.endAtNulls(v); len(steps) > 0; steps = steps[1:] {
		kind := v.Type.Kind
		if kind != column.Struct {
			s.expand(column.Values[column.Span](v))
		}
		if kind == column.Map { // its entries have no level of their own
			v, steps = v.Children[0], steps[1:]
		}
		if v = v.Children[steps[0]]; kind != column.Map || steps[0] != 0 {
			s.endAtNulls(v)
		} else if s.reachesNull(v) {
			return nil, false
		}
	}
	return v, true
}

// endAtNulls adds a definition level, which the entries at v's nulls do not reach.
func (s *shredder) endAtNulls(v *column.Vector) {
	for i := range s.entries {
		if e := &s.entries[i]; e.definition == s.defined {
			e.definition += uint8(count(!v.IsNull(int(e.row))))
		}
	}
	s.defined++
}

func (s *shredder) reachesNull(v *column.Vector) bool {
	for i := 0; i < len(s.entries) && v.Valid != nil; i++ {
		if e := s.entries[i]; e.definition == s.defined && v.IsNull(int(e.row)) {
			return true
		}
	}
	return false
}

// expand replaces the entry of each list that is not empty with one for each of its elements.
func (s *shredder) expand(spans []column.Span) {
	expanded := s.spare[:0]
	for _, e := range s.entries {
		if e.definition < s.defined || spans[e.row].Len == 0 {
			expanded = append(expanded, e)
			continue
		}
		span := spans[e.row]
		expanded = append(expanded, entry{span.Start, e.repetition, s.defined + 1})
		for i := uint32(1); i < span.Len; i++ {
			expanded = append(expanded, entry{span.Start + i, s.repeated + 1, s.defined + 1})
		}
	}
	s.entries, s.spare, s.repeated, s.defined = expanded, s.entries, s.repeated+1, s.defined+1
}

// keep stores the levels of the entries, and sets dst to their values, which are in v.
func (s *shredder) keep(dst, v *column.Vector) error {
	n := len(s.entries)
	levels, err := s.arena.Alloc(2 * n)
	if err != nil {
		return err
	}
	s.levels, s.scratch = append(s.levels, levels), column.Resize(s.scratch, n)
	values := 0
	for i, e := range s.entries {
		levels[i], levels[n+i], s.scratch[values] = e.repetition, e.definition, e.row
		values += count(e.definition == s.defined)
	}
	*dst = column.Vector{Type: v.Type, Len: v.Len, Data: v.Data, Buffers: v.Buffers, Dict: v.Dict}
	rows, width := s.scratch[:values], v.Width()
	if values == 0 {
		dst.Data = nil
	} else if isRange(rows) {
		dst.Data = v.Data[int(rows[0])*width:][:values*width]
	} else {
		taken := gather.Take(&s.builder, dst, rows, nil)
		dst.Data, err = s.arena.Alloc(len(taken.Data))
		copy(dst.Data, taken.Data)
	}
	dst.Len = values
	return err
}

func isRange(rows []uint32) bool {
	for i, row := range rows {
		if row != rows[0]+uint32(i) {
			return false
		}
	}
	return true
}

// appendLevels appends the levels of the next n vectors as they start a page, and returns how many entries those have.
func (s *shredder) appendLevels(page []byte, n int) (_ []byte, entries int) {
	for half, highest := range [2]uint8{s.repeated, s.defined} {
		if highest == 0 {
			continue
		}
		s.scratch = s.scratch[:0]
		for _, both := range s.levels[s.written:][:n] {
			for _, level := range both[half*len(both)/2:][:len(both)/2] {
				s.scratch = append(s.scratch, uint32(level))
			}
		}
		start := len(page)
		page = appendRuns(append(page, 0, 0, 0, 0), s.scratch, bits.Len8(highest))
		binary.LittleEndian.PutUint32(page[start:], uint32(len(page)-start-4))
	}
	s.written += n
	return page, len(s.scratch)
}
