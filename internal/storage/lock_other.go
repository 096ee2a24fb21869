//go:build (!unix && !windows) || aix

package storage

import (
	"errors"
	"io/fs"
)

func (osFile) Lock() error { return errors.ErrUnsupported }

func isOwn(fs.FileInfo) bool { return false }
