package storage

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// Tidy is the operating system's FS for a process that may have to end without waiting for its run.
// It remembers the run's staging folders and temporary files. It is safe for concurrent use.
type Tidy struct {
	OS
	// MayCommit, if not nil, is asked before the first output takes its place, and can refuse.
	MayCommit func() error

	mutex      sync.RWMutex
	hidden     sync.Map // of paths
	committing bool
	uploading  atomic.Bool
}

// making notes a path that is about to be made, and holds off Abandon until done is called.
func (t *Tidy) making(path string) (done func()) {
	t.mutex.RLock()
	if strings.HasPrefix(filepath.Base(path), hiddenPrefix) {
		t.hidden.Store(path, nil)
	}
	return t.mutex.RUnlock
}

// OpenFile implements FS.
func (t *Tidy) OpenFile(path string, flag int, mode fs.FileMode) (File, error) {
	if flag&os.O_CREATE != 0 {
		defer t.making(path)()
	}
	return t.OS.OpenFile(path, flag, mode)
}

// Mkdir implements FS.
func (t *Tidy) Mkdir(path string) error {
	defer t.making(path)()
	return t.OS.Mkdir(path)
}

// beginCommit comes before an output takes its place.
func (t *Tidy) beginCommit() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.committing && t.MayCommit != nil {
		if err := t.MayCommit(); err != nil {
			return err
		}
	}
	t.committing = true
	return nil
}

// Await makes Abandon refuse from now on, since the run has begun something that only it can take back.
func (t *Tidy) Await() { t.uploading.Store(true) }

// Abandon removes the staging folders, and makes any call that would make or move a file wait for ever, so the process must then end.
// It refuses once outputs have begun to take their places, since they must all do so; and once one is bound for a bucket,
// since only the run can take that back.
func (t *Tidy) Abandon() bool {
	if t.mutex.Lock(); t.committing || t.uploading.Load() {
		t.mutex.Unlock()
		return false
	}
	for path := range t.hidden.Range {
		_ = t.RemoveAll(path.(string)) // nothing more can be done
	}
	return true
}
