package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/cli"
)

func TestReferenceIsFresh(t *testing.T) {
	committed, err := os.ReadFile("../reference.md")
	if err != nil || strings.ReplaceAll(string(committed), "\r\n", "\n") != reference(cli.Manual()) {
		t.Errorf("docs/reference.md is stale: run make generate (error: %v)", err)
	}
}

func TestManPages(t *testing.T) {
	folder := t.TempDir()
	if err := write(cli.Manual(), "", folder); err != nil {
		t.Fatal(err)
	}
	for name, parts := range map[string][]string{
		"tenon.1":      {".TH TENON 1", `tenon\-join(1)`},
		"tenon-join.1": {".SH NAME\ntenon\\-join \\- Join", `\-\-where \(aqip between`, ".SH READING", `\-\-how KIND`},
	} {
		page, err := os.ReadFile(filepath.Join(folder, name))
		for _, part := range parts {
			if !strings.Contains(string(page), part) {
				t.Errorf("%s lacks %q (error: %v)", name, part, err)
			}
		}
	}
}
