package engine_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func TestWideFramesAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	const rows = 2500 // enough for a quantile's values to fill several blocks
	random := rand.New(rand.NewPCG(1, 2))
	tab := table{names: []string{"i", "v"}}
	var members []member
	for i := range rows {
		m := member{row: i}
		if random.IntN(8) > 0 {
			m.value = new(int64(i/40 + random.IntN(20))) // which drifts, so that whole blocks leave
		}
		members, tab.rows = append(members, m), append(tab.rows, []cell{text(i), valueText(m.value)})
	}
	calls := []string{"median(v)", "count(distinct v)", "nth(v, 2) ignore nulls", "nth(v, -2) ignore nulls"}
	for _, reach := range [][2]int{{1100, 0}, {0, rows}} {
		want := table{names: []string{"i", "v", "a", "b", "c", "d"}}
		for i, row := range tab.rows {
			for _, call := range calls {
				row = append(slices.Clip(row), aggregateModels[call](members[max(i-reach[0], 0):min(i+reach[1]+1, rows)]))
			}
			want.rows = append(want.rows, row)
		}
		window := &spec.Window{
			Input: typed(tab.csv()), Rows: fmt.Sprintf("%d,%d", reach[0], reach[1]),
			Aggregates: spec.Expression{Text: fmt.Sprintf("%s as a, %s as b, %s as c, %s as d", calls[0], calls[1], calls[2], calls[3])},
		}
		equal(t, window.Rows, encode(t, spec.Settings{Threads: 2, BatchRows: 100}, window, spec.Write{}), want.csv())
	}
}

type byteCount int

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}

func runWithin(limit int64, query spec.Query, out io.Writer) error {
	job := spec.Job{Query: query, Output: &spec.Output{Path: "out", Writer: out}}
	_, err := engine.New(spec.Settings{Threads: 1, MemoryLimit: limit}, storage.OS{}).Run(context.Background(), job)
	return err
}

func TestAWindowMayRepeatALargeValueBeyondTheLimit(t *testing.T) {
	t.Parallel()
	const rows, cell = 1100, 50_000
	input := "k,t\n1," + strings.Repeat("x", cell) + "\n" + strings.Repeat("1,\n", rows-1)
	for _, by := range [][]string{nil, {"k"}} {
		var filled byteCount
		equal(t, "error of fill", runWithin(16<<20, &spec.Fill{Input: typed(input), By: by}, &filled), nil)
		equal(t, "bytes of fill", int(filled), len(input)+(rows-1)*cell)
		for call, size := range map[string]int{"first(t)": cell, "list(t)": cell + len(`"[""""]"`)} {
			var written byteCount
			window := &spec.Window{Input: typed(input), By: by, Aggregates: spec.Expression{Text: call + " as a"}}
			equal(t, "error of "+call, runWithin(16<<20, window, &written), nil)
			equal(t, "bytes of "+call, int(written), len(input)+len(",a")+rows*(1+size))
		}
	}
}

func TestAGroupsListIsChargedForItsCopies(t *testing.T) {
	t.Parallel()
	input := "v\n" + strings.Repeat("1\n", 400_000) // whose state takes 6MB
	group := func() spec.Query {
		return &spec.Group{Input: typed(input), Aggregates: spec.Expression{Text: "list(v)"}}
	}
	_ = failure(t, runWithin(40<<20, group(), io.Discard), diag.MemoryError)
	equal(t, "error", runWithin(128<<20, group(), io.Discard), nil)
}
