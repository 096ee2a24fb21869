package engine_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// member is a row of a group or a frame, as the model of aggregates sees it.
type member struct {
	row   int
	value *int64 // column v
	word  cell   // column w
}

func text(value any) cell { return new(fmt.Sprint(value)) }

func floatText(value float64) cell { return new(string(column.AppendFloat(nil, value, 64))) }

func valuesOf(members []member) (values []int64) {
	for _, m := range members {
		if m.value != nil {
			values = append(values, *m.value)
		}
	}
	return values
}

func valueText(value *int64) cell {
	if value == nil {
		return nil
	}
	return text(*value)
}

// ofValues is null where there are none.
func ofValues(f func([]int64) cell) func([]member) cell {
	return func(members []member) cell {
		if values := valuesOf(members); values != nil {
			return f(values)
		}
		return nil
	}
}

func folded(f func(a, b int64) int64) func([]member) cell {
	return ofValues(func(values []int64) cell {
		for _, value := range values[1:] {
			values[0] = f(values[0], value)
		}
		return text(values[0])
	})
}

func total(values []int64) (sum int64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

func nthOf[T any](list []T, n int) (none T) {
	if n < 0 {
		n += len(list)
	}
	if n < 0 || n >= len(list) {
		return none
	}
	return list[n]
}

func withValues(members []member) []member {
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.value == nil })
}

func firstOfEach(values []int64) (distinct []int64) {
	for _, value := range values {
		if !slices.Contains(distinct, value) {
			distinct = append(distinct, value)
		}
	}
	return distinct
}

func jsonList[T any](values []T) cell {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = fmt.Sprint(value)
	}
	return new("[" + strings.Join(parts, ",") + "]")
}

func extremeOf(sign int64, result func(member) cell) func([]member) cell {
	return func(members []member) cell {
		if members = withValues(members); len(members) == 0 {
			return nil
		}
		return result(slices.MinFunc(members, func(a, b member) int { return int(sign * (*a.value - *b.value)) }))
	}
}

func quantileOf(share float64) func([]member) cell {
	return ofValues(func(values []int64) cell {
		slices.Sort(values)
		at, fraction := math.Modf(share * float64(len(values)-1))
		low, high := float64(values[int(at)]), float64(values[min(int(at)+1, len(values)-1)])
		return floatText(low + (high-low)*fraction)
	})
}

// words are in text order.
var words = []string{"-3", "007", "7", "10", "A", "a long word that is not inline", "b"}

// aggregateModels are those that both groups and frames have. v is integers or their text, and w is untyped text.
var aggregateModels = map[string]func([]member) cell{
	"count(*)":          func(m []member) cell { return text(len(m)) },
	"count(v)":          func(m []member) cell { return text(len(valuesOf(m))) },
	"count(distinct v)": func(m []member) cell { return text(len(firstOfEach(valuesOf(m)))) },
	"sum(v)":            ofValues(func(v []int64) cell { return text(total(v)) }),
	"sum(v / 4)":        ofValues(func(v []int64) cell { return floatText(float64(total(v)) / 4) }),
	"sum(v * 0.25)":     ofValues(func(v []int64) cell { return new(string(column.Int128Of(25*total(v)).AppendDecimal(nil, 2))) }),
	"mean(v)":           ofValues(func(v []int64) cell { return floatText(float64(total(v)) / float64(len(v))) }),
	"min(v)":            folded(func(a, b int64) int64 { return min(a, b) }),
	"max(v) - min(v)":   ofValues(func(v []int64) cell { return text(slices.Max(v) - slices.Min(v)) }),
	"bit_xor(v)":        folded(func(a, b int64) int64 { return a ^ b }),
	"bit_and(v)":        folded(func(a, b int64) int64 { return a & b }),
	"product(sign(v))": ofValues(func(v []int64) cell {
		product := int64(1)
		for _, value := range v {
			product *= max(min(value, 1), -1)
		}
		return text(product)
	}),
	"round(m2(v) * count(v))::int64": func(m []member) cell {
		v, squares := valuesOf(m), int64(0)
		for _, value := range v {
			squares += value * value
		}
		return text(int64(len(v))*squares - total(v)*total(v))
	},
	"nth(v, 2) ignore nulls": func(m []member) cell { return valueText(nthOf(withValues(m), 2).value) },
	"median(v)":              quantileOf(0.5),
	"quantile(v, 0.25)":      quantileOf(0.25),
	"arg_min(v)":             extremeOf(1, func(m member) cell { return text(m.row) }),
	"arg_max(w, v)":          extremeOf(-1, func(m member) cell { return m.word }),
	"max(w)": func(members []member) (greatest cell) {
		for _, m := range members {
			if m.word != nil && (greatest == nil || slices.Index(words, *m.word) > slices.Index(words, *greatest)) {
				greatest = m.word
			}
		}
		return greatest
	},
	"first(w)":                func(m []member) cell { return nthOf(m, 0).word },
	"last(v ignore nulls)":    func(m []member) cell { return valueText(nthOf(withValues(m), -1).value) },
	"nth(w, 2)":               func(m []member) cell { return nthOf(m, 2).word },
	"nth(v, -2) ignore nulls": func(m []member) cell { return valueText(nthOf(withValues(m), -2).value) },
	"list(v::int64)":          func(m []member) cell { return jsonList(valuesOf(m)) },
	"set(v::int64)":           func(m []member) cell { return jsonList(firstOfEach(valuesOf(m))) },
}

var smallIntegers = []string{"-7", "-1", "0", "1", "2", "3", "300"}

// drawCalls returns some of the models' calls, and the list that names them a0, a1 and so on.
func drawCalls[T any](t *rapid.T, models map[string]T) (calls []string, list spec.Expression, names []string) {
	calls = rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(models))), 1, 4).Draw(t, "calls")
	for i, call := range calls {
		names = append(names, fmt.Sprint("a", i))
		list.Text += fmt.Sprintf(", %s as %s", call, names[i])
	}
	list.Text = list.Text[2:]
	return calls, list, names
}

// memberOf reads a row that ends in v and w.
func memberOf(number int, row []cell) member {
	m := member{row: number, word: row[len(row)-1]}
	if v := row[len(row)-2]; v != nil {
		value, _ := strconv.ParseInt(*v, 10, 64)
		m.value = &value
	}
	return m
}

// keyOf is equal for equal keys, where the only floats are spelt as in floatKeys.
func keyOf(cells []cell) (key string) {
	for _, c := range cells {
		if key += "|"; c != nil {
			key += strconv.Quote(strings.Replace(*c, "-0.0", "0.0", 1))
		}
	}
	return key
}

var (
	groupKeys = []string{"", "a", "b", "7", "7.0", "a key that is too long to be inline"}
	floatKeys = []string{"-0.0", "0.0", "NaN", "1.5"}
)

// groupsOf returns the numbers of the rows that share their first cells, in order of first appearance.
func groupsOf(rows [][]cell, keys int) (groups [][]int) {
	places := map[string]int{}
	for i, row := range rows {
		if _, ok := places[keyOf(row[:keys])]; !ok {
			places[keyOf(row[:keys])], groups = len(groups), append(groups, nil)
		}
		groups[places[keyOf(row[:keys])]] = append(groups[places[keyOf(row[:keys])]], i)
	}
	return groups
}
