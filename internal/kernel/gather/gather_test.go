package gather

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

func show(v *column.Vector, from, to int) string {
	var rows []string
	for i := from; i < to; i++ {
		switch {
		case v.IsNull(i):
			rows = append(rows, "null")
		case v.Type.Kind == column.Struct:
			rows = append(rows, show(v.Children[0], i, i+1)+":"+show(v.Children[1], i, i+1))
		case v.Type.Kind.IsNested():
			span := column.Values[column.Span](v)[i]
			rows = append(rows, "["+show(v.Children[0], int(span.Start), int(span.Start+span.Len))+"]")
		default:
			rows = append(rows, string(column.AppendText(nil, v, i)))
		}
	}
	return strings.Join(rows, " ")
}

// maps returns three maps from text to integers.
func maps() *column.Vector {
	var keys, values, entries, maps column.Builder
	keys.Start(column.Of(column.String), 4)
	numbers := values.Start(column.Of(column.Int16), 4)
	for i, key := range []string{"a", "a key beyond twelve bytes", "c", "another key beyond twelve"} {
		keys.SetBytes(i, []byte(key))
		values.SetInt(i, int64(i))
	}
	values.SetNull(2)
	entryType := column.Type{Kind: column.Struct, Fields: []column.Field{{Type: column.Of(column.String)}, {Type: numbers.Type}}}
	entry := entries.Start(entryType, 4)
	entry.Children = []*column.Vector{keys.Finish(), numbers}
	v := maps.Start(column.Type{Kind: column.Map, Fields: []column.Field{{Type: entryType}}}, 3)
	copy(column.Values[column.Span](v), []column.Span{{Start: 0, Len: 2}, {Start: 2, Len: 0}, {Start: 2, Len: 2}})
	v.Children = []*column.Vector{entry}
	return v
}

func TestNestedValuesAreTakenAndCloned(t *testing.T) {
	const want = "[c:null another key beyond twelve:3] null [] [c:null another key beyond twelve:3]"
	source := maps()
	taken := Take(new(column.Builder), source, []uint32{2, 0, 1, 2}, column.Bitmap{0b1101})
	if got := show(taken, 0, 4); got != want {
		t.Fatalf("taken: %s", got)
	}
	clone, err := Clone(new(memory.Heap), &column.Batch{Len: 4, Columns: []*column.Vector{taken}})
	if err != nil {
		t.Fatal(err)
	}
	clear(source.Children[0].Children[0].Buffers[0])
	clear(taken.Data)
	if got := show(clone.Columns[0], 0, 4); got != want {
		t.Fatalf("cloned: %s", got)
	}
}

func TestTakingFromNothingGivesNulls(t *testing.T) {
	empty := Take(new(column.Builder), maps(), nil, nil)
	if got := show(Take(new(column.Builder), empty, []uint32{0, 0}, column.Bitmap{0}), 0, 2); got != "null null" {
		t.Fatal(got)
	}
}
