package cuda

import (
	"unsafe"

	"github.com/tenon/tenon/internal/column"
)

// stageBytes is the size of a stage: enough to reach the bus's speed, and little enough to stay in a core's cache.
const stageBytes = 1 << 20

// stream is a CUDA stream, and the page-locked memory that its copies pass through. The card copies to or from one stage
// while the CPU fills or empties the other.
type stream struct {
	handle  uintptr
	stages  [2]stage
	current int
}

type stage struct {
	memory   []byte
	used     int
	event    uintptr // recorded when the stage is full
	arrivals []arrival
}

// arrival is a download that is still to be copied out of a stage.
type arrival struct{ dst, staged []byte }

// deliver empties a stage whose copies have been done.
func (s *stage) deliver() {
	for _, a := range s.arrivals {
		copy(a.dst, a.staged)
	}
	clear(s.arrivals)
	s.used, s.arrivals = 0, s.arrivals[:0]
}

// forget drops the downloads of a queue that failed.
func (s *stream) forget() {
	for i := range s.stages {
		s.stages[i].used, s.stages[i].arrivals = 0, nil
	}
}

func (c *Card) takeStream() (s *stream, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if s = new(stream); len(c.idle) > 0 {
		s, c.idle = c.idle[len(c.idle)-1], c.idle[:len(c.idle)-1]
	}
	if err := c.complete(s); err != nil {
		c.idle = append(c.idle, s) // what it has is not lost
		return nil, err
	}
	return s, nil
}

// complete makes whatever a stream still lacks.
func (c *Card) complete(s *stream) (err error) {
	const nonBlocking, untimed = 1, 2
	if s.handle == 0 {
		s.handle, err = result[uintptr](c, "cuStreamCreate", nonBlocking)
	}
	for i := range s.stages {
		stage := &s.stages[i]
		if err == nil && stage.event == 0 {
			stage.event, err = result[uintptr](c, "cuEventCreate", untimed)
		}
		if err == nil && stage.memory == nil {
			var start *byte
			if start, err = result[*byte](c, "cuMemHostAlloc", stageBytes, 0); err == nil {
				stage.memory = unsafe.Slice(start, stageBytes)
			}
		}
	}
	return err
}

func (c *Card) returnStream(s *stream) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.idle = append(c.idle, s)
}

// room returns from 1 to size bytes of the current stage, or none after a failure.
func (q *Queue) room(size int) []byte {
	s := &q.stages[q.current]
	if s.used == stageBytes {
		q.call("cuEventRecord", s.event, q.handle)
		q.current = 1 - q.current
		if s = &q.stages[q.current]; s.used > 0 {
			if q.call("cuEventSynchronize", s.event); q.err == nil {
				s.deliver()
			}
		}
	}
	if q.err != nil {
		return nil
	}
	const alignment = 64
	part := s.memory[s.used:min(s.used+size, stageBytes)]
	s.used += (len(part) + alignment - 1) &^ (alignment - 1)
	return part
}

func addressOf(staged []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(staged))) }

// Upload returns a new array with the given values, which the caller may change at once.
func Upload[T any](q *Queue, values []T) Array[T] {
	a := Make[T](q, len(values))
	Write(q, a, values)
	return a
}

// Write copies values, which the caller may change at once, to the start of an array.
func Write[T any](q *Queue, dst Array[T], values []T) {
	at := dst.Slice(0, len(values)).Address
	for rest := column.AsBytes(values); len(rest) > 0 && q.err == nil; {
		staged := q.room(len(rest))
		n := copy(staged, rest)
		q.call("cuMemcpyHtoDAsync_v2", uintptr(at), addressOf(staged), uintptr(n), q.handle)
		at, rest = at+Address(n), rest[n:]
	}
}

// Download fills dst from the start of an array. The values are there after Wait.
func Download[T any](q *Queue, dst []T, src Array[T]) {
	at := src.Slice(0, len(dst)).Address
	for rest := column.AsBytes(dst); len(rest) > 0 && q.err == nil; {
		staged := q.room(len(rest))
		n, s := len(staged), &q.stages[q.current]
		q.call("cuMemcpyDtoHAsync_v2", addressOf(staged), uintptr(at), uintptr(n), q.handle)
		s.arrivals = append(s.arrivals, arrival{rest[:n], staged})
		at, rest = at+Address(n), rest[n:]
	}
}

// Read waits, and returns one value of an array.
func Read[T any](q *Queue, a Array[T], i int) (T, error) {
	value := make([]T, 1)
	Download(q, value, a.Slice(i, i+1))
	err := q.Wait()
	return value[0], err
}
