package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/spec"
)

// place is a row among the sorted rows of its partition.
type place struct {
	members []member
	order   []int // of each; null is far to one end
	at      int
}

func (p place) rank() int { return slices.Index(p.order, p.order[p.at]) + 1 }

var placeModels = map[string]func(place) cell{
	"row_number()":   func(p place) cell { return text(p.at + 1) },
	"rank()":         func(p place) cell { return text(p.rank()) },
	"dense_rank()":   func(p place) cell { return text(len(slices.Compact(slices.Clone(p.order[:p.at+1])))) },
	"percent_rank()": func(p place) cell { return floatText(float64(p.rank()-1) / float64(max(len(p.order)-1, 1))) },
	"lead(w)":        func(p place) cell { return nthOf(p.members, p.at+1).word },
	"lag(w, 2, 'none')": func(p place) cell {
		if p.at < 2 {
			return text("none")
		}
		return p.members[p.at-2].word
	},
}

const nullOrder = 1000

// orderSpellings write a small integer, and a distance between two, in each type that has distances.
var orderSpellings = []struct{ kind, value, distance string }{
	{"", "%d", "%d"}, {"int8", "%d", "%d"}, {"float64", "%d.0", "%d"}, {"decimal(5,2)", "1.0%d", "0.0%d"},
	{"", "2024-03-1%d", "%dd"}, {"timestamp(ms)", "2024-03-01T00:00:0%d", "%ds"}, {"duration", "1%dm", "%dm"},
}

func TestWindowAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	models := maps.Clone(aggregateModels)
	for call := range placeModels {
		models[call] = nil
	}
	rapid.Check(t, func(t *rapid.T) {
		spelling := rapid.SampledFrom(orderSpellings).Draw(t, "order")
		var spelt []string
		for i := range 9 {
			spelt = append(spelt, fmt.Sprintf(spelling.value, i))
		}
		tab := drawTable(t, []string{"k", "o", "v", "w"}, [][]string{groupKeys[:3], spelt, smallIntegers, words})
		keys, byRange := rapid.IntRange(0, 1).Draw(t, "keys"), rapid.Bool().Draw(t, "range")
		by := spec.SortKey{Column: "o", Descending: rapid.Bool().Draw(t, "desc"), NullsFirst: rapid.Bool().Draw(t, "nulls")}
		calls, list, names := drawCalls(t, models)
		window := spec.Window{By: tab.names[:keys], Aggregates: list}
		if byRange || rapid.Bool().Draw(t, "ordered") {
			window.Order = []spec.SortKey{by}
		}
		orderOf := func(row int) int {
			if window.Order == nil {
				return 0
			} else if tab.rows[row][1] == nil {
				return map[bool]int{true: -nullOrder, false: nullOrder}[by.NullsFirst]
			}
			return slices.Index(spelt, *tab.rows[row][1]) * map[bool]int{true: -1, false: 1}[by.Descending]
		}
		var reach [2]int
		var edges [2]string
		for side := range reach {
			reach[side] = rapid.SampledFrom([]int{-2, -1, 0, 1, 2, 9, 10 * nullOrder}).Draw(t, "reach")
			if edges[side] = strconv.Itoa(reach[side]); reach[side] > nullOrder {
				edges[side] = "unbounded"
			} else if byRange {
				edges[side] = "-"[:-min(reach[side]>>8, 0)] + fmt.Sprintf(spelling.distance, max(reach[side], -reach[side]))
			}
		}
		if window.Rows = edges[0] + "," + edges[1]; byRange {
			window.Rows, window.Range = "", window.Rows
		}

		want := table{names: slices.Concat(tab.names, names), rows: slices.Clone(tab.rows)}
		for _, rows := range groupsOf(tab.rows, keys) {
			slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(orderOf(a), orderOf(b)) })
			var p place
			for _, row := range rows {
				p.members, p.order = append(p.members, memberOf(row, tab.rows[row])), append(p.order, orderOf(row))
			}
			for p.at = range rows {
				frame := p.frame(reach, byRange)
				for _, call := range calls {
					if model := models[call]; model != nil {
						want.rows[rows[p.at]] = append(slices.Clip(want.rows[rows[p.at]]), model(frame))
					} else {
						want.rows[rows[p.at]] = append(slices.Clip(want.rows[rows[p.at]]), placeModels[call](p))
					}
				}
			}
		}
		for range 2 {
			window.Input = typed(tab.csv(), "", spelling.kind, rapid.SampledFrom([]string{"", "int32"}).Draw(t, "type of v"))
			equal(t, "rows", encode(t, drawSettings(t), &window, spec.Write{}), want.csv())
		}
	})
}

// frame returns the rows within reach. From a null, any distance reaches just the other nulls.
func (p place) frame(reach [2]int, byRange bool) (members []member) {
	for side := range reach {
		if own := p.order[p.at]; byRange && max(own, -own) == nullOrder && reach[side] < nullOrder {
			reach[side] = 0
		}
	}
	for i, m := range p.members {
		gap := i - p.at
		if byRange {
			gap = p.order[i] - p.order[p.at]
		}
		if gap >= -reach[0] && gap <= reach[1] {
			members = append(members, m)
		}
	}
	return members
}

// nullEmptyNumbers makes empty text null in a column that otherwise has only numbers, and some.
func nullEmptyNumbers(tab table, c int) {
	var numbers int
	for _, row := range tab.rows {
		if row[c] != nil && *row[c] != "" {
			if _, err := strconv.ParseFloat(*row[c], 64); err != nil {
				return
			}
			numbers++
		}
	}
	for _, row := range tab.rows {
		if numbers > 0 && row[c] != nil && *row[c] == "" {
			row[c] = nil
		}
	}
}

func TestFillAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tab, input := drawKeyed(t)
		keys, direction := rapid.IntRange(0, 2).Draw(t, "keys"), rapid.SampledFrom([]spec.Direction{"", spec.Backward}).Draw(t, "direction")
		got := encode(t, drawSettings(t), &spec.Fill{Input: input(), By: tab.names[:keys], Direction: direction}, spec.Write{})
		for c := keys; c < len(tab.names); c++ {
			nullEmptyNumbers(tab, c)
		}
		for _, rows := range groupsOf(tab.rows, keys) {
			if direction == spec.Backward {
				slices.Reverse(rows)
			}
			for i, row := range rows[1:] {
				for c := keys; c < len(tab.names); c++ {
					tab.rows[row][c] = cmp.Or(tab.rows[row][c], tab.rows[rows[i]][c])
				}
			}
		}
		equal(t, "rows", got, tab.csv())
	})
}
