package plan

import (
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

// progressInterval is often enough to look alive, and seldom enough to be read.
const progressInterval = 200 * time.Millisecond

// watch knows what a run is doing. It reads the counts that steps keep anyway, so workers never wait for it.
// A nil watch does nothing.
type watch struct {
	mutex sync.Mutex
	tasks []*task // under way, each after those that it feeds
	begun bool
}

type task struct {
	title string
	rows  *exec.Count
	done  func() float64 // from 0, which is also "not known", to 1
}

// Watch reports the run's progress, if its settings ask for that, until stop returns. It must come before Bind.
func (p *Plan) Watch() (stop func()) {
	report := p.env.Settings.Progress
	if report == nil {
		return func() {}
	}
	p.watch = new(watch)
	ticker, stopped := time.NewTicker(progressInterval), make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				progress := p.watch.progress()
				progress.Spilled = p.env.Spilled.Load()
				report(progress)
			}
		}
	}()
	return func() {
		ticker.Stop()
		stopped <- struct{}{}
	}
}

// progress is that of the task which sets the pace: the furthest upstream that still has something to give.
func (w *watch) progress() spec.Progress {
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

func (w *watch) begin(t *task) (end func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.tasks = append(w.tasks, t)
	return func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.tasks = slices.DeleteFunc(w.tasks, func(other *task) bool { return other == t })
	}
}

// preparing tells of work that gives no rows, such as the first pass over JSON.
func (w *watch) preparing(title string, done func() float64) (end func()) {
	if w == nil {
		return func() {}
	}
	return w.begin(&task{title, new(exec.Count), done})
}

// Doing tells of work that is no step's, until end is called. done returns its share, and may be called on any goroutine.
func (p *Plan) Doing(title string, done func() float64) (end func()) {
	return p.watch.preparing(title, done)
}

// running tells of a step, whose rows are being counted.
func (w *watch) running(s *step, count *exec.Count) (end func()) {
	if w == nil {
		return func() {}
	}
	w.mutex.Lock()
	w.begun, s.count = true, count
	w.mutex.Unlock()
	title, _ := describe(s.Node)
	done := unknown
	outOf := func(rows int64) float64 { return float64(count.Rows()) / float64(max(rows, 1)) }
	switch n := s.Node.(type) {
	case *scanNode:
		if title, done = "reading "+n.Name(), n.gauge.Share; s.traits.exact {
			done = func() float64 { return outOf(int64(s.traits.rows)) }
		}
	case *sortNode: // which sets the pace only once its input has ended
		done = func() float64 {
			if input := s.inputs[0].count; input != nil {
				return outOf(input.Rows())
			}
			return 0
		}
	case *joinNode:
		title = string(n.report.Kind) + " join"
	}
	return w.begin(&task{title, count, done})
}

func unknown() float64 { return 0 }
