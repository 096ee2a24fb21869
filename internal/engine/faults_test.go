package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tenon/tenon/internal/diag"
)

var (
	// vitalCalls must fail the run. Of the others, some only clean up, or have another way.
	vitalCalls = []string{"Read", "ReadAt", "Write", "WriteAt", "Sync output", "Close output", "ReadDir", "Readlink"}
	// tidyingCalls may leave something hidden for the next run, since it is they that would have cleared it.
	tidyingCalls = []string{"Names", "Lstat", "Rename", "Remove", "RemoveAll"}
)

func TestAnyFailedCallLeavesFilesAsTheyWere(t *testing.T) {
	eachCall(t, workloads(), func(t *testing.T, r *trial, call int64) {
		files := r.fs(call, func() error { return syscall.EIO })
		err := r.run(t.Context(), r.workload, files)
		when, after := fmt.Sprintf("after call %d, %s, failed (error: %v)", call, files.interrupted, err), list(t, r.out)
		equal(t, when+", open files", files.open.Load(), 0)
		if err != nil {
			equal(t, when+", that is the cause", errors.Is(failure(t, err, diag.IOError), syscall.EIO), true)
			after.mustBe(t, when, r.before)
			return
		}
		// A head reads ahead of what it needs, and so does the survey of JSON, which reads again what it could not guess.
		spare := files.interrupted == "ReadAt" && (strings.HasPrefix(r.command, "head") || strings.Contains(r.command, "<late.json"))
		equal(t, when+", that went unseen", slices.Contains(vitalCalls, files.interrupted) && !spare && !files.sampling, false)
		if after.visible().mustBe(t, when, r.whole); len(after) > len(r.whole) {
			equal(t, when+", something may be left", slices.Contains(tidyingCalls, files.interrupted), true)
			r.mustRecover(t, when)
		}
	})
}
