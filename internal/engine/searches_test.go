package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// awkward is values at the edges of a type, or of what untyped text may hold.
type awkward struct {
	name   string
	values []string
}

// The conditions of a family have an @ where any sign may stand.
var awkwardFamilies = []struct {
	columns    []awkward
	conditions []string
}{
	{[]awkward{
		{"", []string{"0", "1", "-1", "1.0", "0.3", "NaN", "inf", "-inf", "1.0000000000000000001", "1.0000000000000000002", "-9223372036854775808", "-9223372036854775809"}},
		{"", []string{"0", "1", "2", "1.5", "NA", ""}},
		{"float64", []string{"0", "-0", "0.1", "0.2", "0.3", "0.30000000000000004", "1", "1.1", "1e-17", "-1", "NaN", "inf", "-inf", "9007199254740992", "9007199254740994"}},
		{"int64", []string{"0", "1", "-1", "9007199254740993", "9223372036854775807", "-9223372036854775808"}},
		{"decimal(30,20)", []string{"0", "0.1", "0.3", "1", "1.00000000000000000001", "1.00000000000000000002", "-0.00000000000000000001"}},
	}, []string{
		"left.a @ right.a", "right.b @ left.b", "left.a - right.a @ 0", "right.a - left.a @ 0.1", "left.b - right.a @ -1", "1e-1 @ left.a - right.b",
		"abs(left.a - right.a) @ 1", "abs(right.a - left.b) @ 0.1", "abs(left.a - right.a) @ right.b", "left.a - right.a @ left.b",
		"left.a is not distinct from right.b", "left.a is distinct from right.a", "(left.a = right.a or left.a is null and right.a is null)",
		"(left.a @ right.a or left.b @ right.b)", "(left.a = right.b or left.b is null)",
	}},
	{[]awkward{
		{"", []string{"2024-01-01", "2024-01-02", "2024-01-01T23:59:59.5", "2024-01-02T00:00:00.5", "2024-02-01"}},
		{"date", []string{"1969-12-31", "2024-01-01", "2024-01-02", "2024-01-31", "2024-02-01"}},
		{"timestamp(ns)", []string{"2024-01-01T00:00:00", "2024-01-01T23:59:59.5", "2024-01-02T00:00:00", "2024-01-02T00:00:01.000000001"}},
	}, []string{
		"left.a @ right.a", "abs(date_diff('day', left.a, right.a)) @ 1", "date_diff('month', right.b, left.a) @ 1", "abs(left.a::date - right.b::date) @ 1",
		"left.a::timestamp(ns) - right.a @ interval '500ms'", "right.b::timestamp(ns) - left.b @ interval '-1 day'", "left.a is not distinct from right.a",
		"left.a in (right.a, right.b)",
	}},
	{[]awkward{
		{"", []string{"a", "b", "", "a long common start 1", "a long common start 2", "a long common st", "a long common s"}},
		{"text", []string{"a", "a\x00", "", "a long common start 1", "a long common start 3", "a long common su"}},
	}, []string{"left.a @ right.a", "right.b @ left.b", "left.a is distinct from right.b", "left.b is not distinct from right.b", "left.a in (right.a, right.b)"}},
	{[]awkward{{"", []string{"0", "1", "2", "3", "4", "5", "6", "7", "bad"}}}, []string{
		"abs(left.a - right.a) @ 1", "left.b + 0 is not distinct from right.b", "(left.a = right.a or left.b + 0 = right.b)", "left.a <> right.b",
		"left.b is not distinct from right.a", "left.a + right.b > 3", "right.a <> 'bad'",
	}},
}

