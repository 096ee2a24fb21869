package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/exp/trace"
)

// This file finds a workload's serial share: the part of its CPU time in which only one worker could run.
//
// Tenon runs with many workers that take turns on one core, so that neither the machine's size nor its load matters. Stacks are
// sampled by CPU time. A sample is serial if no other goroutine was ready to run, or if it is within code that admits one
// worker at a time. So is the time that samples miss: the start, the exit and the rest of a long system call.

const (
	serialThreads = 16
	// sampleRate is well below a kernel's ticks, since samples that fall within one tick count once.
	sampleRate = 100
	product    = "github.com/tenon/tenon/internal/"
	// worker is the loop of a parallel run. What is outside it in a stack holds up no other worker of that run.
	worker = "format.(*schedule).consume"
	// writing is serial however it is shared out, as spilling is: Linux locks a file while it copies bytes into it.
	writing = "writing the output"
)

// exclusive names the functions that admit one worker at a time. Workers that take turns seldom meet there, as they would on many cores.
var exclusive = map[string]string{
	"format.(*schedule).claim":               "claiming",
	"exec.(*Sequencer[...]).deliverUnlocked": "delivering",
	"memory.(*Pool).Put":                     "in the pool",
	"memory.(*Pool).takeIdle":                "in the pool",
	"storage.(*Output).Write":                writing,
	"storage.(*Temp).WriteAt":                "spilling",
}

// serialTime is CPU time in all, and the serial part by its causes.
type serialTime struct {
	total  time.Duration
	causes map[string]time.Duration
}

func (s *serialTime) percent(part time.Duration) float64 {
	return 100 * part.Seconds() / s.total.Seconds()
}

func (c config) traced() string { return filepath.Join(c.data, "traced") }

func showSerialShares(c config, chosen []workload) error {
	if err := build(c, ".", "./traced", c.traced()); err != nil {
		return err
	}
	for _, w := range chosen {
		if err := showSerialShare(c, w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func showSerialShare(c config, w workload) error {
	if err := prepare(c, w); err != nil {
		return err
	}
	if w.threads == 0 {
		w = w.onThreads(w.name, serialThreads)
	}
	s := serialTime{causes: map[string]time.Duration{}}
	for range max(c.runs, 1) {
		if err := s.run(c, w); err != nil {
			return err
		}
	}
	var serial time.Duration
	for _, spent := range s.causes {
		serial += spent
	}
	fmt.Printf("%-16s serial share %4.1f%%: %4.1f%% to write the output, and %4.1f%% besides\n",
		w.name, s.percent(serial), s.percent(s.causes[writing]), s.percent(serial-s.causes[writing]))
	largestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(s.causes[b], s.causes[a]), cmp.Compare(a, b)) }
	causes := slices.SortedFunc(maps.Keys(s.causes), largestFirst)
	for _, cause := range causes[:min(c.causes, len(causes))] {
		fmt.Printf("%-16s %16.1f%% %s\n", "", s.percent(s.causes[cause]), cause)
	}
	return nil
}

func (s *serialTime) run(c config, w workload) error {
	path, out := filepath.Join(c.out, "trace"), filepath.Join(c.out, "result."+w.format)
	if err := os.RemoveAll(out); err != nil {
		return err
	}
	cmd := command(context.Background(), c, slices.Concat([]string{c.traced(), path, strconv.Itoa(sampleRate)}, w.tenon, []string{"-o", out}))
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1")
	if _, err := output(cmd); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	sampled, err := s.add(file)
	spent := max(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), sampled)
	s.total += spent
	s.causes["not sampled"] += spent - sampled
	return errors.Join(err, file.Close())
}

// add takes the causes from a trace, and returns the time that all its samples stand for.
func (s *serialTime) add(recorded io.Reader) (sampled time.Duration, _ error) {
	events, err := trace.NewReader(recorded)
	if err != nil {
		return 0, err
	}
	ours, ready := map[trace.GoID]bool{1: true}, map[trace.GoID]bool{}
	for {
		event, err := events.ReadEvent()
		if errors.Is(err, io.EOF) {
			return sampled, nil
		} else if err != nil {
			return 0, err
		}
		switch event.Kind() {
		case trace.EventStateTransition:
			change := event.StateTransition()
			if change.Resource.Kind != trace.ResourceGoroutine {
				continue
			}
			id := change.Resource.Goroutine()
			from, to := change.Goroutine()
			if from == trace.GoNotExist {
				ours[id] = isWorker(functions(event.Stack()))
			}
			if delete(ready, id); ours[id] && to != trace.GoWaiting && to != trace.GoNotExist {
				ready[id] = true
			}
		case trace.EventStackSample:
			sampled += time.Second / sampleRate
			if cause := causeOf(functions(event.Stack()), len(ready) < 2); cause != "" {
				s.causes[cause] += time.Second / sampleRate
			}
		default:
		}
	}
}

// functions lists a stack from the inside out.
func functions(stack trace.Stack) (names []string) {
	for frame := range stack.Frames() {
		names = append(names, frame.Func)
	}
	return names
}

// isWorker tells by what started a goroutine whether it does any of the job, and is not the runtime's or the command's own.
func isWorker(starter []string) bool {
	at := slices.IndexFunc(starter, func(name string) bool {
		return !strings.HasPrefix(name, "sync.") && !strings.Contains(name, "/errgroup.")
	})
	return at >= 0 && strings.HasPrefix(starter[at], product) && !strings.HasPrefix(starter[at], product+"cli")
}

// causeOf returns why a sample is serial, or nothing if it is not.
func causeOf(stack []string, alone bool) string {
	var within []string
	for _, name := range stack {
		name, ok := strings.CutPrefix(name, product)
		if doing := exclusive[name]; doing == writing || doing != "" && within == nil {
			return doing
		} else if doing != "" {
			return doing + ": " + within[len(within)-1]
		} else if name == worker {
			break
		} else if ok {
			within = append(within, name)
		}
	}
	if !alone {
		return ""
	}
	at := slices.IndexFunc(within, func(name string) bool { return strings.HasPrefix(name, "exec") || strings.HasPrefix(name, "output") })
	if len(within) == 0 {
		return "alone: Go's runtime"
	}
	return "alone: " + within[max(at, 0)]
}
