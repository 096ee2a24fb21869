package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/querytest"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// The rules may spare a row that would have been an error, and nothing else about a result may change.
func TestTheOptimizerChangesNoResult(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		query, settings := querytest.Draw(t, folder), drawSettings(t)
		settings.NoOptimizer = true
		want, wantReport, err := tryEncode(settings, query, spec.Write{})
		if err != nil {
			_ = failure(t, err, diag.DataError)
			return
		}
		settings.NoOptimizer = false
		got, report, err := tryEncode(settings, query, spec.Write{})
		if err != nil && slices.ContainsFunc(spec.All[spec.Head](query), func(h *spec.Head) bool { return querytest.HidesAFault(h.Input) }) {
			return
		} else if err != nil || got != want {
			t.Fatalf("got %v and\n%s\nby\n%s\nwant\n%s\nby\n%s", err, got, report.Plan, want, wantReport.Plan)
		}
		for i, join := range report.Joins {
			if asked := wantReport.Joins[i]; join != asked && !join.Partial && !asked.Partial && !strings.Contains(fmt.Sprint(report.Notes), "was joined to") {
				t.Fatalf("join %d has %+v in\n%s\nand as written %+v", i, join, report.Plan, asked)
			}
		}
		counted, err := engine.New(settings, storage.OS{}).Run(context.Background(), spec.Job{Query: query})
		if err != nil || counted.Rows != wantReport.Rows {
			t.Fatalf("counted %d rows and got %v by\n%s\nwant %d", counted.Rows, err, counted.Plan, wantReport.Rows)
		}
	})
}
