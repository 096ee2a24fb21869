package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// heapInterval is short against the time that a heap takes to double, and long enough that a small job never sees it.
	heapInterval = 25 * time.Millisecond
	// leastGarbage keeps collections of a small heap apart.
	leastGarbage = 8 << 20
)

// limitHeap keeps Go's memory limit such that garbage takes only what the budget has spare, until stopped is closed.
// GOMEMLIMIT, if it is set, has the last word.
//
// No fixed limit would do. Most of the budget is mappings, which Go's limit does not count; and a limit below what is
// live makes the collector run without a pause.
func limitHeap(spare func() int64, stopped <-chan struct{}) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	for ticks := time.Tick(heapInterval); ; {
		select {
		case <-stopped:
			return
		case <-ticks:
			live, overhead := measureHeap()
			debug.SetMemoryLimit(heapLimit(live, overhead, spare()))
		}
	}
}

// heapLimit takes what is live out of what is spare, since little of it is charged. It always leaves garbage a third of what is live,
// so the collector works at most about three times as hard as usual.
func heapLimit(live, overhead, spare int64) int64 {
	const ample = 1 << 50 // far from overflow
	return overhead + live + max(min(spare, ample)-live, live/3, leastGarbage)
}

// measureHeap returns the bytes that the latest collection found live, and those that the runtime has besides its heap.
func measureHeap() (live, overhead int64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	live, overhead = int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
	for _, heap := range samples[2:] {
		overhead -= int64(heap.Value.Uint64())
	}
	return live, overhead
}
