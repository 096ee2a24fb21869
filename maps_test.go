package tenon_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon"
)

// modelMaps tries every pair.
func modelMaps(kind tenon.JoinKind, lefts, rights int, match func(l, r int) bool) tenon.JoinMaps {
	if kind == tenon.Right {
		mirrored := modelMaps(tenon.Left, rights, lefts, func(r, l int) bool { return match(l, r) })
		return tenon.JoinMaps{Left: mirrored.Right, Right: mirrored.Left}
	}
	maps, taken := tenon.JoinMaps{Left: []int64{}, Right: []int64{}}, make([]bool, rights)
	add := func(l, r int64) { maps.Left, maps.Right = append(maps.Left, l), append(maps.Right, r) }
	for l := range lefts {
		found := false
		for r := range rights {
			if match(l, r) {
				if found, taken[r] = true, true; kind != tenon.Semi && kind != tenon.Anti {
					add(int64(l), int64(r))
				}
			}
		}
		if found && kind == tenon.Semi || !found && kind != tenon.Semi && kind != tenon.Inner {
			add(int64(l), tenon.NoRow)
		}
	}
	for r := range rights {
		if kind == tenon.Full && !taken[r] {
			add(tenon.NoRow, int64(r))
		}
	}
	if kind == tenon.Semi || kind == tenon.Anti {
		maps.Right = nil
	}
	return maps
}

func TestJoinMapsAgreeWithTheModel(t *testing.T) {
	ctx, db := t.Context(), tenon.New(tenon.Config{})
	rapid.Check(t, func(t *rapid.T) {
		var keys [2][]*string
		var tables [2]*tenon.Table
		for side := range keys {
			keys[side] = rapid.SliceOf(rapid.SampledFrom([]*string{nil, new(""), new("\x00"), new("a"), new("a key that is not inline")})).Draw(t, "keys")
			tables[side] = newTable(column("k", keys[side]), column("left_row", slices.Repeat([]int{0, 1, 2}, len(keys[side]))[:len(keys[side])]))
		}
		kind := rapid.SampledFrom([]tenon.JoinKind{tenon.Inner, tenon.Left, tenon.Right, tenon.Full, tenon.Semi, tenon.Anti}).Draw(t, "kind")
		nullsEqual, where := rapid.Bool().Draw(t, "nulls equal"), tenon.SQL("left.left_row + ? > right.left_row", 0)
		equalKeys := func(l, r int) bool {
			return (keys[0][l] != nil || nullsEqual) && reflect.DeepEqual(keys[0][l], keys[1][r])
		}
		check := func(what string, got tenon.JoinMaps, match func(l, r int) bool) {
			if want := modelMaps(kind, len(keys[0]), len(keys[1]), match); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
			}
		}
		byCondition := func(l, r int) bool { return l%3 > r%3 }
		both := func(l, r int) bool { return equalKeys(l, r) && byCondition(l, r) }
		options := tenon.MapOptions{How: kind, On: tenon.Keys("k"), NullsEqual: nullsEqual}
		maps := must(db.JoinMaps(ctx, tables[0], tables[1], options))
		check("keys", maps, equalKeys)
		index := must(db.NewJoinIndex(ctx, tables[1], tenon.IndexOptions{On: options.On, NullsEqual: nullsEqual}))
		defer index.Close()
		check("index", must(index.Join(ctx, tables[0], kind)), equalKeys)
		if a, b := must(index.Count(ctx, tables[0], kind)), must(db.JoinCount(ctx, tables[0], tables[1], options)); a != b || a != int64(len(maps.Left)) {
			t.Fatalf("counted %d and %d of %d", a, b, len(maps.Left))
		}
		if maps.Right != nil {
			check("filtered", must(maps.Filter(ctx, tables[0], tables[1], kind, where)), both)
		}
		options.Where = where
		check("both", must(db.JoinMaps(ctx, tables[0], tables[1], options)), both)
		check("condition", must(db.JoinMaps(ctx, tables[0], tables[1], tenon.MapOptions{How: kind, Where: where})), byCondition)
	})
}

func TestAnIndexServesManyGoroutinesUntilItIsClosed(t *testing.T) {
	ctx, db, on := t.Context(), tenon.New(tenon.Config{}), tenon.Keys("k")
	index := must(db.NewJoinIndex(ctx, newTable(column("k", []int32{30, 10, 20})), tenon.IndexOptions{On: on, Unique: true}))
	probes := newTable(column("k", []int64{10, 1 << 40, 30}))
	var probing sync.WaitGroup
	for range 8 {
		probing.Go(func() { same(t, "right", must(index.Join(ctx, probes, tenon.Left)).Right, []int64{1, tenon.NoRow, 0}) })
	}
	probing.Wait()
	failures := map[string]error{
		"is bool, and the index has int32": errorOf(index.Join(ctx, newTable(column("k", []bool{true})), tenon.Inner)),
		"not a kind of join":               errorOf(index.Join(ctx, probes, "outer")),
		`"10" in 2 rows`:                   errorOf(db.NewJoinIndex(ctx, must(probes.Repeat(2)), tenon.IndexOptions{On: on, Unique: true})),
		"index 3, at position 0":           errorOf(tenon.JoinMaps{Left: []int64{3}, Right: []int64{0}}.Filter(ctx, probes, probes, tenon.Inner, tenon.SQL("true"))),
	}
	index.Close()
	failures["has been closed"] = errorOf(index.Count(ctx, probes, tenon.Inner))
	for want, err := range failures {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
