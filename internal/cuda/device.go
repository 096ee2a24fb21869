package cuda

import (
	"errors"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/invariants"
)

// Address is a place in the card's memory.
type Address uint64

// Device is one run's use of a card. Close frees whatever the run still holds there. It is safe for concurrent use.
type Device struct {
	card  *Card
	limit int64

	mutex    sync.Mutex
	held     map[Address]int // sizes; nil once closed
	used     int64
	launches map[string]int64
	notes    []diag.Text
}

// Open starts a run on the card, which may hold up to limit bytes there or, with 0, all that is free.
func (c *Card) Open(limit int64) *Device {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.users++
	return &Device{card: c, limit: limit, held: map[Address]int{}, launches: map[string]int64{}}
}

// Used returns the bytes that the run holds on the card.
func (d *Device) Used() int64 {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.used
}

// Launches returns how often each kernel has been started.
func (d *Device) Launches() map[string]int64 {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return maps.Clone(d.launches)
}

var errOutOfMemory = errors.New("out of device memory")

func errFull() error {
	err := diag.Errorf(diag.MemoryError, "the GPU's memory ran out").Hintf("use fewer threads, or the CPU")
	err.Cause = errOutOfMemory
	return err
}

// FallsBack reports whether err says that the card is full, in which case the caller does its work on the CPU. The user
// is told so: what names the work, as in "a sort".
func (d *Device) FallsBack(err error, what string) bool {
	if !errors.Is(err, errOutOfMemory) {
		return false
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if note := diag.Textf("%s ran on the CPU, since the GPU's memory ran out", what); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
	return true
}

// Notes tells what fell back to the CPU.
func (d *Device) Notes() []diag.Text {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.notes)
}

// blockSize rounds up by at most an eighth, so that freed blocks fit later requests: the driver's own allocation is slow,
// and its freeing waits for the whole card. Checked builds ask for exactly what is needed, so that an overrun is seen.
func blockSize(size int) int {
	if invariants.Enabled {
		return max(size, 1)
	}
	step := max(512, 1<<bits.Len(uint(size))>>4)
	return (max(size, 1) + step - 1) / step * step
}

func (d *Device) allocate(size int) (Address, error) {
	size = blockSize(size)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.limit > 0 && d.used+int64(size) > d.limit {
		return 0, errFull()
	}
	address, err := d.card.allocate(size)
	if err == nil {
		d.held[address], d.used = size, d.used+int64(size)
	}
	return address, err
}

// free takes back blocks that no kernel or copy still uses.
func (d *Device) free(blocks []Address) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.card.mutex.Lock()
	defer d.card.mutex.Unlock()
	for _, address := range blocks {
		if size, ok := d.held[address]; ok {
			delete(d.held, address)
			d.used, d.card.spare[size] = d.used-int64(size), append(d.card.spare[size], address)
		}
	}
}

// mostSpare is how much freed memory a run may leave for the card's other users. One of those may last as long as the process.
const mostSpare = 256 << 20

// Close ends the run, once its work has. The card's last user gives all memory back to the driver. It may be called again.
func (d *Device) Close() error {
	if d.held == nil {
		return nil
	}
	d.free(slices.Collect(maps.Keys(d.held)))
	c := d.card
	c.mutex.Lock()
	defer c.mutex.Unlock()
	spare := 0
	for size, blocks := range c.spare {
		spare += size * len(blocks)
	}
	if d.held, c.users = nil, c.users-1; c.users > 0 && spare <= mostSpare && !invariants.Enabled {
		return nil
	}
	return explain(c.dropSpare())
}

func (c *Card) allocate(size int) (Address, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if invariants.Enabled { // a reused block would hide a read of memory that was never written
		if err := c.dropSpare(); err != nil {
			return 0, err
		}
	}
	if blocks := c.spare[size]; len(blocks) > 0 {
		c.spare[size] = blocks[:len(blocks)-1]
		return blocks[len(blocks)-1], nil
	}
	address, err := result[Address](c, "cuMemAlloc_v2", uintptr(size))
	if is(err, outOfMemory) {
		if err = c.dropSpare(); err == nil {
			address, err = result[Address](c, "cuMemAlloc_v2", uintptr(size))
		}
	}
	return address, err
}

func (c *Card) dropSpare() (err error) {
	for _, blocks := range c.spare {
		for _, address := range blocks {
			if failed := c.call("cuMemFree_v2", uintptr(address)); err == nil {
				err = failed
			}
		}
	}
	clear(c.spare)
	return err
}
