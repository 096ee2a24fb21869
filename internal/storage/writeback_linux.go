package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

func startWriteback(file File, offset, size int64) {
	if file, ok := file.(*os.File); ok {
		_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE) // Sync reports any failure
	}
}
