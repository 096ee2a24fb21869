//go:build unix

package screen

import (
	"os"

	"golang.org/x/sys/unix"
)

func enableStyles(*os.File) bool { return true }

// inBackground reports whether the shell has given the terminal to another job.
func inBackground(file *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	ours, _ := unix.Getpgid(0) // cannot fail for the caller's own process
	return err == nil && foreground != ours
}
