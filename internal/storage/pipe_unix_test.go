//go:build unix

package storage

import (
	"context"
	"errors"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestADeadlineEndsTheWaitForAPipesOtherEnd(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	places := (&Store{FS: OS{}}).Places(&testMeter{t: t, limit: 1 << 30})
	defer places.Close()
	for name, open := range map[string]func(context.Context) error{
		"reading": func(ctx context.Context) error { _, _, err := places.Find(ctx, pipe); return err },
		"writing": func(ctx context.Context) error { _, err := places.Create(ctx, pipe, true); return err },
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if err := open(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
	}
}
