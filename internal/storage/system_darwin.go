package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func openNameless(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func startWriteback(File, int64, int64) {}

func startReading(File, int64, int64) {}
