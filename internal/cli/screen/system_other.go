//go:build !unix && !windows

package screen

import "os"

func enableStyles(*os.File) bool { return false }
func inBackground(*os.File) bool { return false }
