package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"
)

// This file finds a workload's serial share: the part of its CPU time in which only one worker could run.
//
// Tenon runs with many workers that take turns on one core, so that neither the machine's size nor its load matters. Stacks are
// sampled by CPU time. A sample is serial if no other goroutine was ready to run, or if it is within code that admits one
// worker at a time. So are the process's start and exit.

const (
	serialThreads = 16
	product       = "github.com/tenon/tenon/internal/"
	// worker is the loop of a parallel run. What is outside it in a stack holds up no other worker of that run.
	worker = "format.(*schedule).consume"
	// writing is serial however it is shared out, as spilling is: Linux locks a file while it copies bytes into it.
	writing = "writing the output"
)

// exclusive names the functions that admit one worker at a time. Workers that take turns seldom meet there, as they would on many cores.
var exclusive = map[string]string{
	"format.(*schedule).claim":               "claiming",
	"exec.(*Sequencer[...]).deliverUnlocked": "delivering",
	"memory.(*Pool).freeIdle":                "in the pool",
	"memory.(*Pool).keep":                    "in the pool",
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
	if err := checkNames(c.traced()); err != nil {
		return err
	}
	for _, w := range chosen {
		if err := showSerialShare(c, w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

// checkNames keeps a function that is renamed from dropping out of the share in silence.
func checkNames(binary string) error {
	code, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	for _, name := range append(slices.Collect(maps.Keys(exclusive)), worker) {
		for part := range strings.SplitSeq(product+name+"\x00", "...") { // a binary spells out type arguments
			if !bytes.Contains(code, []byte(part)) {
				return fmt.Errorf("there is no longer a function %s: mend serial.go", name)
			}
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
	cmd := command(context.Background(), c, slices.Concat([]string{c.traced(), path}, w.tenon, []string{"-o", out}))
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1")
	printed, err := output(cmd)
	if err != nil {
		return err
	}
	var began, ended, written time.Duration
	if _, err := fmt.Sscan(printed, &began, &ended, &written); err != nil {
		return err
	}
	exit := max(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()-written, 0)
	s.total += ended + exit
	s.causes["the process's start and exit"] += began + exit
	recorded, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	causes, err := sampledCauses(bytes.NewReader(recorded))
	for _, cause := range causes {
		if cause != "" {
			s.causes[cause] += (ended - began) / time.Duration(len(causes))
		}
	}
	return err
}

// sampledCauses returns the cause of each sample in a trace.
func sampledCauses(recorded io.Reader) (causes []string, _ error) {
	events, err := trace.NewReader(recorded)
	if err != nil {
		return nil, err
	}
	ours, ready := map[trace.GoID]bool{1: true}, map[trace.GoID]bool{}
	for {
		event, err := events.ReadEvent()
		if errors.Is(err, io.EOF) {
			return causes, nil
		} else if err != nil {
			return nil, err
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
			causes = append(causes, causeOf(functions(event.Stack()), len(ready) < 2))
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
