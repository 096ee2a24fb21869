package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

func openNameless(dir string) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
}

func startWriteback(file File, offset, size int64) {
	if file, ok := file.(osFile); ok {
		_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE) // Sync reports any failure
	}
}

func startReading(file File, offset, size int64) {
	if file, ok := file.(osFile); ok {
		_ = unix.Fadvise(int(file.Fd()), offset, size, unix.FADV_WILLNEED) // only advice
	}
}
