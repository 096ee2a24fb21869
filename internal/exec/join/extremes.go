package join

import (
	"bytes"
	"context"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
)

// Extremes is the sink that finds a column's least and greatest values, as the keys of an ascending key.Order.
type Extremes struct {
	Position  int
	Low, High []byte // nil if there is no value
	mutex     sync.Mutex
}

func (e *Extremes) add(value []byte) {
	if e.Low == nil || bytes.Compare(value, e.Low) < 0 {
		e.Low = append(e.Low[:0], value...)
	}
	if bytes.Compare(value, e.High) > 0 {
		e.High = append(e.High[:0], value...)
	}
}

// Consumer implements Sink.
func (e *Extremes) Consumer() exec.Consumer { return &extremesFinder{sink: e} }

type extremesFinder struct {
	exec.NoMorsels
	sink  *Extremes
	own   Extremes
	value []byte
}

func (f *extremesFinder) Push(_ context.Context, batch *column.Batch) error {
	v := batch.Columns[f.sink.Position]
	for i := range v.Len {
		if !v.IsNull(i) {
			f.value = key.Order{}.Append(f.value[:0], v, i)
			f.own.add(f.value)
		}
	}
	return nil
}

func (f *extremesFinder) Close() {
	f.sink.mutex.Lock()
	defer f.sink.mutex.Unlock()
	if f.own.Low != nil {
		f.sink.add(f.own.Low)
		f.sink.add(f.own.High)
	}
}
