package json

import (
	"github.com/tenon/tenon/internal/column"
)

// reading is how a slot turns JSON into its values.
type reading uint8

const (
	skipping reading = iota
	asBool
	asInteger
	asFloat
	asDecimal
	asString
	asCell // a string or a number, in a column of untyped text
	asJSON
	asList
	asStruct
)

var readings = map[column.Kind]reading{
	column.Bool: asBool, column.Int64: asInteger, column.Uint64: asInteger, column.Float64: asFloat, column.Decimal: asDecimal,
	column.String: asString, column.Text: asCell, column.List: asList, column.Struct: asStruct,
}

// slot is one worker's vector for the values of a shape. Every row starts as a null of zeros, so a missing key costs nothing.
type slot struct {
	reading     reading
	words       []uint64 // the vector's data
	valid       column.Bitmap
	first, next guess // as in a shape

	members []*slot // of a struct, wanted or not
	filled  []*slot // those members that are wanted, or a list's elements
	room    int     // in rows
	listed  int     // how many elements a list's rows hold

	shape  *shape
	vector column.Vector
}

// newSlot returns the slot for a shape with the given members, and all that is within them.
func newSlot(of *shape, wanted []int) *slot {
	s := &slot{reading: readings[of.decided.Kind], shape: of, first: noGuess, next: noGuess}
	s.vector.Type = of.decided
	switch {
	case of.asJSON:
		s.reading = asJSON
	case s.reading == asList:
		s.addChild(of.element)
	case s.reading == asStruct:
		s.members = make([]*slot, len(of.members))
		for _, position := range wanted {
			s.members[position] = s.addChild(of.members[position])
		}
		for i, member := range s.members {
			if member == nil {
				s.members[i] = &slot{next: noGuess}
			}
		}
	}
	return s
}

func (s *slot) addChild(of *shape) *slot {
	child := newSlot(of, column.Positions(0, len(of.members)))
	s.filled, s.vector.Children = append(s.filled, child), append(s.vector.Children, &child.vector)
	return child
}

// rowBytes returns about how much memory a row takes, apart from the elements of its lists.
func (s *slot) rowBytes() int {
	size := s.vector.Width() + 1
	if s.reading == asStruct {
		for _, member := range s.filled {
			size += member.rowBytes()
		}
	}
	return size
}

func (s *slot) wordsFor(rows int) int { return (rows*s.vector.Width() + 7) / 8 }

// grow makes room for more rows in all.
func (s *slot) grow(rows int) {
	s.words = append(s.words, make([]uint64, s.wordsFor(rows)-len(s.words))...)
	s.valid = append(s.valid, make([]uint64, column.BitmapWords(rows)-len(s.valid))...)
	if s.room = rows; s.reading == asStruct {
		for _, member := range s.filled {
			member.grow(rows)
		}
	}
}

// finish makes the vector of the first rows, whose views point into buffers.
func (s *slot) finish(rows int, buffers [][]byte) {
	v := &s.vector
	v.Len, v.Data, v.Valid = rows, column.AsBytes(s.words)[:rows*v.Width()], nil
	if s.valid.Count(rows) < rows {
		v.Valid = s.valid[:column.BitmapWords(rows)]
	}
	if v.Type.Kind.HasViews() {
		v.Buffers = buffers
	}
	if s.reading == asList {
		rows = s.listed
	}
	for _, child := range s.filled {
		child.finish(rows, buffers)
	}
}

// reset makes the finished rows null again.
func (s *slot) reset() {
	clear(s.words[:s.wordsFor(s.vector.Len)])
	clear(s.valid[:column.BitmapWords(s.vector.Len)])
	s.listed = 0
	for _, child := range s.filled {
		child.reset()
	}
}
