package expr

import (
	"math/bits"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// in is a lookup if the list is all constant text, and so is compared as text, or all constant integers. Otherwise it is equalities.
func in(at syntax.Span, args []*Expr) (_ *Expr, err error) {
	subject, list := args[0], args[1:]
	allAre := func(kind column.Kind) bool {
		return !slices.ContainsFunc(list, func(e *Expr) bool { return e.Type.Kind != kind || !e.isSetMember() || e.class != list[0].class })
	}
	switch {
	case allAre(column.Text) && list[0].class == textClass && subject.class == textClass && subject.Type.Kind.HasViews():
		return inSet(at, subject.presentBut(list), list), nil
	case allAre(column.Int64) && (subject.class == exactClass || subject.class == textClass):
		if subject, err = as(subject, exactClass); err != nil {
			return nil, err
		}
		return inSet(at, subject, list), nil
	}
	tests := make([]*Expr, len(list))
	for i := range tests {
		if tests[i], err = compare(at, Equal, subject, list[i]); err != nil {
			return nil, err
		}
	}
	return connect(at, orOp, tests), nil
}

// isSetMember reports whether e is a constant that a set can hold.
func (e *Expr) isSetMember() bool {
	x, isExact := constantOf[exact](e)
	_, isText := constantOf[string](e)
	return isText || isExact && x.places|x.large == 0
}

// Members returns the subject and the constants of a lookup, or of an equality that could be one.
func (e *Expr) Members() (subject *Expr, constants []*Expr, ok bool) {
	if e.op.kind == inOp {
		return e.args[0], e.op.list, true
	}
	c, ok := e.Comparison()
	if !ok || c.Outcomes != Equal || c.byCells() || c.Sides[0].class != c.Sides[1].class || e.input == severalInputs { // a GPU has no lookup
		return nil, nil, false
	}
	constant := boolByte(c.Sides[1].isSetMember())
	return c.Sides[1-constant], []*Expr{c.Sides[constant]}, c.Sides[constant].isSetMember()
}

// In returns the lookup of a subject among constants that Members has given for it.
func In(subject *Expr, constants []*Expr) *Expr { return inSet(subject.Span, subject, constants) }

// inSet takes constants of the subject's class.
func inSet(at syntax.Span, subject *Expr, list []*Expr) *Expr {
	s := newSet(len(list))
	var all fingerprint
	for _, e := range list {
		if all = fingerprintOf([2]fingerprint{all, e.fingerprint}); subject.class == textClass {
			s.addText(e.op.detail.(string))
		} else {
			s.add(column.View{Head: uint64(e.op.detail.(exact).digits)})
		}
	}
	o := operation{identity: identity{kind: inOp, detail: all}, total: true, class: boolClass, t: column.Of(column.Bool), each: s.hasNumber, all: s.hasAll}
	e := o.on(at, subject)
	e.op.list = list
	return e
}

// set holds integers or texts, in a table with open addressing that is sparse enough for most searches to read one slot.
// An integer or a short text is its own key. A long text's is its length and first bytes, and a match is then checked.
type set struct {
	slots []slot
	shift int
	long  map[string]bool
}

type slot struct {
	key  column.View
	used bool
}

func newSet(size int) *set {
	width := max(bits.Len(uint(size))+2, 8)
	return &set{slots: make([]slot, 1<<width), shift: 64 - width, long: map[string]bool{}}
}

// find returns the key's slot, or the unused one where it would be.
func (s *set) find(key column.View) *slot {
	const golden = 0x9e3779b97f4a7c15
	for i := int((key.Head ^ bits.RotateLeft64(key.Tail*golden, 32)) * golden >> (s.shift & 63)); ; i++ {
		if at := &s.slots[i&(len(s.slots)-1)]; !at.used || at.key == key {
			return at
		}
	}
}

func (s *set) add(key column.View) { *s.find(key) = slot{key, true} }

func (s *set) addText(text string) {
	key := column.ViewOf([]byte(text), 0, 0)
	if s.add(key); !key.IsInline() {
		s.long[text] = true
	}
}

func (s *set) hasNumber(r *row) error {
	whole, rest, _ := r.divide(r.exact(0), exact{digits: 1})
	return r.setBool(whole.large == 0 && s.find(column.View{Head: uint64(whole.digits)}).used && r.compare(rest, exact{}) == 0)
}

func (s *set) hasAll(b *column.Builder, args []*column.Vector) *column.Vector {
	v := args[0]
	out := b.Start(column.Of(column.Bool), v.Len)
	switch {
	case v.Type.Kind == column.Int64:
		for i, value := range column.Values[uint64](v) {
			out.Data[i] = boolByte(s.find(column.View{Head: value}).used)
		}
	case v.Type.Kind.HasViews():
		for i, view := range v.Views() {
			if view.IsInline() {
				out.Data[i] = boolByte(s.find(view).used)
			} else {
				out.Data[i] = boolByte(s.find(column.View{Head: view.Head}).used && s.long[string(v.Bytes(i))])
			}
		}
	default:
		return nil
	}
	return out
}