// A search must give the rows, the summary and the errors of trying every pair.
func TestSearchesAgreeWithTheLoop(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		family := awkwardFamilies[rapid.IntRange(0, len(awkwardFamilies)-1).Draw(t, "family")]
		var inputs, types [2]string
		for side := range inputs {
			c := rapid.SampledFrom(family.columns).Draw(t, "type")
			inputs[side], types[side] = drawTable(t, []string{"k", "a", "b"}, [][]string{{"x", "y"}, c.values, c.values}).csv(), c.name
		}
		parts := rapid.SliceOfN(rapid.SampledFrom(family.conditions), 1, 2).Draw(t, "conditions")
		where := strings.Join(parts, " and ")
		for strings.Contains(where, "@") {
			where = strings.Replace(where, "@", rapid.SampledFrom([]string{"<", "<=", ">", ">=", "=", "<>"}).Draw(t, "sign"), 1)
		}
		join := spec.Join{Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), Where: spec.Expression{Text: where}}
		if rapid.Bool().Draw(t, "keyed") {
			join.Keys = []spec.Key{{Left: "k", Right: "k"}}
		}
		counts := rapid.Bool().Draw(t, "counts")
		run := func(algorithm spec.Algorithm, settings spec.Settings) (string, error) {
			join := join
			join.Algorithm, join.Left, join.Right = algorithm, typed(inputs[0], "", types[0], types[0]), typed(inputs[1], "", types[1], types[1])
			var out strings.Builder
			job := spec.Job{Query: &join}
			if !counts {
				job.Output = &spec.Output{Path: "out", Writer: &out}
			}
			report, err := engine.New(settings, storage.OS{}).Run(context.Background(), job)
			if err != nil {
				return "", err
			}
			summary := report.Joins[0]
			summary.ManyToMany = summary.ManyToMany && !strings.Contains(where, " = ") // which a key from an equality looks for
			return fmt.Sprintf("%s%d rows, %+v", &out, report.Rows, summary), nil
		}
		want, wantErr := run(spec.LoopJoin, spec.Settings{})
		for _, algorithm := range []spec.Algorithm{spec.HashJoin, spec.RangeJoin} {
			switch got, err := run(algorithm, drawSettings(t)); {
			case err != nil && strings.Contains(err.Error(), "join is not possible"):
			case err == nil && wantErr != nil && strings.Contains(wantErr.Error(), "38 digits"): // of a pair that is far apart
			case (err == nil) != (wantErr == nil) || got != want:
				t.Fatalf("%s, by %s:\n got: %s, %v\nwant: %s, %v", where, algorithm, got, err, want, wantErr)
			}
		}
	})
}

// Each of these has 10,000,000,000 pairs, or a third of that, which would take minutes to try.
func TestCommonConditionsDoNotTryEveryPair(t *testing.T) {
	t.Parallel()
	const n = 100_000
	var rows strings.Builder
	rows.WriteString("k,i,few,t,name\n")
	for i := range n {
		fmt.Fprintf(&rows, "%d,%d,%d,%s,a name that is longer than a point\n", i%3, i, i%2, time.Unix(int64(i), 0).UTC().Format(time.DateTime))
	}
	for _, c := range []struct {
		kind                spec.JoinKind
		where               string
		rows, lefts, rights int64 // of the result, and that match
	}{
		{spec.Semi, "left.i > right.i", n - 1, n - 1, n - 1},
		{spec.Anti, "left.few < right.few", n / 2, n / 2, n / 2},
		{spec.Semi, "left.i >= right.i and left.few <> right.few", n - 1, n - 1, n - 1},
		{spec.Semi, "left.i > right.i and left.few < right.few", n/2 - 1, n/2 - 1, n/2 - 1},
		{spec.Anti, "left.k = right.k and left.name <> right.name", n, 0, 0},
		{spec.Semi, "left.k = right.k and left.few <> right.few", n, n, n},
		{spec.Semi, "abs(left.i - right.i) < 50000", n, n, n},
		{spec.Semi, "left.k = right.k or left.few = right.few", n, n, n},
		{spec.Inner, "left.i is not distinct from right.i", n, n, n},
		{spec.Left, "left.i = right.i or left.i is null and right.i is null", n, n, n},
		{spec.Full, "left.i = right.i or left.t = right.t and left.k = right.k", n, n, n},
		{spec.Right, "left.i + 0 in (right.i, right.i + 1)", 2*n - 1, n, n},
		{spec.Inner, "left.i <> 0 and abs(left.i - right.i) <= 1", 3*n - 4, n - 1, n},
		{spec.Inner, "left.k = right.k and left.i - right.i between 1 and 3", n - 3, n - 3, n - 3},
		{spec.Inner, "abs(date_diff('second', left.t, right.t)) < 1", n, n, n},
		{spec.Inner, "left.t::timestamp - right.t between interval '0s' and interval '1s'", 2*n - 1, n, n},
		{spec.Inner, "left.i < right.i", n * (n - 1) / 2, n - 1, n - 1},
	} {
		for i, numbers := range []string{"", "int64", "float64"} {
			t.Run(fmt.Sprintf("%s %s %s", c.kind, c.where, numbers), func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				defer cancel()
				side := func() spec.Query { return typed(rows.String(), numbers, numbers, numbers) }
				join := &spec.Join{Kind: c.kind, Left: side(), Right: side(), Where: spec.Expression{Text: c.where}}
				if i == 1 { // which holds the leading side
					if join.Algorithm = spec.HashJoin; strings.ContainsAny(c.where, "<>-") {
						join.Algorithm = spec.RangeJoin
					}
				}
				report, err := engine.New(spec.Settings{PreferReorder: i == 1}, storage.OS{}).Run(ctx, spec.Job{Query: join})
				equal(t, "error", err, nil)
				j := report.Joins[0]
				equal(t, "counts", [3]int64{j.Rows, j.Left.Matched, j.Right.Matched}, [3]int64{c.rows, c.lefts, c.rights})
			})
		}
	}
}
