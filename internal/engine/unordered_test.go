package engine_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func TestUnorderedGivesTheSameRows(t *testing.T) {
	t.Parallel()
	lines := func(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }
	rapid.Check(t, func(t *rapid.T) {
		c, settings := drawPairJoin(t), drawSettings(t)
		if c.Keys == nil || rapid.Bool().Draw(t, "condition") {
			c.Where.Text = "left.a < right.b"
		}
		ending := rapid.IntRange(0, 3).Draw(t, "ending")
		run := func(unordered bool) (rows, unmatched string) {
			var lost strings.Builder
			join := c.Join
			join.Left, join.Right = typed(c.tables[0].csv(), c.types[0]...), typed(c.tables[1].csv(), c.types[1]...)
			join.UnmatchedLeft, settings.Unordered = &spec.Output{Writer: &lost}, unordered
			rows = encode(t, settings, []spec.Query{
				&spec.Filter{Input: &join, Where: spec.Expression{Text: "a is not null"}},
				&spec.Group{Input: &join, By: []string{"a", "k"}, Aggregates: spec.Expression{Text: "first(l) as f, count(*) as n"}},
				&spec.Head{Input: &join, Rows: 5},
				&spec.Sort{Input: &join, Keys: []spec.SortKey{{Column: "k"}}},
			}[ending], spec.Write{})
			if ending < 2 {
				rows = lines(rows)
			}
			return rows, lost.String()
		}
		want, wantLost := run(false)
		got, lost := run(true)
		equal(t, "rows", got, want)
		equal(t, "unmatched rows", lost, wantLost)
	})
}

func TestAnUnorderedJoinClaimsNoOrder(t *testing.T) {
	t.Parallel()
	for unordered, claims := range map[bool]bool{false: true, true: false} {
		sorted := &spec.Sort{Input: typed("n,k\n2,a\n1,b\n", "int32"), Keys: []spec.SortKey{{Column: "n"}}}
		join := &spec.Join{Left: sorted, Right: typed("k\na\nb\n"), Keys: []spec.Key{{Left: "k", Right: "k"}}}
		plan, err := engine.New(spec.Settings{Unordered: unordered}, storage.OS{}).Explain(t.Context(), spec.Job{Query: join, Output: new(spec.Output)})
		equal(t, "error", err, nil)
		first, _, _ := strings.Cut(plan, "\n")
		equal(t, first, strings.Contains(first, "in order of n"), claims)
	}
}
