package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// A bubble of synctest fails its test if a goroutine that was started in it never ends.
func TestCancellingBeforeAnyCallLeavesNoFileOrGoroutine(t *testing.T) {
	eachCall(t, workloads(), func(t *testing.T, r *trial, call int64) {
		var err error
		var files *watchedFS
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			files = r.fs(call, func() error { cancel(); return nil })
			err = r.run(ctx, r.workload, files)
		})
		when := fmt.Sprintf("after cancelling before call %d, %s (error: %v)", call, files.interrupted, err)
		equal(t, when+", open files", files.open.Load(), 0)
		if err == nil { // the outputs had begun to take their places
			equal(t, when+", it was too late to stop", slices.Contains(vitalCalls, files.interrupted), false)
			list(t, r.out).mustBe(t, when, r.whole)
			return
		}
		equal(t, when+", that is the cause", errors.Is(err, context.Canceled), true)
		list(t, r.out).mustBe(t, when, r.before)
	})
}

// stalled is a stream that, after its first rows, cancels a run and then never answers.
type stalled struct {
	io.Reader
	cancel  func()
	release chan struct{}
}

func (s stalled) Read(data []byte) (int, error) {
	n, err := s.Reader.Read(data)
	if err != nil {
		s.cancel()
		<-s.release
	}
	return n, err
}

func TestCancellingStopsAStalledRead(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(context.Background())
	in := stalled{strings.NewReader(strings.Repeat("a,b\n", 200_000)), cancel, make(chan struct{})}
	defer close(in.release)
	dir := t.TempDir()
	job := spec.Job{Query: &spec.Scan{Reader: in}, Output: &spec.Output{Path: filepath.Join(dir, "new", "out.csv")}}
	_, err := engine.New(spec.Settings{}, storage.OS{}).Run(ctx, job)
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
	equal(t, "files", len(list(t, dir)), 0)
}
