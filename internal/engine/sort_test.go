package engine_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// ascendingValues lists values of a type from least to greatest. Those that a bar joins are equal.
var ascendingValues = [][]string{
	{"", "-inf", "-1e200", "(5)", "0.1", " 1", "$7", "1e200", "inf", "NaN"},
	{"", "-1e200", "-10", "-9.5", "-9", "-0.001", "-0", "0", "0.0", "1e-200", "0.01", "0.011", "0.1", "007", "7", "7.0", "10", "101", "1e200",
		"-", "2024-01-01", "A", "a", "a\x00", "a\x00b", "a long cell with a shared start 1", "a long cell with a shared start 2", "é"},
	{"", "2023-12-31T23:00Z|2024-01-01T01:00+02:00", "2024-01-01T00:30+01:00", "2023-12-31T23:30:00.5Z", "2024-01-01 00:00Z"},
	{"text", "10", "9", "a", "ab"},
	{"bool", "false", "true"},
	{"int8", "-128", "-1", "0", "127"},
	{"int32", "-2147483648", "-1", "256", "2147483647"},
	{"uint64", "0", "9223372036854775807", "9223372036854775808"},
	{"float64", "-inf", "-1.5", "-0.0|0.0", "1e-300", "2.0", "inf", "NaN"},
	{"decimal(38,1)", "-99999999999999999999999.0", "-0.1", "0.0", "1844674407370955161.6"},
	{"timestamp(ms)", "1969-12-31T23:59:59.999", "1970-01-01T00:00:00"},
}

func TestSortAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var keys []spec.SortKey
		var names, types []string
		var values [][]string
		var ranks []map[string]int
		for i, list := range rapid.SliceOfN(rapid.SampledFrom(ascendingValues), 1, 3).Draw(t, "keys") {
			keys = append(keys, spec.SortKey{Column: fmt.Sprint("c", i), Descending: rapid.Bool().Draw(t, "desc"), NullsFirst: rapid.Bool().Draw(t, "nulls")})
			names, types, values, ranks = append(names, keys[i].Column), append(types, list[0]), append(values, nil), append(ranks, map[string]int{})
			for rank, equals := range list[1:] {
				for value := range strings.SplitSeq(equals, "|") {
					values[i], ranks[i][value] = append(values[i], value), rank
				}
			}
		}
		tab := drawTable(t, append(names, "payload"), append(values, payloads))
		content := tab.csv()
		slices.SortStableFunc(tab.rows, func(a, b []cell) (order int) {
			for i := 0; i < len(keys) && order == 0; i++ {
				rank := func(c cell) int {
					if c == nil {
						return map[bool]int{true: -1000, false: 1000}[keys[i].NullsFirst]
					}
					return ranks[i][*c] * map[bool]int{true: -1, false: 1}[keys[i].Descending]
				}
				order = cmp.Compare(rank(a[i]), rank(b[i]))
			}
			return order
		})
		for range 3 {
			equal(t, "rows", encode(t, drawSettings(t), &spec.Sort{Input: typed(content, types...), Keys: keys}, spec.Write{}), tab.csv())
		}
	})
}

func TestOneCellThatIsNoTimeOrdersAColumnByBytes(t *testing.T) {
	t.Parallel()
	const early, late = "2024-01-01T05:00+09:00", "2024-01-01T01:00Z"
	var in, byBytes [2]string
	for i := range 100 {
		in[0] += fmt.Sprintf("%s,%d\n%s,%d\n", late, i, early, i)
		byBytes[0], byBytes[1] = byBytes[0]+fmt.Sprintf("%s,%d\n", late, i), byBytes[1]+fmt.Sprintf("%s,%d\n", early, i)
	}
	rapid.Check(t, func(t *rapid.T) {
		last := rapid.SampledFrom([]string{"soon,0\n", "2025-01-01T00:00,0\n"}).Draw(t, "last")
		sort := &spec.Sort{Input: typed("t,n\n" + in[0] + last), Keys: []spec.SortKey{{Column: "t"}}}
		equal(t, "rows", encode(t, drawSettings(t), sort, spec.Write{NoHeader: true}), byBytes[0]+byBytes[1]+last)
	})
}

func TestSortWorksBeyondItsMemory(t *testing.T) {
	t.Parallel()
	const rows, limit = 200_000, 8 << 20
	var in, want, got strings.Builder
	for i := range rows {
		fmt.Fprintf(&in, "%d,%060d\n", i*7919%rows, i*7919%rows)
		fmt.Fprintf(&want, "%d,%060d\n", i, i)
	}
	dir := t.TempDir()
	job := spec.Job{
		Query:  &spec.Sort{Input: typed("n,pad\n" + in.String()), Keys: []spec.SortKey{{Column: "n"}}},
		Output: &spec.Output{Writer: &got, Options: spec.Write{NoHeader: true}},
	}
	_, err := engine.New(spec.Settings{MemoryLimit: limit, Threads: 2, TempDir: dir}, storage.OS{}).Run(context.Background(), job)
	equal(t, "error", err, nil)
	equal(t, "sorted", got.String() == want.String(), true)
	equal(t, "temporary files", len(list(t, dir)), 0)
}
