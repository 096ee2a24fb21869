package engine_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// victimVariable has the test's binary run a workload of placing, and be killed before one of its calls.
const victimVariable = "TENON_TEST_VICTIM"

func beVictim(t *testing.T, orders string) {
	var r trial
	var number int
	var call int64
	_, err := fmt.Sscanf(orders, "%d %d %q %q", &number, &call, &r.in, &r.out)
	equal(t, "error", err, nil)
	r.workload = placing[number]
	equal(t, "error", r.run(t.Context(), r.workload, r.fs(call, func() error {
		fmt.Print("killed")
		self, _ := os.FindProcess(os.Getpid()) // which is there
		if err := self.Kill(); err != nil {
			return err
		}
		select {}
	})), nil)
}

// parts returns the folder of that name, and all that it holds.
func (l listing) parts() listing {
	l = maps.Clone(l)
	maps.DeleteFunc(l, func(name, _ string) bool { return !strings.HasPrefix(name, "parts") })
	return l
}

func TestAKilledRunLeavesEachOutputWholeAndTheNextClearsUp(t *testing.T) {
	if orders := os.Getenv(victimVariable); orders != "" {
		beVictim(t, orders)
		return
	}
	name := t.Name()
	eachCall(t, placing, func(t *testing.T, r *trial, call int64) {
		victim := exec.Command(os.Args[0], "-test.run", name)
		victim.Env = append(os.Environ(), fmt.Sprintf("%s=%d %d %q %q", victimVariable, slices.Index(placing, r.workload), call, r.in, r.out))
		// Threads may share the work so that there are fewer calls this time, but not far fewer.
		if said, err := victim.CombinedOutput(); string(said) != "killed" && (err != nil || call < r.calls*3/4) {
			t.Fatalf("before call %d, it was not killed: %v\n%s", call, err, said)
		}
		when, after := fmt.Sprint("after a kill before call ", call), list(t, r.out).visible()
		if r.plain && r.before["parts"] != "" && after["parts"] == "" { // it has been moved aside, and any run there puts it back
			equal(t, "error", r.run(t.Context(), workload{command: "head <l.csv -o >other.csv"}, r.fs(0, nil)), nil)
			after = list(t, r.out).parts()
			after.mustBe(t, when+" and another run", r.before.parts())
		} else {
			r.mustBeOldOrNew(t, when, after)
		}
		r.mustRecover(t, when)
	})
}

// mustBeOldOrNew allows some outputs to have taken their places and others not. The folder "parts" is one output.
func (r *trial) mustBeOldOrNew(t *testing.T, when string, after listing) {
	t.Helper()
	for _, files := range []listing{after, r.before} {
		for name := range files {
			if after[name] != r.before[name] {
				equal(t, when+", "+name, after[name], r.whole[name])
			}
		}
	}
	if parts := after.parts(); !maps.Equal(parts, r.before.parts()) {
		parts.mustBe(t, when, r.whole.parts())
	}
}

func TestARunSparesWhatAnotherIsStillWriting(t *testing.T) {
	eachCall(t, placing, func(t *testing.T, r *trial, call int64) {
		// The other run clears up wherever this one's outputs go, and then fails.
		other := workload{command: "join <l.csv <r.csv --on k --max-rows 1 -o >table/out.csv --unmatched-left >real/out.csv"}
		var refusal error
		err := r.run(t.Context(), r.workload, r.fs(call, func() error {
			refusal = r.run(t.Context(), other, r.fs(0, nil))
			return nil
		}))
		when := fmt.Sprintf("after another run before call %d (error: %v)", call, refusal)
		equal(t, when+", the error", err, nil)
		equal(t, when+", that one got far enough", refusal == nil || strings.Contains(refusal.Error(), "--max-rows"), true)
		list(t, r.out).mustBe(t, when, r.whole)
	})
}
