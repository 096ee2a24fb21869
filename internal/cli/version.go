package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is the version of a binary in an archive, which make dist has the linker set.
var release string

// version is otherwise the module's, which Go takes from the tag or the commit that was built.
func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(release, module, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
