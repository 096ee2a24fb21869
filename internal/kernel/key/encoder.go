package key

import (
	"encoding/binary"
	"fmt"

	"github.com/tenon/tenon/internal/column"
)

// Keys is a batch of encoded keys. A key of length zero is empty: see NewEncoder.
type Keys struct {
	Views   []column.View
	Buffers [][]byte
	Empty   int // rows in which some part is null or empty text
}

// PartError is a cell that cannot be part of a key.
type PartError struct {
	Part int
	Cell *column.CellError
}

func (e *PartError) Error() string { return fmt.Sprintf("key column %d: %v", e.Part+1, e.Cell) }

// Encoder encodes one side's keys. It serves one goroutine, and each result is valid until the next call.
type Encoder struct {
	parts      []part
	nullsEqual bool
	encoded    []*column.Vector
	compound   column.Builder
}

// NewEncoder returns an encoder with one rule for each key column. Null and empty text are the same empty value.
// Unless nullsEqual, a key with any empty part is wholly empty.
func NewEncoder(rules []Rule, nullsEqual bool) *Encoder {
	e := &Encoder{parts: make([]part, len(rules)), nullsEqual: nullsEqual, encoded: make([]*column.Vector, len(rules))}
	for i, rule := range rules {
		e.parts[i].Rule, e.parts[i].values.Spelling = rule, rule.spelling
		if rule.cast != nil {
			e.parts[i].caster = column.Caster{To: *rule.cast, RefusePadded: rule.Type == "", RefuseMarks: true, Spelling: rule.spelling}
		}
	}
	return e
}

// EmptyMatches reports whether, under these rules, keys of length zero match each other.
func EmptyMatches(rules []Rule, nullsEqual bool) bool {
	return nullsEqual && len(rules) == 1 && !rules[0].Derived
}

// Dictionary returns the dictionary whose entries may be encoded in place of the rows of columns, if there is one.
// An entry that no row uses must not be able to fail.
func (e *Encoder) Dictionary(columns []*column.Vector) *column.Vector {
	if len(columns) != 1 || e.parts[0].Derived || e.parts[0].CanFail(columns[0].Type) {
		return nil
	}
	return columns[0].Dict
}

// Encode returns the key of each row of columns. A failure is a *PartError.
func (e *Encoder) Encode(columns []*column.Vector) (Keys, error) {
	for i, v := range columns {
		var cell *column.CellError
		if e.encoded[i], cell = e.parts[i].encode(v); cell != nil {
			return Keys{}, &PartError{i, cell}
		}
	}
	if e.concatenates() {
		return e.concatenate(), nil
	}
	keys := Keys{Views: e.encoded[0].Views(), Buffers: e.encoded[0].Buffers}
	for _, view := range keys.Views {
		if view.Len() == 0 && !e.parts[0].Derived {
			keys.Empty++
		}
	}
	return keys, nil
}

// EncodePart returns one part of each row's key, given that part's column. It has length zero where the row is null or empty.
func (e *Encoder) EncodePart(index int, v *column.Vector) (*column.Vector, error) {
	encoded, cell := e.parts[index].encode(v)
	if cell != nil {
		return nil, &PartError{index, cell}
	}
	return encoded, nil
}

// PartOf returns one part of a key that was made under the same rules, or under the other side's. An empty key has empty parts.
func (e *Encoder) PartOf(key []byte, index int) (part []byte) {
	if !e.concatenates() {
		return key
	}
	for ; index >= 0 && len(key) > 0; index-- {
		size, n := binary.Uvarint(key)
		part, key = key[n:][:size], key[n+int(size):]
	}
	return part
}

func (e *Encoder) concatenates() bool { return len(e.parts) > 1 || e.parts[0].NullIsValue }

// concatenate puts each part's length before it, so that no two lists of parts give the same bytes.
func (e *Encoder) concatenate() Keys {
	out := e.compound.Start(column.Of(column.Binary), e.encoded[0].Len)
	empty := 0
	for i := range out.Len {
		key, hasEmpty, hopeless := e.compound.Text(), false, false
		for p, part := range e.encoded {
			bytes := part.Bytes(i)
			if key = append(binary.AppendUvarint(key, uint64(len(bytes))), bytes...); len(bytes) == 0 && !e.parts[p].NullIsValue {
				hasEmpty, hopeless = hasEmpty || !e.parts[p].Derived, hopeless || e.parts[p].Derived || !e.nullsEqual
			}
		}
		if hasEmpty {
			empty++
		}
		if hopeless {
			key = e.compound.Text()
		}
		e.compound.SetAppended(i, key)
	}
	return Keys{out.Views(), e.compound.Finish().Buffers, empty}
}
