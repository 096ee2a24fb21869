//go:build cuda && linux

package driver

import (
	"errors"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/invariants"
)

func mustSay(t *testing.T, err error, kind diag.ErrorKind, text string) {
	t.Helper()
	if e, ok := errors.AsType[*diag.Error](err); !ok || e.Kind != kind || !strings.Contains(e.Error(), text) {
		t.Fatalf("got %v, want a %s error with %q", err, kind, text)
	}
}

// intercepted returns the driver, with each call first put to refuse, which returns 0 to let it through.
func intercepted(t *testing.T, refuse func(name string) int32) cuda.Library {
	t.Helper()
	library, err := load("libcuda.so.1")
	if err != nil {
		t.Fatal(err)
	}
	return func(name string, args ...uintptr) int32 {
		if result := refuse(name); result != 0 {
			return result
		}
		return library(name, args...)
	}
}

// roundTrip sends ones through both stages of a stream and a kernel, which numbers each tile's from 0.
func roundTrip(device *cuda.Device, tiles int) error {
	const tile = 8 * cuda.BlockThreads
	values := slices.Repeat([]uint64{1}, tiles*tile)
	err := device.Do(func(q *cuda.Queue) error {
		array := cuda.Upload(q, values)
		q.Launch("scan_tiles", tiles, array, array.Len, cuda.Fill(q, cuda.Make[uint64](q, tiles), 0))
		cuda.Download(q, values, array)
		return nil
	})
	for i := 0; i < len(values) && err == nil; i++ {
		if values[i] != uint64(i%tile) {
			err = errors.New("a wrong value came back")
		}
	}
	return err
}

func TestNoDriverIsSaid(t *testing.T) {
	_, err := load("libcuda-that-is-not-there.so.1")
	mustSay(t, err, diag.UsageError, "the NVIDIA driver is not installed")
}

