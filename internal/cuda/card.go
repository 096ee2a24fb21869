// Package cuda runs kernels on an NVIDIA card through its driver's API. It knows nothing of tables, and nothing of how
// the driver is loaded, so that only one small package depends on the cuda build tag.
package cuda

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/tenon/tenon/internal/diag"
)

// Library calls a function of the driver by its name, and returns its CUresult.
type Library func(name string, args ...uintptr) int32

// The results that get more than a report.
const (
	outOfMemory = 2
	stubLibrary = 34
	noDevice    = 100
	newerPTX    = 222
	// MissingFunction is what a Library returns for a name that the driver lacks. No CUresult is negative.
	MissingFunction = -1
)

// Card is the first card that the driver shows, and what its users share. It lasts as long as the process, as its
// context does. It is safe for concurrent use.
type Card struct {
	library Library
	modules fs.FS
	context uintptr

	mutex   sync.Mutex
	loaded  map[string]uintptr // modules, by name
	kernels map[string]uintptr
	idle    []*stream
	users   int
	spare   map[int][]Address // device memory, by size
}

// NewCard starts the driver. modules holds the PTX, in which the kernel a_b is found in a.ptx.
func NewCard(library Library, modules fs.FS) (*Card, error) {
	c := &Card{library: library, modules: modules, loaded: map[string]uintptr{}, kernels: map[string]uintptr{}, spare: map[int][]Address{}}
	err := c.call("cuInit", 0)
	var count, device, major, minor int32
	if err == nil {
		count, err = result[int32](c, "cuDeviceGetCount")
	}
	switch {
	case is(err, stubLibrary):
		return nil, Unavailable("libcuda.so.1 is a stub from the CUDA toolkit, and not the NVIDIA driver")
	case is(err, noDevice), err == nil && count == 0:
		return nil, Unavailable("the NVIDIA driver finds no card")
	case err == nil:
		device, err = result[int32](c, "cuDeviceGet", 0)
	}
	const capabilityMajor, capabilityMinor = 75, 76
	var name [256]byte
	if err == nil {
		name, err = result[[256]byte](c, "cuDeviceGetName", uintptr(len(name)), uintptr(device))
	}
	if err == nil {
		major, err = result[int32](c, "cuDeviceGetAttribute", capabilityMajor, uintptr(device))
	}
	if err == nil {
		minor, err = result[int32](c, "cuDeviceGetAttribute", capabilityMinor, uintptr(device))
	}
	if err == nil && 10*major+minor < 75 {
		model, _, _ := bytes.Cut(name[:], []byte{0})
		return nil, Unavailable(fmt.Sprintf("the %s has compute capability %d.%d, and Tenon needs 7.5", model, major, minor))
	}
	if err == nil {
		c.context, err = result[uintptr](c, "cuDevicePrimaryCtxRetain", uintptr(device))
	}
	if err != nil {
		return nil, explain(err)
	}
	return c, nil
}

// Unavailable returns the error that says why there is no GPU to use.
func Unavailable(why string) *diag.Error {
	return diag.Errorf(diag.UsageError, "the GPU cannot be used: %s", why)
}

// failure is a call that the driver refused.
type failure struct {
	function string
	result   int32
	text     string
}

func (f *failure) Error() string {
	return fmt.Sprintf("%s: %s (CUDA error %d)", f.function, f.text, f.result)
}

func is(err error, result int32) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.result == result
}

// explain makes a failure fit for users, and leaves other errors as they are.
func explain(err error) error {
	if _, ok := errors.AsType[*failure](err); !ok {
		return err
	}
	switch {
	case is(err, outOfMemory):
		return errFull()
	case is(err, newerPTX), is(err, MissingFunction):
		return Unavailable("the NVIDIA driver is too old").Hintf("install version 575 or later")
	}
	return diag.Errorf(diag.IOError, "the GPU failed: %v", err)
}

// call calls a function with the card's context current, once there is one. That is a property of a thread, so the
// goroutine stays on one, but for this call only: what runs between calls may block, or be the program's own code.
func (c *Card) call(function string, args ...uintptr) error {
	if c.context == 0 {
		return c.invoke(function, args...)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.invoke("cuCtxPushCurrent_v2", c.context); err != nil {
		return err
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	err := c.invoke(function, args...)
	return cmp.Or(err, c.invoke("cuCtxPopCurrent_v2", pin(&pins, new(uintptr))))
}

func (c *Card) invoke(function string, args ...uintptr) error {
	code := c.library(function, args...)
	if code == 0 {
		return nil
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	f, text := &failure{function, code, "unknown error"}, new(*byte)
	if code > 0 && c.library("cuGetErrorString", uintptr(code), pin(&pins, text)) == 0 && *text != nil {
		n := 0
		for *(*byte)(unsafe.Add(unsafe.Pointer(*text), n)) != 0 {
			n++
		}
		f.text = string(unsafe.Slice(*text, n))
	}
	return f
}

// pin returns an address that the driver may use until pins are released.
func pin[T any](pins *runtime.Pinner, value *T) uintptr {
	pins.Pin(value)
	return uintptr(unsafe.Pointer(value))
}

// result calls a function whose first parameter points at its result.
func result[T any](c *Card, function string, args ...uintptr) (T, error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	value := new(T)
	err := c.call(function, append([]uintptr{pin(&pins, value)}, args...)...)
	return *value, err
}

// kernel returns a kernel's handle. The driver compiles a module when the first of its kernels is wanted.
func (c *Card) kernel(name string) (handle uintptr, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if handle, ok := c.kernels[name]; ok {
		return handle, nil
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	moduleName, _, _ := strings.Cut(name, "_")
	module, ok := c.loaded[moduleName]
	if !ok {
		ptx, err := fs.ReadFile(c.modules, moduleName+".ptx")
		if err != nil {
			return 0, err
		}
		if module, err = result[uintptr](c, "cuModuleLoadData", pin(&pins, &append(ptx, 0)[0])); err != nil {
			return 0, err
		}
		c.loaded[moduleName] = module
	}
	if handle, err = result[uintptr](c, "cuModuleGetFunction", module, pin(&pins, &[]byte(name + "\x00")[0])); err == nil {
		c.kernels[name] = handle
	}
	return handle, err
}
