package eval

import (
	"math/bits"

	"github.com/tenon/tenon/internal/column"
)

// lookup holds integers or texts, in a table with open addressing that is sparse enough for most searches to read one slot.
// An integer or a short text is its own key. A long text's is its length and first bytes, and a match is then checked.
type lookup struct {
	slots []slot
	shift int
	long  map[string]bool
}

type slot struct {
	key  column.View
	used bool
}

// In returns the kernel that looks its argument up in a list, of either integers or texts.
func In(ints []int64, texts []string) Kernel {
	width := max(bits.Len(uint(len(ints)+len(texts)))+2, 8)
	s := &lookup{slots: make([]slot, 1<<width), shift: 64 - width, long: map[string]bool{}}
	for _, value := range ints {
		s.add(column.View{Head: uint64(value)})
	}
	for _, text := range texts {
		key := column.ViewOf([]byte(text), 0, 0)
		if s.add(key); !key.IsInline() {
			s.long[text] = true
		}
	}
	return Kernel{s.hasNumber, s.hasAll}
}

// find returns the key's slot, or the unused one where it would be.
func (s *lookup) find(key column.View) *slot {
	const golden = 0x9e3779b97f4a7c15
	for i := int((key.Head ^ bits.RotateLeft64(key.Tail*golden, 32)) * golden >> (s.shift & 63)); ; i++ {
		if at := &s.slots[i&(len(s.slots)-1)]; !at.used || at.key == key {
			return at
		}
	}
}

func (s *lookup) add(key column.View) { *s.find(key) = slot{key, true} }

func (s *lookup) hasNumber(r *Row) error {
	whole, ok := r.whole(r.Exact(0))
	return r.SetBool(ok && s.find(column.View{Head: uint64(whole)}).used)
}

func (s *lookup) hasAll(b *column.Builder, args []*column.Vector) *column.Vector {
	v := args[0]
	out := b.Start(column.Of(column.Bool), v.Len)
	switch {
	case isWhole(v):
		for i, value := range column.Values[uint64](v) {
			out.Data[i] = Bit(s.find(column.View{Head: value}).used)
		}
	case v.Type.Kind.HasViews():
		for i, view := range v.Views() {
			if view.IsInline() {
				out.Data[i] = Bit(s.find(view).used)
			} else {
				out.Data[i] = Bit(s.find(column.View{Head: view.Head}).used && s.long[string(v.Bytes(i))])
			}
		}
	default:
		return nil
	}
	return out
}
