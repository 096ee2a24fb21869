package group

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
)

// drawKeys returns cells that are near each other, and at times far apart, null, or in a dictionary.
func drawKeys(t *rapid.T, kind column.Kind, n int) *column.Vector {
	var b column.Builder
	b.Start(column.Of(kind), n)
	centre := rapid.SampledFrom([]int64{0, 0, 0, 0, 30, -1000, math.MaxInt32, math.MaxInt64, math.MinInt64}).Draw(t, "centre")
	nulls, stem := rapid.Bool().Draw(t, "nulls"), rapid.SampledFrom([]string{"", "\xff", "a"}).Draw(t, "stem")
	for row := range n {
		switch value := rapid.Int64Range(-3, 9).Draw(t, "value"); {
		case nulls && value == 2:
			b.SetNull(row)
		case kind == column.Int64:
			b.SetInt(row, centre+value)
		case kind == column.Int32:
			b.SetInt(row, int64(int32(centre+value)))
		default: // which differ in one byte, at any place
			text := []byte(stem + strings.Repeat("x", []int{0, 11, 13, 20, 27, 28, 29, 40}[value&7]))
			if at := rapid.IntRange(-10, 40).Draw(t, "place"); at > 0 && at < len(text) {
				text[at]++
			}
			b.SetBytes(row, text)
		}
	}
	v := b.Finish()
	if rapid.IntRange(0, 3).Draw(t, "dictionary") > 0 {
		return v
	}
	coded := new(column.Builder).StartCodes(v, n)
	for row := range n {
		coded.Codes()[row] = uint32(row)
	}
	coded.Valid = v.Valid
	return coded
}

func keyOf(columns []*column.Vector, row int) (key string) {
	for _, v := range columns {
		switch flat, at := v.Entry(row); {
		case v.IsNull(row):
			key += "null|"
		case v.Type.Kind.HasViews():
			key += "'" + string(flat.Bytes(at)) + "|"
		default:
			key += string(column.AppendJSON(nil, v, row)) + "|"
		}
	}
	return key
}

func TestAFinderNumbersKeysAsAMapWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pool, hasher := memory.NewPool(memory.NewBudget(1<<30)), hash.New()
		defer pool.Close()
		if rapid.Bool().Draw(t, "collide") {
			hasher = hash.Hasher{}
		}
		var schema column.Schema
		for _, kind := range rapid.SliceOfN(rapid.SampledFrom([]column.Kind{column.Int64, column.Int32, column.Binary}), 1, 2).Draw(t, "kinds") {
			schema = append(schema, column.Field{Type: column.Of(kind)})
		}
		finder, numbers := NewFinder(pool, hasher), map[string]uint32{}
		for range 12 {
			n, keys := rapid.IntRange(1, 70).Draw(t, "rows"), []*column.Vector(nil)
			for _, field := range schema {
				keys = append(keys, drawKeys(t, field.Type.Kind, n))
			}
			for range 2 {
				groups, err := finder.Find(keys, n)
				if err != nil {
					t.Fatal(err)
				}
				for row, group := range groups {
					key := keyOf(keys, row)
					if _, known := numbers[key]; !known {
						numbers[key] = uint32(len(numbers))
					}
					if group != numbers[key] {
						t.Fatalf("%q is in group %d, and not %d", key, group, numbers[key])
					}
				}
			}
		}
		keys := finder.Keys(schema, 0, finder.Len())
		for group := range finder.Len() {
			if number, known := numbers[keyOf(keys, group)]; !known || int(number) != group {
				t.Fatalf("group %d came back as %q", group, keyOf(keys, group))
			}
		}
	})
}
