// Package diff says whether two versions of a cell differ, whatever their types and spellings.
package diff

import (
	"bytes"
	"encoding/json"
	"maps"
	"strconv"
	"sync"

	"github.com/tenon/tenon/internal/column"
)

// Rule says how the old and the new cells of one column compare. It is safe for concurrent use.
type Rule struct {
	exact     bool
	tolerance Tolerance
	// hasMarks says that a side is a text file's, quoted that both files mark their cells as text, and nested that a side has lists or members.
	hasMarks, quoted, nested bool
	// floatBits is the size of the narrower side that has floats, or 0.
	floatBits int
	// doubted says that the same text may be another value on each side, and mayDoubt that later cells could show so.
	doubted, mayDoubt bool
	// loosest needs no survey of its own. Cells that are spelt differently, and differ under it, differ under the settled reading too.
	loosest reading
	settle  func() (*reading, error)
}

// reading is what the two columns, as wholes, say of their cells.
type reading struct {
	spellings [2]*column.Spelling
	// byValue is false where the cells are text, in which 1.10 is not 1.1.
	byValue bool
	// alike says that the same text is the same value on both sides, and keepsDoubts that a cell which cannot be read is then text.
	alike, keepsDoubts bool
	// priced says that both sides name currencies.
	priced bool
}

// NewRule returns the rule for an old and a new type. With exact, cells compare as they are spelt.
func NewRule(types [2]column.Type, exact bool, tolerance Tolerance) *Rule {
	was, is := types[0], types[1]
	isQuoted := func(t column.Type) bool { return t.Spelling != nil && (t.Kind == column.String || t.Spelling.Marked) }
	r := &Rule{
		exact: exact, tolerance: tolerance, nested: was.Kind.IsNested() || is.Kind.IsNested(), hasMarks: was.Spelling != nil || is.Spelling != nil,
		quoted: isQuoted(was) && isQuoted(is),
	}
	hasValues := func(t column.Type) bool { return !t.Kind.HasViews() && t.Kind != column.Null }
	typed := hasValues(was) || hasValues(is)
	r.loosest = reading{spellings: [2]*column.Spelling{was.Spelling, is.Spelling}, alike: true}
	r.loosest.byValue = (!exact || tolerance.isSet()) && (typed || was.Untyped() && is.Untyped())
	for _, t := range types {
		if s := t.Spelling; s != nil && r.loosest.byValue && !s.Want().IsText() {
			r.mayDoubt, r.doubted = was.Kind.HasViews(), r.doubted || s.Doubted || s.Wary || s.Declared != 0
		}
		if t.Kind == column.Float32 || t.Kind == column.Float64 && r.floatBits == 0 {
			r.floatBits = 8 * t.Kind.Width()
		}
	}
	r.settle = sync.OnceValues(func() (*reading, error) { return r.loosest.settled(typed) })
	return r
}

// settled surveys the columns. Unless one is typed, they are text if their cells together are mostly words.
func (how reading) settled(typed bool) (_ *reading, err error) {
	if !how.byValue {
		return &how, nil
	}
	var all [2]column.Reading
	for side, s := range how.spellings {
		if all[side], err = s.Settle(); err != nil {
			return nil, err
		}
	}
	both, untyped := all[0].Or(all[1]), how.spellings[0] != nil && how.spellings[1] != nil
	if how.byValue = typed || !both.Tally.IsText(); how.byValue {
		how.spellings, how.alike = column.Agreed(how.spellings, all)
	}
	how.keepsDoubts = how.alike && untyped && (both.Mixed || both.Unknown != 0)
	how.priced = all[0].Currencies[0] != "" && all[1].Currencies[0] != ""
	return &how, nil
}

// shortest spells a number as a side that has floats would, if it is one of those printed with more digits than it needs.
func (r *Rule) shortest(number []byte) []byte {
	var own, printed column.Number
	if r.floatBits == 0 || len(number) < r.floatBits/4 || !own.Scan(number) {
		return number
	}
	value, _ := strconv.ParseFloat(string(number), r.floatBits) // out of range gives an infinity, which is no Number
	if !printed.Scan(strconv.AppendFloat(nil, value, 'e', own.Digits()-1, 64)) || !bytes.Equal(own.AppendCanonical(nil), printed.AppendCanonical(nil)) {
		return number
	}
	return strconv.AppendFloat(nil, value, 'e', -1, r.floatBits)
}

// canonicalJSON spells numbers in one way, puts members in order and drops those that are null. Text that is not JSON stays as it is.
func (r *Rule) canonicalJSON(text []byte) []byte {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); !json.Valid(text) || decoder.Decode(&value) != nil {
		return text
	}
	canonical, err := json.Marshal(canonicalValue(value))
	if err != nil {
		return text
	}
	return canonical
}

func canonicalValue(value any) any {
	switch v := value.(type) {
	case json.Number:
		var n column.Number
		if n.Scan([]byte(v)) {
			return json.Number(n.AppendCanonical(nil))
		}
	case []any:
		for i := range v {
			v[i] = canonicalValue(v[i])
		}
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool { return member == nil })
		for name := range v {
			v[name] = canonicalValue(v[name])
		}
	}
	return value
}
