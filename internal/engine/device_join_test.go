//go:build cuda

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// repeatingRows has a key k that is long, short or null, and a number n.
func repeatingRows(rows, keys int) *spec.Scan {
	var text strings.Builder
	text.WriteString("k,n\n")
	for i := range rows {
		if k := i * 7919 % keys; k > 0 {
			fmt.Fprint(&text, strings.Repeat("x", k%16), k)
		}
		fmt.Fprintf(&text, ",%d\n", i%1000)
	}
	return typed(text.String(), "", "int32")
}

func mixedJoin(kind spec.JoinKind, lefts, rights int, where string) *spec.Join {
	return &spec.Join{
		Left: repeatingRows(lefts, rights), Right: repeatingRows(rights, rights/2), Kind: kind, Keys: []spec.Key{{Left: "k", Right: "k"}},
		Where: spec.Expression{Text: where}, Algorithm: spec.HashJoin,
	}
}

func fallbacks(report spec.Report) string {
	return strings.Join(slices.DeleteFunc(report.Notes, func(note string) bool { return !strings.Contains(note, "GPU") }), "; ")
}

func TestAProbeSideLargerThanTheCardStreamsThrough(t *testing.T) {
	t.Parallel()
	const lefts, card = 40_000, 1 << 19 // whose keys alone take 640 KB
	for i, kind := range kinds {
		query := func() spec.Query {
			join := mixedJoin(kind, lefts, 2000, []string{"", "(left.n + right.n) % 3 > 0"}[i%2])
			if kind == spec.Right {
				join.Left, join.Right = join.Right, join.Left
			}
			return join
		}
		want := encode(t, spec.Settings{}, query(), spec.Write{})
		settings := spec.Settings{Device: spec.GPU, DeviceMemory: card, Threads: 2, BatchRows: 2048}
		got, report, err := tryEncode(settings, query(), spec.Write{})
		if err != nil || got != want || fallbacks(report) != "" || !strings.Contains(report.Plan, "table_find") {
			t.Fatalf("%s: got %d bytes for %d, with notes %q and error %v", kind, len(got), len(want), report.Notes, err)
		}
	}
}

func TestAJoinOnAFullCardFallsBackOrFailsCleanly(t *testing.T) {
	t.Parallel()
	query := func() spec.Query {
		return mixedJoin(spec.Full, 100, 300, "left.n in (right.n + 1, right.n + 2, right.n + 3, right.n * 2) or left.k::text > right.k::text or left.n + right.n = 7")
	}
	want, outcomes := encode(t, spec.Settings{}, query(), spec.Write{}), []string{}
	for limit := int64(1); limit < 400_000; limit += 4000 + limit/4 {
		got, report, err := tryEncode(spec.Settings{Device: spec.GPU, DeviceMemory: limit, Threads: 1, MorselBytes: 1 << 16}, query(), spec.Write{})
		if err != nil {
			outcomes = append(outcomes, string(failure(t, err, diag.MemoryError).Problem))
			continue
		}
		equal(t, "rows", got, want)
		outcomes = append(outcomes, fallbacks(report))
	}
	slices.Sort(outcomes)
	equal(t, "outcomes", strings.Join(slices.Compact(outcomes), "\n"), `
a join ran on the CPU, since the GPU's memory ran out
a join's condition ran on the CPU, since the GPU's memory ran out
the GPU's memory ran out`)
}

func TestExplainSaysWhereAJoinRuns(t *testing.T) {
	t.Parallel()
	for where, want := range map[string]string{
		"":                                  "on the GPU: the hash table, its probes, and the pairs of keys that repeat",
		"abs(left.n + right.n) < 3":         "on the GPU: the hash table, its probes, the pairs and the condition",
		"left.k like right.k":               "on the CPU: the pairs, since no kernel does `left.k like right.k`",
		"left.n = 1 or left.k like right.k": "on the CPU: the pairs that depend on `left.k like right.k`, which no kernel does",
		"left.n < pow(left.n, right.n)":     "on the CPU: the pairs, since no kernel does `pow(left.n, right.n)`",
		"case when left.n < right.n then true else left.k like right.k end": "on the CPU: the pairs that depend on `left.k like right.k`",
		"case when left.k like right.k then left.n else right.n end > 0":    "on the CPU: the pairs, since no kernel does `left.k like right.k`",
		"pow(left.n, right.n) > 2 and 1 = 1":                                "on the CPU: the pairs, since no kernel does `pow(left.n, right.n)`",
	} {
		plan, err := engine.New(spec.Settings{Device: spec.GPU}, storage.OS{}).Explain(t.Context(), spec.Job{Query: mixedJoin(spec.Inner, 9, 9, where)})
		if err != nil || !strings.Contains(plan, want) || !strings.Contains(plan, "on the CPU: reading") {
			t.Errorf("%s: got %v and\n%s", where, err, plan)
		}
	}
}

func TestAConditionThatKeepsNothingCanBeCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cross := &spec.Cross{Inputs: []spec.Query{repeatingRows(400_000, 9), repeatingRows(400_000, 9)}, Where: spec.Expression{Text: "n * n_1 < 0"}}
	settings := spec.Settings{Device: spec.GPU, BatchRows: 256, Progress: func(spec.Progress) { cancel() }}
	if _, err := engine.New(settings, storage.OS{}).Run(ctx, spec.Job{Query: cross}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestHeadOnTheGPUMeetsNoLaterBadCell(t *testing.T) {
	t.Parallel()
	rows := typed("v\n" + strings.Repeat("1\n", 9000) + "0\n")
	head := &spec.Head{Input: &spec.Filter{Input: rows, Where: spec.Expression{Text: "1 / v > 0"}}, Rows: 2}
	equal(t, "rows", encode(t, spec.Settings{Device: spec.GPU}, head, spec.Write{}), "v\n1\n1\n")
}
