package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// AdviseHugePages asks for the whole huge pages within bytes to be such, when they are first touched.
func AdviseHugePages(bytes []byte) {
	start := int(-uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) & (HugePage - 1))
	if size := (len(bytes) - start) &^ (HugePage - 1); size > 0 {
		_ = unix.Madvise(bytes[start:start+size], unix.MADV_HUGEPAGE) // only advice: small pages work too
	}
}
