package eval

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// The lists and maps that these kernels take and give have a column's form, as do the elements that they give.

// Count gives the number of a list's elements, or of a map's entries.
var Count = Kernel{Each: func(r *Row) error {
	from, to := r.args[0].Elements(r.i)
	return r.SetInt(int64(to - from))
}}

// pick takes for each list the row of elements that choose returns, which gives null unless it is one of the list's.
func pick(b *column.Builder, lists, elements *column.Vector, choose func(row, from, to int) int64) *column.Vector {
	rows, present := make([]uint32, lists.Len), make(column.Bitmap, column.BitmapWords(lists.Len))
	for i := range rows {
		from, to := lists.Elements(i)
		if chosen := choose(i, from, to); int64(from) <= chosen && chosen < int64(to) {
			rows[i] = uint32(chosen)
			present.Set(i)
		}
	}
	return gather.Take(b, elements, rows, present)
}

// Element gives a list's element, or a map's value, at a position from 1, or back from -1.
var Element = Kernel{All: func(b *column.Builder, args []*column.Vector) *column.Vector {
	elements := args[0].Children[0]
	if args[0].Type.Kind == column.Map {
		elements = elements.Children[1]
	}
	return pick(b, args[0], elements, func(row, from, to int) int64 {
		position := ExactAt(args[1], row).Digits
		if position < 0 {
			return int64(to) + position
		}
		return int64(from) + position - 1
	})
}}

// Commonest gives the first value of a histogram that has the greatest count.
var Commonest = Kernel{All: func(b *column.Builder, args []*column.Vector) *column.Vector {
	bins := args[0].Children[0].Children
	return pick(b, args[0], bins[0], func(_, best, to int) int64 {
		for i := best + 1; i < to; i++ {
			if bins[1].Int(i) > bins[1].Int(best) {
				best = i
			}
		}
		return int64(best)
	})
}}

// Arrange gives a list's elements in the order of those of another, which has as many integers.
var Arrange = Kernel{All: func(b *column.Builder, args []*column.Vector) *column.Vector {
	lists, places := b.Start(args[0].Type, args[0].Len), args[1].Children[0]
	var rows []uint32
	for i := range lists.Len {
		from, to := args[0].Elements(i)
		other, _ := args[1].Elements(i)
		first := len(rows)
		for row := from; row < to; row++ {
			rows = append(rows, uint32(row))
		}
		slices.SortFunc(rows[first:], func(x, y uint32) int {
			return cmp.Compare(places.Int(other+int(x)-from), places.Int(other+int(y)-from))
		})
		column.Values[column.Span](lists)[i] = column.Span{Start: uint32(first), Len: uint32(to - from)}
	}
	lists.Children = append(lists.Children, gather.Take(b.Child(0), args[0].Children[0], rows, nil))
	return lists
}}

// JoinElements gives the text of a list's elements, but for nulls, with a separator between them. Nulls alone give null.
var JoinElements = Kernel{Each: func(r *Row) error {
	text, elements, joined := r.Buffer(), r.args[0].Children[0], 0
	from, to := r.args[0].Elements(r.i)
	for i := from; i < to; i++ {
		if elements.IsNull(i) {
			continue
		}
		if joined++; joined > 1 {
			text = append(text, r.Text(1)...)
		}
		flat, entry := elements.Entry(i)
		text = column.AppendText(text, flat, entry)
	}
	if joined == 0 && from < to {
		return r.SetNull()
	}
	return r.SetAppended(text)
}}

// Split gives a text's parts between separators, or its characters if the separator is empty.
var Split = Kernel{All: func(b *column.Builder, args []*column.Vector) *column.Vector {
	lists := b.Start(column.ListOf(column.Of(column.String)), args[0].Len)
	var parts [][]byte
	for i := range lists.Len {
		first := len(parts)
		if !args[0].IsNull(i) && !args[1].IsNull(i) {
			parts = slices.AppendSeq(parts, bytes.SplitSeq(args[0].Bytes(i), args[1].Bytes(i)))
		}
		column.Values[column.Span](lists)[i] = column.Span{Start: uint32(first), Len: uint32(len(parts) - first)}
	}
	elements := b.Child(0)
	elements.Start(lists.Type.Element(), len(parts))
	for i, part := range parts {
		elements.SetBytes(i, part)
	}
	lists.Children = append(lists.Children, elements.Finish())
	return lists
}}

// Find gives the position of a list's first element, or a map's key, that matches a value, from 1; or 0.
// matching returns the rows of a batch of elements and values in which they do.
func Find(lists, values Func, matching func(rows []uint32, pairs *column.Batch) ([]uint32, error)) Func {
	var out, left, right column.Builder
	var members, owners, matches []uint32
	return lists.Then(func(v *column.Vector, active column.Bitmap) (*column.Vector, error) {
		sought, err := values(active)
		if err != nil {
			return nil, err
		}
		found, elements := out.Start(column.Of(column.Int64), v.Len), v.Children[0]
		clear(found.Data)
		propagateNulls(&out, []*column.Vector{v, sought}, active)
		members, owners, matches = members[:0], owners[:0], matches[:0]
		for row := range v.Len {
			for i, to := v.Elements(row); i < to && !found.IsNull(row); i++ {
				members, owners = append(members, uint32(i)), append(owners, uint32(row))
			}
		}
		if v.Type.Kind == column.Map {
			elements = elements.Children[0]
		}
		if len(members) > 0 {
			pairs := []*column.Vector{gather.Take(&left, elements, members, nil), gather.Take(&right, sought, owners, nil)}
			matches, err = matching(matches, &column.Batch{Len: len(members), Columns: pairs})
		}
		for _, match := range slices.Backward(matches) {
			from, _ := v.Elements(int(owners[match]))
			column.Values[int64](found)[owners[match]] = int64(members[match]) - int64(from) + 1
		}
		return found, err
	})
}
