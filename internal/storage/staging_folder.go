package storage

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// stagingFolder is a hidden folder for outputs that are not yet in their places. Its run holds a lock on a file in it, which the
// system frees however the process ends. So a staging folder whose lock can be taken has no owner, and any run may clear it.
type stagingFolder struct {
	fs    FS
	dir   string
	lock  File // nil if the file system has no locks
	names atomic.Int64
}

const (
	hiddenPrefix, hiddenSuffix = ".tenon-", ".tmp"

	lockName = "lock"
	// asideName holds a folder, under its own name, from when it leaves its place until another has taken that.
	asideName = "aside"
)

// stagingPrefix has a mark of this machine, since on some shared file systems a lock does not reach the others.
var stagingPrefix = sync.OnceValue(func() string {
	host, _ := os.Hostname() // without one, all are alike
	return fmt.Sprintf("%s%08x-", hiddenPrefix, crc32.ChecksumIEEE([]byte(host)))
})

func randomName(prefix string) string {
	return fmt.Sprintf("%s%016x%s", prefix, rand.Uint64(), hiddenSuffix)
}

func isRandomName(name, prefix string) bool {
	return len(name) == len(prefix)+16+len(hiddenSuffix) && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, hiddenSuffix)
}

// newStagingFolder makes a staging folder in a folder. Until it is locked, another run may take it for abandoned, and it is then made anew.
func (s *Store) newStagingFolder(folder string) (*stagingFolder, error) {
	const attempts = 100
	for attempt := 1; ; attempt++ {
		st := &stagingFolder{fs: s.FS, dir: filepath.Join(folder, randomName(stagingPrefix()))}
		if err := s.FS.Mkdir(st.dir); err != nil {
			return nil, err
		}
		err := st.claim(os.O_CREATE | os.O_EXCL)
		if errors.Is(err, errNoLocks) { // with no file to lock, and not empty, it is never taken for abandoned
			err = s.FS.Rename(filepath.Join(st.dir, lockName), st.newPath())
		}
		if err == nil {
			return st, nil
		}
		_ = s.FS.RemoveAll(st.dir) // what led here is the failure to report
		if !errors.Is(err, ErrLocked) && !errors.Is(err, fs.ErrNotExist) || attempt == attempts {
			return nil, err
		}
	}
}

var errNoLocks = errors.New("the file cannot be locked")

// claim takes the staging folder's lock.
func (st *stagingFolder) claim(flag int) error {
	path := filepath.Join(st.dir, lockName)
	lock, err := st.fs.OpenFile(path, os.O_RDWR|flag, 0o600)
	if err != nil {
		return err
	}
	if err = lock.Lock(); err == nil {
		_, err = st.fs.Stat(path) // whoever had the lock before may have cleared the staging folder
	} else if !errors.Is(err, ErrLocked) {
		err = errNoLocks
	}
	if err != nil {
		_ = lock.Close() // nothing was written
		return err
	}
	st.lock = lock
	return nil
}

// newPath returns a name in the staging folder that nothing has.
func (st *stagingFolder) newPath() string {
	return filepath.Join(st.dir, strconv.FormatInt(st.names.Add(1), 10))
}

// clear deletes the staging folder. If it cannot, it leaves the lock's file, so that a later run tries again.
func (st *stagingFolder) clear() {
	lockPath, emptied := filepath.Join(st.dir, lockName), st.empty() == nil
	gone := emptied && st.fs.Remove(lockPath) == nil
	if st.lock != nil {
		_ = st.lock.Close() // nothing was written
	}
	if emptied && !gone {
		_ = st.fs.Remove(lockPath) // Windows removes no open file
	}
	_ = st.fs.Remove(st.dir)
}

func (st *stagingFolder) empty() error {
	names, err := st.fs.Names(st.dir, 0)
	for _, name := range names {
		if err == nil && name == asideName {
			err = st.restore()
		}
		if err == nil && name != lockName {
			err = st.fs.RemoveAll(filepath.Join(st.dir, name))
		}
	}
	return err
}

// restore puts back a folder that was moved aside, if nothing took its place.
func (st *stagingFolder) restore() error {
	aside := filepath.Join(st.dir, asideName)
	names, err := st.fs.Names(aside, 0)
	if err != nil || len(names) == 0 {
		return err
	}
	place := filepath.Join(filepath.Dir(st.dir), names[0])
	if _, err = st.fs.Lstat(place); errors.Is(err, fs.ErrNotExist) {
		return st.fs.Rename(filepath.Join(aside, names[0]), place)
	} else if err != nil {
		return err
	}
	replaced := filepath.Join(st.dir, "replaced") // so that a part of it is never put back
	if err := st.fs.Rename(aside, replaced); err != nil {
		return err
	}
	return st.fs.RemoveAll(replaced)
}

// namesAbove bounds the search of a folder further up than an output's own, so that a huge one costs little.
const namesAbove = 1000

// sweep clears the staging folders that killed runs left for a path. They may be in any folder that it names, since those below
// may not have been made yet. What cannot be cleared now can wait, so no failure is reported.
func (s *Store) sweep(path string) {
	most := 0
	for folder := filepath.Dir(path); folder != path; path, folder = folder, filepath.Dir(folder) {
		names, err := s.FS.Names(folder, most)
		if err == nil {
			most = namesAbove
		}
		for _, name := range names {
			if isRandomName(name, stagingPrefix()) {
				s.clearIfAbandoned(filepath.Join(folder, name))
			}
		}
	}
}

func (s *Store) clearIfAbandoned(dir string) {
	if info, err := s.FS.Lstat(dir); err != nil || !info.IsDir() || !isOwn(info) {
		return
	}
	st := &stagingFolder{fs: s.FS, dir: dir}
	if err := st.claim(0); err == nil {
		st.clear()
	} else if errors.Is(err, fs.ErrNotExist) {
		_ = s.FS.Remove(dir) // which succeeds only if it is empty
	}
}
