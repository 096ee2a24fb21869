package memory

import "golang.org/x/sys/unix"

func adviseHugePages(bytes []byte) {
	_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only advice: small pages work too
}
