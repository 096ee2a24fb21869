// Package progress reports what a run is doing.
package progress

import (
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

// interval is often enough to look alive, and seldom enough to be read.
const interval = 200 * time.Millisecond

// Watch knows what a run is doing. It reads the counts that steps keep anyway, so workers never wait for it.
// A nil Watch does nothing.
type Watch struct {
	mutex sync.Mutex
	tasks []*task // under way, each after those that it feeds
	begun bool
}

type task struct {
	title string
	rows  *exec.Count
	done  func() float64 // from 0, which is also "not known", to 1
}

// Start reports a run's progress until stop returns. The watch is nil unless the settings ask for that.
func Start(env exec.Env) (w *Watch, stop func()) {
	report := env.Settings.Progress
	if report == nil {
		return nil, func() {}
	}
	w = new(Watch)
	ticker, stopped := time.NewTicker(interval), make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				progress := w.progress()
				progress.Spilled = env.Spilled.Load()
				report(progress)
			}
		}
	}()
	return w, func() {
		ticker.Stop()
		stopped <- struct{}{}
	}
}

// progress is that of the task which sets the pace: the furthest upstream that still has something to give.
func (w *Watch) progress() spec.Progress {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for i, t := range slices.Backward(w.tasks) {
		if done := t.done(); done < 1 {
			return spec.Progress{Step: t.title, Rows: t.rows.Rows(), Done: done}
		} else if i == 0 {
			return spec.Progress{Step: t.title, Rows: t.rows.Rows()}
		}
	}
	if w.begun {
		return spec.Progress{Step: "finishing"}
	}
	return spec.Progress{Step: "opening the inputs"}
}

func (w *Watch) begin(t *task, givesRows bool) (end func()) {
	if w == nil {
		return func() {}
	}
	if t.done == nil {
		t.done = func() float64 { return 0 }
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.tasks, w.begun = append(w.tasks, t), w.begun || givesRows
	return func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.tasks = slices.DeleteFunc(w.tasks, func(other *task) bool { return other == t })
	}
}

// Preparing tells of work that gives no rows, such as the first pass over JSON, until end is called. done returns its
// share, and may be called on any goroutine. It is nil if that is not known.
func (w *Watch) Preparing(title string, done func() float64) (end func()) {
	return w.begin(&task{title, new(exec.Count), done}, false)
}

// Running is Preparing for a step whose rows are being counted.
func (w *Watch) Running(title string, rows *exec.Count, done func() float64) (end func()) {
	return w.begin(&task{title, rows, done}, true)
}
