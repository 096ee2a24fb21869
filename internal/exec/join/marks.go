package join

import (
	"context"
	"math/bits"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
)

// Distinct is the sink that counts the different ordinals in its last column.
type Distinct struct {
	mutex sync.Mutex
	words map[int64]uint64
}

// Consumer implements Sink.
func (d *Distinct) Consumer() exec.Consumer { return exec.SinkFunc(d.push).Consumer() }

func (d *Distinct) push(_ context.Context, batch *column.Batch) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.words == nil {
		d.words = map[int64]uint64{}
	}
	for i := range batch.Len {
		v, row := batch.Columns[len(batch.Columns)-1].Entry(i)
		d.words[v.Int(row)/64] |= 1 << (v.Int(row) % 64)
	}
	return nil
}

// Len returns the count.
func (d *Distinct) Len() (n int64) {
	for _, word := range d.words {
		n += int64(bits.OnesCount64(word))
	}
	return n
}
