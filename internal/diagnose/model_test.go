package diagnose_test

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/spec"
)

// The model knows its few cells by heart. Bits 0 to 3 of a set of flags are for text, and each later one is a part's value.
var (
	cells = []string{
		"", " ", "a", "A", " a", "A\u00a0", "b", "\u00e9", "e\u0301", "e", "\u00c9", "7", "007", "7.0", " 07", "8", "2024-12-31", "2024/12/31",
		"a key too long to be inline", "A KEY too long to be inline\u200b",
	}
	textReasons = []string{"spaces", "case", "composition", "accents"}
	values      = map[string]string{"007": "7", "7.0": "7", "07": "7", "2024/12/31": "2024-12-31"}
)

type model struct {
	keys       [2][][]string
	given      uint
	nullsEqual bool
}

// key returns a row's key under the given flags and some more, and whether it can match.
func (m model) key(side, row int, more uint) (string, bool) {
	parts, flags := slices.Clone(m.keys[side][row]), m.given|more
	for i := range parts {
		if flags&1 != 0 {
			parts[i] = strings.Trim(parts[i], " \u00a0\u200b")
		}
		if flags&2 != 0 {
			parts[i] = strings.ToLower(parts[i])
		}
		if flags&(4|8) != 0 {
			parts[i] = strings.NewReplacer("\u00e9", "e\u0301", "\u00c9", "E\u0301").Replace(parts[i])
		}
		if flags&8 != 0 {
			parts[i] = strings.ReplaceAll(parts[i], "\u0301", "")
		}
		if flags&(16<<i) != 0 {
			parts[i] = cmp.Or(values[parts[i]], parts[i])
		}
	}
	return strings.Join(parts, "|"), m.nullsEqual || !slices.Contains(parts, "")
}

// rowsByKey lists a side's rows that can match.
func (m model) rowsByKey(side int, more uint) map[string][]int {
	rows := map[string][]int{}
	for row := range m.keys[side] {
		if key, ok := m.key(side, row, more); ok {
			rows[key] = append(rows[key], row)
		}
	}
	return rows
}

// cause returns the reasons that a row is unmatched, or nothing if it is matched.
func (m model) cause(side, row int, others func(more uint) map[string][]int) string {
	if _, ok := m.key(side, row, 0); !ok {
		return "empty"
	}
	sets := make([]uint, 16<<len(m.keys[side][row]))
	for i := range sets {
		sets[i] = uint(i)
	}
	slices.SortStableFunc(sets, func(a, b uint) int { return bits.OnesCount(a) - bits.OnesCount(b) })
	for _, set := range sets {
		key, ok := m.key(side, row, set)
		if !ok || others(set)[key] == nil {
			continue
		}
		var reasons, kinds []string
		for bit, reason := range textReasons {
			if set&(1<<bit) != 0 {
				reasons = append(reasons, reason)
			}
		}
		for i, part := range strings.Split(key, "|") {
			if set&(16<<i) != 0 {
				kinds = append(kinds, map[string]string{"7": "number", "2024-12-31": "date"}[part])
			}
		}
		slices.Sort(kinds)
		slices.Reverse(kinds)
		return strings.Join(append(reasons, slices.Compact(kinds)...), " ")
	}
	return "absent"
}

func (m model) causes() map[string][2]int64 {
	causes := map[string][2]int64{}
	for side := range m.keys {
		known := map[uint]map[string][]int{}
		others := func(more uint) map[string][]int {
			if known[more] == nil {
				known[more] = m.rowsByKey(1-side, more)
			}
			return known[more]
		}
		for row := range m.keys[side] {
			if cause := m.cause(side, row, others); cause != "" {
				rows := causes[cause]
				rows[side]++
				causes[cause] = rows
			}
		}
	}
	return causes
}

// mostRepeated returns examples of a side's repeated keys, the worst first.
func (m model) mostRepeated(side int) []*spec.KeyExample {
	examples := []*spec.KeyExample{}
	for _, rows := range m.rowsByKey(side, 0) {
		if len(rows) > 1 {
			examples = append(examples, &spec.KeyExample{Key: m.keys[side][rows[0]], Rows: int64(len(rows)), Path: []string{"left", "right"}[side], Line: lineOf(rows[0])})
		}
	}
	slices.SortFunc(examples, func(a, b *spec.KeyExample) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Line, b.Line))
	})
	return examples
}

func TestCheckAgreesWithTheModelAndTheJoin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(1, 2).Draw(t, "width")
		m := model{given: rapid.SampledFrom([]uint{0, 0, 0, 1, 2, 4, 8, 16, 3, 17}).Draw(t, "flags"), nullsEqual: rapid.Bool().Draw(t, "nulls equal")}
		some := rapid.SampledFrom(rapid.SliceOfN(rapid.SampledFrom(cells), 3, 12).Draw(t, "cells"))
		var files [2]file
		for side := range files {
			m.keys[side] = rapid.SliceOfN(rapid.SliceOfN(some, width, width), 0, 25).Draw(t, fmt.Sprint("side ", side))
			files[side] = tableOf(width, m.keys[side])
		}
		join := onColumns(width)
		join.Trim, join.IgnoreCase, join.IgnoreComposition, join.IgnoreAccents = m.given&1 != 0, m.given&2 != 0, m.given&4 != 0, m.given&8 != 0
		if join.NullsEqual = m.nullsEqual; m.given&16 != 0 {
			join.Keys[0].Type = "mixed"
		}

		report := check(t, spec.Settings{Threads: 1}, files, join)
		agreesWithJoin(t, report, files, join)
		keepsItsPromise(t, report, files)
		equal(t, "causes", causesOf(report), m.causes())
		if s := report.Suggestion; s.LeftMatched < report.Left.Matched || s.RightMatched < report.Right.Matched {
			t.Fatalf("%q matches fewer rows", s.Flags)
		}
		for side, got := range report.Sides() {
			repeated := m.mostRepeated(side)
			equal(t, "keys", []int64{got.DistinctKeys, got.RepeatedKeys}, []int64{int64(len(m.rowsByKey(side, 0))), int64(len(repeated))})
			equal(t, "most repeated", got.MostRepeated, repeated[:min(len(repeated), 5)])
		}

		equal(t, "under other settings", check(t, spec.Settings{
			Threads:       rapid.IntRange(1, 4).Draw(t, "threads"),
			BatchRows:     rapid.SampledFrom([]int{1, 2, 3, 7, 0}).Draw(t, "batch"),
			MorselBytes:   rapid.SampledFrom([]int{1, 17, 64, 0}).Draw(t, "morsel"),
			CollideHashes: rapid.Bool().Draw(t, "collide"),
			ForceSpills:   rapid.Bool().Draw(t, "spill"),
		}, files, join), report)
	})
}