// The driver reads its environment once, so the case needs a process of its own.
func TestNoCardIsSaid(t *testing.T) {
	if visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set && visible == "" {
		_, err := Card()
		mustSay(t, err, diag.UsageError, "finds no card")
		return
	}
	command := exec.Command(os.Args[0], "-test.v", "-test.run=^TestNoCardIsSaid$")
	command.Env = append(os.Environ(), "CUDA_VISIBLE_DEVICES=")
	if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestAnUnfitDriverIsSaid(t *testing.T) {
	for _, c := range []struct {
		function string
		result   int32
		says     string
	}{
		{"cuInit", 34, "stub"}, {"cuModuleLoadData", 222, "too old"}, {"cuDevicePrimaryCtxRetain", cuda.MissingFunction, "too old"},
	} {
		card, err := newCard(intercepted(t, func(name string) int32 { return map[string]int32{c.function: c.result}[name] }))
		if err == nil {
			device := card.Open(0)
			err = errors.Join(roundTrip(device, 1), device.Close())
		}
		mustSay(t, err, diag.UsageError, c.says)
	}
}

func TestEveryCallThatFailsIsReported(t *testing.T) {
	const unknownError = 999
	for failing := 0; ; failing++ {
		calls, failed := 0, ""
		card, err := newCard(intercepted(t, func(name string) int32 {
			if calls > 20 && strings.HasPrefix(name, "cuCtx") { // these come around every call, and the first few stand for all
				return 0
			}
			if calls++; calls == failing+1 {
				failed = name
				return unknownError
			}
			return 0
		}))
		if err == nil {
			device := card.Open(0)
			if err = errors.Join(roundTrip(device, 140), device.Close()); err != nil {
				device = card.Open(0)
				if again := errors.Join(roundTrip(device, 1), device.Close()); again != nil {
					t.Fatalf("after %s failed once, the next run gave %v", failed, again)
				}
			}
		}
		if failed == "" {
			if err != nil || failing < 30 {
				t.Fatalf("a run of %d calls that all worked gave %v", failing, err)
			}
			return
		}
		mustSay(t, err, diag.IOError, failed)
	}
}

func TestAFullCardIsAnErrorToFallBackFrom(t *testing.T) {
	card, err := newCard(intercepted(t, func(name string) int32 { return map[string]int32{"cuMemAlloc_v2": 2}[name] }))
	if err != nil {
		t.Fatal(err)
	}
	device := card.Open(0)
	err = roundTrip(device, 1)
	if mustSay(t, err, diag.MemoryError, "ran out"); !device.FallsBack(err, "a test") || len(device.Notes()) != 1 || device.Close() != nil {
		t.Fatalf("no falling back from %v; the notes are %q", err, device.Notes())
	}
}

func TestQueuesRunSideBySideAndWithinEachOther(t *testing.T) {
	card, err := Card()
	if err != nil {
		t.Fatal(err)
	}
	device := card.Open(0)
	var workers sync.WaitGroup
	for i := range 8 {
		workers.Go(func() {
			if err := device.Do(func(*cuda.Queue) error { return roundTrip(device, 1+30*i) }); err != nil {
				t.Error(err)
			}
		})
	}
	if workers.Wait(); device.Used() != 0 || device.Close() != nil {
		t.Fatalf("%d bytes are still held", device.Used())
	}
}

// A join hands its pairs on from within a queue, as far as a program's own io.Writer. Go ends the process if that resumes
// a coroutine while it is locked to a thread.
func TestWorkWithinAQueueIsNotLockedToAThread(t *testing.T) {
	card, err := Card()
	if err != nil {
		t.Fatal(err)
	}
	next, stop := iter.Pull(slices.Values([]int{7}))
	defer stop()
	device, pulled := card.Open(0), 0
	err = device.Do(func(q *cuda.Queue) error {
		cuda.Upload(q, []int{1})
		pulled, _ = next()
		return nil
	})
	if err = errors.Join(err, device.Close()); err != nil || pulled != 7 {
		t.Fatalf("pulled %d, with error %v", pulled, err)
	}
}

func TestACardThatWasFullIsTriedAgain(t *testing.T) {
	refusals := map[string]int32{"cuDevicePrimaryCtxRetain": 2}
	card := untilOpen(func() (*cuda.Card, error) {
		return newCard(intercepted(t, func(name string) int32 { return refusals[name] }))
	})
	_, err := card()
	mustSay(t, err, diag.MemoryError, "ran out")
	clear(refusals)
	first, err := card()
	if second, _ := card(); err != nil || first != second {
		t.Fatalf("got %p and then %p, with error %v", first, second, err)
	}
}

func TestARunLeavesLittleMemoryForOneThatLasts(t *testing.T) {
	calls := map[string]int{}
	card, err := newCard(intercepted(t, func(name string) int32 { calls[name]++; return 0 }))
	if err != nil {
		t.Fatal(err)
	}
	lasting := card.Open(0)
	for _, c := range []struct{ size, allocated, freed int }{{1000, 1, 0}, {1001, 1, 0}, {257 << 20, 2, 2}, {1000, 3, 2}} {
		if invariants.Enabled { // which reuses nothing
			c.allocated, c.freed = calls["cuMemAlloc_v2"]+1, calls["cuMemAlloc_v2"]+1
		}
		device := card.Open(0)
		err := device.Do(func(q *cuda.Queue) error { cuda.Make[byte](q, c.size); return nil })
		if err = errors.Join(err, device.Close()); err != nil || calls["cuMemAlloc_v2"] != c.allocated || calls["cuMemFree_v2"] != c.freed {
			t.Fatalf("%+v: the calls are %v, with error %v", c, calls, err)
		}
	}
	if err := lasting.Close(); err != nil || calls["cuMemFree_v2"] != calls["cuMemAlloc_v2"] {
		t.Fatalf("in the end the calls are %v, with error %v", calls, err)
	}
}
