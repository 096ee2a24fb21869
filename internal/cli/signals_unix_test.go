//go:build unix

package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// dyingInput ends as a pipe does whose writer got the same signal.
type dyingInput struct{ *strings.Reader }

func (in dyingInput) Read(dst []byte) (int, error) {
	n, err := in.Reader.Read(dst)
	if err != nil {
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // if it fails, so does the test
	}
	return n, err
}

func TestAnInputCutShortBySignalIsNotCommitted(t *testing.T) {
	ctx, signalled := listen()
	var said strings.Builder
	j, folder := newJob(terminal{dyingInput{strings.NewReader("a\n1\n")}, &said, &said}), t.TempDir()
	j.traces.files.MayCommit = signalled
	// The run is not told of the signal, as when that is slow to arrive.
	j.main(t.Context(), []string{"convert", "-", "-o", filepath.Join(folder, "out.csv")})
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("left %v, and said %q (error: %v)", left, said.String(), err)
	}
}
