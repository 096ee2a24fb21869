package storage

import (
	"io"
	"sync/atomic"
)

// Gauge tells how far some files have been read, in bytes as they are stored. It is safe for concurrent use.
type Gauge struct {
	reached, size atomic.Int64
	paused        atomic.Bool
}

// Start begins again, with files of the given size in all.
func (g *Gauge) Start(size int64) {
	g.reached.Store(0)
	g.size.Store(size)
}

// Share returns how much has been read, from 0 to 1. It stays 0 for a stream.
func (g *Gauge) Share() float64 { return float64(g.reached.Load()) / float64(max(g.size.Load(), 1)) }

// Pause leaves reads uncounted until resume is called.
func (g *Gauge) Pause() (resume func()) {
	g.paused.Store(true)
	return func() { g.paused.Store(false) }
}

// Follow counts an input, which has just been opened, as read up to the end of its latest read.
func (g *Gauge) Follow(in *Input) {
	if !in.IsStream() {
		in.file = &followed{ReaderAt: in.file, gauge: g}
	}
}

type followed struct {
	io.ReaderAt
	gauge   *Gauge
	reached atomic.Int64
}

func (f *followed) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(dst, offset)
	if end := offset + int64(n); !f.gauge.paused.Load() {
		f.gauge.reached.Add(end - f.reached.Swap(end))
	}
	return n, err
}
