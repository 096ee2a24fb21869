package json

import (
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

// The buffers that a decoder's views point into.
const (
	inChunk = iota
	inRewritten
)

// decoder fills slots from text that a survey has checked. Each method takes the place where something starts, and
// returns the place after it.
type decoder struct {
	text      []byte // with its padding
	rewritten []byte // strings that are not as they lie in the text
	key       []byte

	pool    *memory.Pool
	charged int64
	refusal error // of memory, after which what is decoded is incomplete
}

// reserve makes room for some rows in s, and reports whether the memory limit allows it.
func (d *decoder) reserve(s *slot, rows int) bool {
	size := int64(rows-s.room) * int64(s.rowBytes())
	if d.refusal == nil {
		d.refusal = d.pool.Charge(size)
	}
	if d.refusal != nil {
		return false
	}
	d.charged += size
	s.grow(rows)
	return true
}

func (d *decoder) value(s *slot, row, i int) int {
	text := d.text
	if text[i] <= ' ' {
		i = skipSpace(text, i)
	}
	if text[i] == 'n' {
		return i + len("null")
	}
	if s.reading == skipping {
		return column.SkipJSON(text, i)
	}
	s.valid.Set(row)
	switch s.reading {
	case asString:
		if text[i] != '"' { // a number among strings
			break
		}
		end := plainEnd(text, i+1)
		if text[end] != '"' {
			return d.unescape(s, row, i)
		}
		s.setView(row, column.ViewOf(text[i+1:end], inChunk, i+1))
		return end + 1
	case asCell:
		if text[i] == '"' {
			return d.cell(s, row, i)
		}
	case asInteger:
		var negative uint64
		if text[i] == '-' {
			negative = 1
		}
		magnitude, end := withDigits(0, text, i+int(negative))
		s.words[row] = (magnitude ^ -negative) + negative
		return end
	case asFloat:
		value, end := readFloat(text, i)
		s.words[row] = math.Float64bits(value)
		return end
	case asBool:
		var truth byte
		if text[i] == 't' {
			truth = 1
		}
		column.AsBytes(s.words)[row] = truth
		return i + len("false") - int(truth)
	case asStruct:
		return d.object(s, row, i)
	case asList:
		return d.array(s, row, i)
	case asDecimal:
		return d.decimal(s, row, i)
	}
	end, start := column.SkipJSON(text, i), len(d.rewritten)
	d.rewritten = appendCompact(d.rewritten, text, i, end)
	s.setView(row, column.ViewOf(d.rewritten[start:], inRewritten, start))
	return end
}

func (s *slot) setView(row int, view column.View) {
	s.words[2*row+1], s.words[2*row] = view.Tail, view.Head
}

func (d *decoder) unescape(s *slot, row, i int) (end int) {
	start := len(d.rewritten)
	d.rewritten, end, _ = appendString(d.rewritten, d.text, i)
	s.setView(row, column.ViewOf(d.rewritten[start:], inRewritten, start))
	return end
}

func (d *decoder) cell(s *slot, row, i int) int {
	start := len(d.rewritten)
	end := d.unescape(s, row, i)
	if !s.shape.quoted.Load() {
		if _, isNumber := column.NonFinite(d.rewritten[start:]); !isNumber && column.MarkOf(d.rewritten[start:]) == 0 {
			s.shape.quoted.Store(true)
		}
	}
	return end
}

func (d *decoder) decimal(s *slot, row, i int) int {
	end := column.SkipJSON(d.text, i)
	var number column.Number
	number.Scan(d.text[i:end])
	value, _ := number.Scaled(column.MaxPrecision, int(s.vector.Type.Scale))
	s.words[2*row], s.words[2*row+1] = value.Lo, uint64(value.Hi)
	return end
}

func (d *decoder) array(s *slot, row, i int) int {
	elements, first := s.filled[0], s.listed
	at := skipSpace(d.text, i+1)
	for d.text[at] != ']' {
		if s.listed == elements.room && !d.reserve(elements, 2*elements.room+1) {
			return column.SkipJSON(d.text, i)
		}
		if at = skipSpace(d.text, d.value(elements, s.listed, at)); d.text[at] == ',' {
			at++
		}
		s.listed++
	}
	s.words[row] = uint64(first) | uint64(s.listed-first)<<32
	return at + 1
}

func (d *decoder) object(s *slot, row, i int) int {
	text := d.text
	for g := &s.first; ; {
		if !g.startsAt(text, i) || !g.goesOnAt(text, i) {
			at := skipSpace(text, i)
			if text[at] != '}' { // but a comma, or the opening brace
				at = skipSpace(text, at+1)
			}
			if text[at] == '}' {
				return at + 1
			}
			d.key, at, _ = appendString(d.key[:0], text, at)
			g.learn(text, i, skipSpace(text, skipSpace(text, at)+1), s.shape.positions[string(d.key)])
		}
		member := s.members[g.member]
		i, g = d.value(member, row, i+len(g.lead)), &member.next
	}
}
