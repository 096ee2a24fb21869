//go:build !linux && !darwin

package storage

import (
	"errors"
	"os"
)

func exchange(_, _ string) error { return errors.ErrUnsupported }

func openNameless(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func startWriteback(File, int64, int64) {}

func startReading(File, int64, int64) {}
