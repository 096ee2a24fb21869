package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/cli"
)

func TestPagesAreFresh(t *testing.T) {
	for name, want := range map[string]string{"reference.md": reference(cli.Manual()), "functions.md": functions()} {
		committed, err := os.ReadFile("../" + name)
		if err != nil || strings.ReplaceAll(string(committed), "\r\n", "\n") != want {
			t.Errorf("docs/%s is stale: run make generate (error: %v)", name, err)
		}
	}
}

func TestManPages(t *testing.T) {
	folder := t.TempDir()
	if err := write(cli.Manual(), "", "", folder); err != nil {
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
