package spill

import (
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/storage"
)

// file is a temporary file that is appended to. It is written only in whole extents, at multiples of their size, which costs
// the system about half as much as the same bytes in pieces of any size. It is safe for concurrent use.
type file struct {
	temp       *storage.Temp
	extentSize int

	mutex     sync.Mutex
	size      int64
	unwritten []*extent // the last is open, if it is not full
	spare     [][]byte
}

type extent struct {
	offset int64
	bytes  []byte
}

func newFile(env exec.Env) (*file, error) {
	temp, err := env.Store.Temp()
	if err != nil {
		return nil, err
	}
	if env.Settings.ForceSpills {
		return &file{temp: temp, extentSize: 64}, nil
	}
	return &file{temp: temp, extentSize: 64 << 10}, nil
}

// append returns the offset of some bytes.
func (f *file) append(bytes []byte) (offset int64, err error) {
	f.mutex.Lock()
	offset = f.size
	head := min(len(bytes), (f.extentSize-int(offset%int64(f.extentSize)))%f.extentSize)
	middle := bytes[head : len(bytes)-(len(bytes)-head)%f.extentSize]
	var filled *extent
	if head > 0 {
		open := f.unwritten[len(f.unwritten)-1]
		if open.bytes = append(open.bytes, bytes[:head]...); len(open.bytes) == f.extentSize {
			filled = open
		}
	}
	if tail := bytes[head+len(middle):]; len(tail) > 0 {
		f.unwritten = append(f.unwritten, &extent{offset + int64(head+len(middle)), append(f.buffer(), tail...)})
	}
	f.size += int64(len(bytes))
	f.mutex.Unlock()

	if filled != nil {
		err = f.write(filled)
	}
	if err == nil && len(middle) > 0 {
		err = f.temp.WriteAt(middle, offset+int64(head))
	}
	return offset, err
}

func (f *file) buffer() []byte {
	n := len(f.spare)
	if n == 0 {
		return make([]byte, 0, f.extentSize)
	}
	buffer := f.spare[n-1]
	f.spare = f.spare[:n-1]
	return buffer
}

func (f *file) write(e *extent) error {
	if err := f.temp.WriteAt(e.bytes, e.offset); err != nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.unwritten, f.spare = slices.DeleteFunc(f.unwritten, func(other *extent) bool { return other == e }), append(f.spare, e.bytes[:0])
	return nil
}

// flush writes the open extent, and lets go of the file's memory. No other call may be under way.
func (f *file) flush() error {
	if len(f.unwritten) > 0 {
		open := f.unwritten[0]
		if err := f.write(open); err != nil {
			return err
		}
		f.size = open.offset + int64(f.extentSize)
	}
	f.spare = nil
	return nil
}

// read fills dst with some of what one call has appended. Only the ends of that can be in extents that are still unwritten.
func (f *file) read(dst []byte, offset int64) error {
	f.mutex.Lock()
	for _, e := range f.unwritten {
		switch start := e.offset - offset; {
		case start <= 0 && -start < int64(len(e.bytes)):
			n := copy(dst, e.bytes[-start:])
			dst, offset = dst[n:], offset+int64(n)
		case start > 0 && start < int64(len(dst)):
			copy(dst[start:], e.bytes)
			dst = dst[:start]
		}
	}
	f.mutex.Unlock()
	if len(dst) == 0 {
		return nil
	}
	return f.temp.ReadAt(dst, offset)
}
