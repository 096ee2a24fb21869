package main

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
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
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": fails, "completes": completes, "zip": zipFiles},
	})
}

// zipFiles takes an archive's name, and those of its files.
func zipFiles(ts *testscript.TestScript, _ bool, args []string) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, name := range args[1:] {
		file, err := archive.Create(name)
		ts.Check(err)
		_, err = io.WriteString(file, ts.ReadFile(name))
		ts.Check(err)
	}
	ts.Check(archive.Close())
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), content.Bytes(), 0o600))
}

// fails takes an exit status, a pattern and tenon's arguments. Standard error must be one line that has the pattern.
func fails(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("tenon", args[2:]...)
	if err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
	if message := ts.ReadFile("stderr"); strings.Count(strings.Split(message, "  line ")[0], "\n") != 1 || !regexp.MustCompile(args[1]).MatchString(message) {
		ts.Fatalf("want one line that matches %q", args[1])
	}
}
