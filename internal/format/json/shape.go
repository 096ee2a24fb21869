package json

import (
	"fmt"
	"math/bits"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// kinds is a set of the kinds of JSON value, null apart.
type kinds uint8

const (
	bools kinds = 1 << iota
	numerals
	texts
	arrays
	objects
)

func (k kinds) isMixed() bool { return bits.OnesCount8(uint8(k)) > 1 }

func (k kinds) String() string {
	var names []string
	for i, name := range []string{"bools", "numbers", "strings", "arrays", "objects"} {
		if k>>i&1 != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}

// shape describes all the values at one place in some rows: the rows themselves, a key of theirs, its elements, and so on.
type shape struct {
	kinds   kinds
	numbers numbers
	element *shape // of arrays

	// The members of objects, in order of first appearance.
	members        []*shape
	names          []string
	positions      map[string]int
	objects, pairs int64 // how many objects there were, and keys in them all

	// What checking needs: which key comes first in an object of this shape, which follows this member in its parent, and
	// the number of the parent's latest object to have it.
	first, next guess
	seenIn      int64

	decided column.Type
	asJSON  bool // the type is text that holds the JSON of each value

	spelling *column.Spelling // of text
	// isCells says that it is a column that mixes numbers and strings, which may be given a type later.
	isCells bool
	quoted  atomic.Bool // a string that is no missing value, NaN or infinity has been read from among numbers
}

// shapeBytes is about what a shape takes, with its name and its numbers' profile.
const shapeBytes = 768

func newShape() *shape { return &shape{first: noGuess, next: noGuess} }

func (s *shape) addMember(name string) (position int) {
	if s.positions == nil {
		s.positions = map[string]int{}
	}
	s.positions[name] = len(s.members)
	s.members, s.names = append(s.members, newShape()), append(s.names, name)
	return len(s.members) - 1
}

// Objects are taken to be maps, which no table can hold, if they have over manyKeys between them and under one in
// sparseness of those each. Their table would be nearly all nulls, and grow as the square of the file.
const (
	manyKeys   = 10_000
	sparseness = 1000
)

const mapHint = `if the keys are data, write them as values, as in [{"key":…,"value":…}]`

// merge adds the values that follow s's, and returns how many keys are new.
func (s *shape) merge(later *shape) (added int, err *diag.Error) {
	if s.kinds |= later.kinds; s.kinds.isMixed() {
		return 0, nil
	}
	if s.numbers.merge(&later.numbers); later.element != nil {
		if s.element == nil {
			s.element = newShape()
		}
		return s.element.merge(later.element)
	}
	for i, name := range later.names {
		position, ok := s.positions[name]
		if !ok {
			position, added = s.addMember(name), added+1
		}
		within, err := s.members[position].merge(later.members[i])
		if added += within; err != nil {
			err.Column = name
			return added, err
		}
	}
	s.objects, s.pairs = s.objects+later.objects, s.pairs+later.pairs
	if keys := int64(len(s.members)); keys > manyKeys && s.pairs*sparseness < s.objects*keys {
		return added, diag.Errorf(diag.DataError, "the objects have more than %s between them, and few in common",
			diag.Count(manyKeys, "key")).Hintf(mapHint)
	}
	return added, nil
}

// decide settles the type of the values at a path, and of all within them. It notes each that has to be text.
func (s *shape) decide(path string, note func(string)) {
	var reason string
	switch s.kinds {
	case 0:
		s.decided = column.Of(column.Null)
	case bools:
		s.decided = column.Of(column.Bool)
	case texts, texts | numerals:
		if s.decided = (column.Type{Kind: column.String, Spelling: s.spelling}); s.isCells {
			s.decided.Kind = column.Text
		}
	case numerals:
		s.decided, reason = s.numbers.decide()
		s.asJSON = s.decided.Kind == column.String
	case arrays:
		s.element.decide(path+"[]", note)
		s.decided = column.ListOf(s.element.decided)
	case objects:
		fields := make([]column.Field, len(s.members))
		for i, member := range s.members {
			member.decide(strings.TrimPrefix(path+".", ".")+s.names[i], note)
			fields[i] = column.Field{Name: s.names[i], Type: member.decided}
		}
		s.decided, s.asJSON, reason = column.StructOf(fields...), len(fields) == 0, "its objects have no keys"
	default:
		s.asJSON, reason = true, "it mixes "+s.kinds.String()
	}
	if s.asJSON {
		s.decided = column.Of(column.String)
		note(fmt.Sprintf("%q is read as text that holds JSON, since %s", path, reason))
	}
}
