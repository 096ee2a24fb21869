package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"unsafe"
)

// The numbers of threads in every block, and in a warp. The kernels' header has the same constants.
const (
	BlockThreads = 256
	WarpThreads  = 32
)

// Queue is copies and kernels that the card does in order, while the caller goes on. After the first failure nothing more
// is done and every result is meaningless, so the error of Wait or Do must be checked before one is used.
// It serves the goroutine that called Do.
type Queue struct {
	device *Device
	*stream
	scratch []Address
	err     error
}

// Do lends work a queue, and waits for all that it was given. Arrays that work makes are then freed, unless it keeps
// them. The queues of different calls run side by side, and a call may be made within another.
func (d *Device) Do(work func(*Queue) error) (err error) {
	q := &Queue{device: d}
	if q.stream, err = d.card.takeStream(); err != nil {
		return explain(err)
	}
	defer func() { err = cmp.Or(q.finish(), err) }()
	return work(q)
}

func (q *Queue) finish() error {
	card := q.device.card
	if q.Wait() != nil { // what was queued before the failure may still be running
		if card.call("cuStreamSynchronize", q.handle) != nil {
			return q.err // the stream is lost, and its arrays wait for Close
		}
		q.forget()
	}
	q.device.free(q.scratch)
	card.returnStream(q.stream)
	return q.err
}

func (q *Queue) call(function string, args ...uintptr) {
	if q.err == nil {
		q.err = explain(q.device.card.call(function, args...))
	}
}

// Wait returns once everything queued has been done, and the downloads have arrived.
func (q *Queue) Wait() error {
	if q.call("cuStreamSynchronize", q.handle); q.err == nil {
		q.stages[1-q.current].deliver() // the older
		q.stages[q.current].deliver()
	}
	return q.err
}

// Failed reports whether it is already known that Wait will fail, so that a long loop may stop.
func (q *Queue) Failed() bool { return q.err != nil }

// Scoped calls work, waits, and frees the arrays that work made, so that a loop does not pile them up.
func (q *Queue) Scoped(work func()) {
	outer := q.scratch
	q.scratch = nil
	defer func() { q.scratch = append(outer, q.scratch...) }()
	if work(); q.Wait() == nil {
		q.device.free(q.scratch)
		q.scratch = nil
	}
}

// Array is values in the card's memory. T must hold no pointers, and be laid out as the kernels' type is.
// The zero value reaches a kernel as a null pointer.
type Array[T any] struct {
	Address Address
	Len     int
}

// Buffer is any Array.
type Buffer interface{ address() Address }

func (a Array[T]) address() Address { return a.Address }

func sizeOf[T any](n int) int {
	var zero T
	return n * int(unsafe.Sizeof(zero))
}

// Slice returns a part of the array, which shares its memory.
func (a Array[T]) Slice(from, to int) Array[T] {
	if from < 0 || to < from || to > a.Len {
		panic(fmt.Sprintf("cuda: slice [%d:%d] of an array of %d", from, to, a.Len))
	}
	return Array[T]{a.Address + Address(sizeOf[T](from)), to - from}
}

// Make returns an array of arbitrary contents.
func Make[T any](q *Queue, n int) Array[T] {
	a := Array[T]{Len: n}
	if q.err == nil {
		address, err := q.device.allocate(sizeOf[T](n))
		if q.err = explain(err); err == nil {
			a.Address, q.scratch = address, append(q.scratch, address)
		}
	}
	return a
}

// Fill sets every byte of an array, and returns it.
func Fill[T any](q *Queue, a Array[T], value byte) Array[T] {
	if a.Len > 0 {
		q.call("cuMemsetD8Async", uintptr(a.Address), uintptr(value), uintptr(sizeOf[T](a.Len)), q.handle)
	}
	return a
}

// Kept is arrays that outlast the queue that made them. The zero value is empty.
type Kept struct {
	device *Device
	blocks []Address
}

// Keep hands whole arrays that q made over to kept. Other queues may use them once q's Do has returned.
func (q *Queue) Keep(kept *Kept, arrays ...Buffer) {
	for _, a := range arrays {
		if i := slices.Index(q.scratch, a.address()); i >= 0 {
			kept.device, kept.blocks, q.scratch = q.device, append(kept.blocks, a.address()), slices.Delete(q.scratch, i, i+1)
		}
	}
}

// Release frees the arrays, which no queue may still be using. It may be called again.
func (k *Kept) Release() {
	if k.device != nil {
		k.device.free(k.blocks)
	}
	*k = Kept{}
}

// ForEach launches a kernel with at least n threads, and fewer than BlockThreads more.
func (q *Queue) ForEach(kernel string, n int, args ...any) {
	q.Launch(kernel, (n+BlockThreads-1)/BlockThreads, args...)
}

// Launch queues a kernel on a number of blocks, which may be 0. Every parameter of a kernel is 64 bits wide: a Buffer for a
// pointer, or an int, a uint64 or a bool for an integer.
func (q *Queue) Launch(kernel string, blocks int, args ...any) {
	if q.err != nil || blocks == 0 {
		return
	}
	handle, err := q.device.card.kernel(kernel)
	if q.err = explain(err); err != nil {
		return
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	// The list of pointers ends in a null one, by which the emulator checks the number of arguments.
	values, pointers := make([]uint64, len(args)), make([]uintptr, len(args)+1)
	for i, arg := range args {
		values[i], pointers[i] = word(arg), pin(&pins, &values[i])
	}
	q.call("cuLaunchKernel", handle, uintptr(blocks), 1, 1, BlockThreads, 1, 1, 0, q.handle, pin(&pins, &pointers[0]), 0)
	q.device.mutex.Lock()
	defer q.device.mutex.Unlock()
	q.device.launches[kernel]++
}

func word(arg any) uint64 {
	switch value := arg.(type) {
	case Buffer:
		return uint64(value.address())
	case int:
		return uint64(value)
	case uint64:
		return value
	case bool:
		if value {
			return 1
		}
		return 0
	}
	panic(fmt.Sprintf("cuda: a kernel takes no %T", arg))
}
