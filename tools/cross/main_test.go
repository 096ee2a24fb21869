package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAFunctionThatOneSystemLacksIsFound(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":         {Data: []byte("module example.com/m\n")},
		"m.go":           {Data: []byte("package m\nfunc Open() { lock() }\n")},
		"lock_darwin.go": {Data: []byte("package m\nfunc lock() {}\n")},
	}); err != nil {
		t.Fatal(err)
	}
	if err := check(dir, "darwin/arm64"); err != nil {
		t.Errorf("macOS has the function, yet: %v", err)
	}
	if err := check(dir, "windows/amd64"); err == nil || !strings.Contains(err.Error(), "undefined: lock") {
		t.Errorf("Windows lacks the function, yet the error is %v", err)
	}
}
