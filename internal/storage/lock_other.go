//go:build (!unix && !windows) || aix

package storage

import (
	"errors"
	"io/fs"
)

func (osFile) Lock() error { return errors.ErrUnsupported }

func isOwn(fs.FileInfo) bool { return false }

func ownerOf(fs.FileInfo) (user, group int, ok bool) { return 0, 0, false }
