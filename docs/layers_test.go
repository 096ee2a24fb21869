package docs_test

import (
	"cmp"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"
)

// layers returns the row of the table in architecture.md that each package, or each tree of them, is in.
func layers(t *testing.T) map[string]int {
	text, err := os.ReadFile("architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for row, places := range regexp.MustCompile("(?m)^\\| (`[^|]*)\\|").FindAllStringSubmatch(string(text), -1) {
		for _, place := range regexp.MustCompile("`([^`]*)`").FindAllStringSubmatch(places[1], -1) {
			rows[place[1]] = row
		}
	}
	return rows
}

func TestImportsPointDownTheTableOfPackages(t *testing.T) {
	const module = "github.com/tenon/tenon"
	rows := layers(t)
	rowOf := func(pkg string) int {
		for place := cmp.Or(strings.TrimPrefix(strings.TrimPrefix(pkg[len(module):], "/"), "internal/"), "."); ; place = path.Dir(place) {
			if row, ok := rows[place]; ok {
				return row
			} else if !strings.Contains(place, "/") {
				t.Fatalf("architecture.md has no place for %s", pkg)
			}
		}
	}
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-tags", "cuda,invariants", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module, module+"/cmd/...", module+"/internal/...").Output()
	if err != nil || len(listed) == 0 {
		t.Fatalf("go list gave %q: %v", listed, err)
	}
	for line := range strings.Lines(string(listed)) {
		pkg, imports := strings.Fields(line)[0], strings.Fields(line)[1:]
		row := rowOf(pkg)
		for _, imported := range imports {
			if strings.HasPrefix(imported, module) && rowOf(imported) < row {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}
