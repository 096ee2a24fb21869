// Package memory accounts for large buffers, and keeps them outside Go's heap, whose collector would double their cost.
package memory

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Budget is a number of bytes that pools draw on. It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
	pools sync.Map // of the *Pool that are open
}

// NewBudget returns a budget of limit bytes. Zero means four fifths of the cgroup's or the machine's memory.
func NewBudget(limit int64) *Budget {
	if limit == 0 {
		available := uint64(math.MaxInt64)
		for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
			if size, err := provider(); err == nil && size > 0 {
				available = min(available, size)
			}
		}
		limit = int64(available / 5 * 4)
	}
	return &Budget{limit: limit}
}

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes now reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// reserve takes back the idle blocks of every pool before it refuses.
func (b *Budget) reserve(size int64) bool {
	if b.tryReserve(size) {
		return true
	}
	for key := range b.pools.Range {
		if pool, ok := key.(*Pool); ok {
			pool.freeIdle()
		}
	}
	return b.tryReserve(size)
}

func (b *Budget) tryReserve(size int64) bool {
	for {
		used := b.used.Load()
		if size > b.limit-used {
			return false
		}
		if b.used.CompareAndSwap(used, used+size) {
			return true
		}
	}
}

func (b *Budget) release(size int64) { b.used.Add(-size) }

var sizeUnits = []string{"B", "KB", "MB", "GB", "TB"}

// ParseSize reads a size such as 256MB or 1.5G. Each unit is 1,024 of the one before.
func ParseSize(text string) (int64, error) {
	digits := strings.TrimRight(text, " BIKMGTbikmgt")
	unit := strings.Replace(strings.ToUpper(strings.TrimSpace(text[len(digits):])), "IB", "B", 1)
	value, err := strconv.ParseFloat(digits, 64)
	for _, name := range sizeUnits {
		if err == nil && (unit == name || unit+"B" == name) && value >= 1 && value < math.MaxInt64 {
			return int64(value), nil
		}
		value *= 1024
	}
	return 0, fmt.Errorf("%q is not a size like 256MB or 4GB", text)
}

// FormatSize returns a size as ParseSize reads it, to one decimal place.
func FormatSize(size int64) string {
	value, unit := float64(size), 0
	for ; value >= 1024 && unit < len(sizeUnits)-1; unit++ {
		value /= 1024
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + sizeUnits[unit]
}
