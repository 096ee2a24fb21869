package storage

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

func (f osFile) Lock() error {
	err := windows.LockFileEx(windows.Handle(f.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}

// isOwn leaves it to the folder's access list.
func isOwn(fs.FileInfo) bool { return true }

func ownerOf(fs.FileInfo) (user, group int, ok bool) { return 0, 0, false }
