package engine_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func TestMemoryLimitIsKeptAndReturned(t *testing.T) {
	t.Parallel()
	const limit = 16 << 20
	e := engine.New(spec.Settings{MemoryLimit: limit, Threads: 2}, storage.OS{})
	job := func(left, right int) spec.Job {
		rows := func(n int) spec.Query { return typed("k,v\n" + strings.Repeat("1,some text to carry along\n", n)) }
		return spec.Job{
			Query:  &spec.Join{Left: rows(left), Right: rows(right), Keys: []spec.Key{{Left: "k", Right: "k"}}},
			Output: &spec.Output{Writer: io.Discard},
		}
	}
	for range 2 { // a leak would starve the later rounds
		_, err := e.Run(context.Background(), spec.Job{Query: typed("k\n" + strings.Repeat("x", 2*limit))})
		equal(t, "hint", strings.Contains(failure(t, err, diag.MemoryError).Hint.String(), "--memory-limit"), true)
		report, err := e.Run(context.Background(), job(2, 300_000)) // one key holds every row
		equal(t, "error", err, nil)
		equal(t, "within the limit", report.PeakMemory <= limit && report.Spilled > limit && report.Rows == 600_000, true)
	}
}
