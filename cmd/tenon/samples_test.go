package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestStoredPipelines runs each api/samples/pipeline-*.json, whose rows must be those of the CSV file of its name.
func TestStoredPipelines(t *testing.T) {
	paths, _ := filepath.Glob("../../api/samples/pipeline-*.json")
	for _, path := range paths {
		run := exec.Command("tenon", "run", filepath.Base(path), "-q")
		run.Dir = filepath.Dir(path)
		if got, err := run.CombinedOutput(); err != nil || string(got) != read(t, strings.TrimSuffix(path, ".json")+".csv") {
			t.Errorf("%s: %v:\n%s", path, err, got)
		}
	}
	if len(paths) < 2 {
		t.Errorf("only %d samples were found", len(paths))
	}
}
