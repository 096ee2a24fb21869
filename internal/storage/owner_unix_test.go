//go:build unix && !aix

package storage

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// ownedFS notes each change of owner in place of making it, and allows only so many of the user and the group to change.
type ownedFS struct {
	OS
	allowed int
	given   []int
}

type ownedFile struct {
	File
	fs *ownedFS
}

func (o *ownedFS) OpenFile(path string, flag int, mode fs.FileMode) (File, error) {
	file, err := o.OS.OpenFile(path, flag, mode)
	if err != nil {
		return nil, err
	}
	return ownedFile{file, o}, nil
}

func (f ownedFile) Chown(user, group int) error {
	if f.fs.allowed == 0 || f.fs.allowed == 1 && user != -1 {
		return syscall.EPERM
	}
	f.fs.given = []int{user, group}
	return nil
}

func TestWhatIsReplacedKeepsItsOwnersAsFarAsIsAllowed(t *testing.T) {
	for allowed := range 3 {
		for _, isFolder := range []bool{false, true} {
			files, path := &ownedFS{allowed: allowed}, filepath.Join(t.TempDir(), "out")
			store := &Store{FS: files}
			if isFolder {
				must(t, os.Mkdir(path, 0o700))
			} else {
				must(t, os.WriteFile(path, nil, 0o600))
			}
			must(t, os.Chmod(path, 0o774))
			user, group, _ := ownerOf(sure(os.Stat(path)))
			var out *Output
			if isFolder {
				out = sure(store.CreateFolder(path, true, nil))
			} else {
				out = sure(store.Create(t.Context(), path, true))
			}
			must(t, Commit(t.Context(), out))
			out.Discard()
			owners, mode := [][]int{nil, {-1, group}, {user, group}}[allowed], []fs.FileMode{0o744, 0o774, 0o774}[allowed]
			if got := sure(os.Stat(path)).Mode().Perm(); got != mode || !slices.Equal(files.given, owners) {
				t.Errorf("with %d allowed: got %v and %v, want %v and %v", allowed, got, files.given, mode, owners)
			}
		}
	}
}
