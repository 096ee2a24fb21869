package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTheNextRunClearsWhatAKilledOneLeftAndSparesALiveOne(t *testing.T) {
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	hidden := func() int {
		names, err := filepath.Glob(filepath.Join(dir, ".tenon-*", "1")) // a staging folder's first temporary file, which comes after its lock
		must(err)
		return len(names)
	}
	expect := func(when, content string, stages int) {
		t.Helper()
		if got, err := os.ReadFile(filepath.Join(dir, "out.csv")); string(got) != content || hidden() != stages {
			t.Fatalf("%s, the output is %q (error: %v), with %d stages beside it", when, got, err, hidden())
		}
	}
	// start returns a run that has begun its output, and waits for the rest of its rows.
	start := func() (*exec.Cmd, io.WriteCloser) {
		run, earlier := exec.Command("tenon", "group", "-", "--by", "a", "-o", "out.csv", "--tmp-dir", "."), hidden()
		run.Dir = dir
		rows, err := run.StdinPipe()
		must(err)
		must(run.Start())
		t.Cleanup(func() { _ = run.Process.Kill() }) // it has ended, unless the test failed
		for deadline := time.Now().Add(time.Minute); hidden() == earlier && time.Now().Before(deadline); {
			_, err = io.WriteString(rows, strings.Repeat("a\n", 32<<10))
			must(err)
		}
		return run, rows
	}

	must(os.WriteFile(filepath.Join(dir, "out.csv"), []byte("b\n1\n"), 0o666))
	live, rows := start()
	killed, _ := start()
	must(killed.Process.Kill())
	_ = killed.Wait() // which only says that it was killed
	expect("after the kill", "b\n1\n", 2)

	next := exec.Command("tenon", "select", "out.csv", "--columns", "b as c", "-o", "out.csv")
	next.Dir = dir
	must(next.Run())
	expect("after the next run", "c\n1\n", 1)

	must(rows.Close())
	must(live.Wait())
	expect("after the run that lived", "a\na\n", 0)
}
