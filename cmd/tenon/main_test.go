package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tenon": main}) }

// TestScripts runs testdata/*.txtar. With UPDATE_SCRIPTS=1, it rewrites their expected output for review.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": fails, "completes": completes},
	})
}

// fails takes an exit status, a pattern and tenon's arguments. Standard error must be one line that has the pattern.
func fails(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("tenon", args[2:]...)
	if err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
	if message := ts.ReadFile("stderr"); strings.Count(message, "\n") != 1 || !regexp.MustCompile(args[1]).MatchString(message) {
		ts.Fatalf("want one line that matches %q", args[1])
	}
}

// TestManual runs each "console" block of the README and the manual in a copy of examples/, and compares what the
// commands print, on both streams, with what the block shows.
func TestManual(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	commands := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")); err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(string(text), -1) {
			for _, step := range strings.Split(block[1], "\n$ ")[1:] {
				line, want, _ := strings.Cut(step, "\n")
				shell := exec.Command("sh", "-c", strings.Replace(line, "go run ./cmd/tenon", "tenon", 1))
				shell.Dir = dir
				got, _ := shell.CombinedOutput() // some examples show a failure
				if commands++; strings.TrimSpace(string(got)) != strings.TrimSpace(want) {
					t.Errorf("%s: %s\n got:\n%s\nwant:\n%s", page, line, got, want)
				}
			}
		}
	}
	if commands < 5 {
		t.Errorf("only %d commands were found", commands)
	}
}
