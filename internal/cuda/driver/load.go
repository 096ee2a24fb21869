//go:build cuda && linux

package driver

import (
	"embed"
	"io/fs"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/tenon/tenon/internal/cuda"
)

//go:embed kernels/*.ptx
var kernels embed.FS

// Card returns the process's card. The driver is started on the first call.
func Card() (*cuda.Card, error) { return card() }

var card = untilOpen(func() (*cuda.Card, error) {
	library, err := load("libcuda.so.1")
	if err != nil {
		return nil, err
	}
	return newCard(library)
})

// untilOpen remembers the first card that open gives, and no failure: a card that is full or taken now may be free later.
func untilOpen(open func() (*cuda.Card, error)) func() (*cuda.Card, error) {
	var mutex sync.Mutex
	var opened *cuda.Card
	return func() (_ *cuda.Card, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		if opened == nil {
			opened, err = open()
		}
		return opened, err
	}
}

func newCard(library cuda.Library) (*cuda.Card, error) {
	modules, err := fs.Sub(kernels, "kernels")
	if err != nil {
		return nil, err
	}
	return cuda.NewCard(library, modules)
}

func load(name string) (cuda.Library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, cuda.Unavailable("the NVIDIA driver is not installed, or is damaged").Hintf("loading it gave: %v", err)
	}
	var functions sync.Map
	return func(name string, args ...uintptr) int32 {
		function, ok := functions.Load(name)
		if !ok {
			address, err := purego.Dlsym(handle, name)
			if err != nil {
				return cuda.MissingFunction
			}
			function, _ = functions.LoadOrStore(name, address)
		}
		result, _, _ := purego.SyscallN(function.(uintptr), args...)
		return int32(result)
	}, nil
}
