package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../CONTRIBUTING.md") {
		pages[path] = read(t, path)
	}
	return pages
}

// TestManual runs each "console" block of the README and the manual in a copy of examples/, and compares what the
// commands print, on both streams, with what the block shows.
func TestManual(t *testing.T) {
	commands := 0
	for page, text := range manual(t) {
		dir := t.TempDir()
		if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")); err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(text, -1) {
			for _, step := range strings.Split(block[1], "\n$ ")[1:] {
				line, want, _ := strings.Cut(step, "\n")
				shell := exec.Command("sh", "-c", line)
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

// TestManualLinks follows each link within the project, and sees that the README leads to every page.
func TestManualLinks(t *testing.T) {
	pages, notInAnchor := manual(t), regexp.MustCompile(`[^\w -]`)
	for page, text := range pages {
		if name, _ := strings.CutPrefix(filepath.ToSlash(page), "../../"); name != "README.md" && !strings.Contains(pages["../../README.md"], "]("+name) {
			t.Errorf("the README has no link to %s", name)
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			found := err == nil && link[2] == ""
			for line := range strings.Lines(pages[target]) {
				anchor := strings.ReplaceAll(strings.TrimSpace(notInAnchor.ReplaceAllString(strings.ToLower(line), "")), " ", "-")
				found = found || line[0] == '#' && anchor == link[2]
			}
			if !found {
				t.Errorf("%s: %s leads nowhere", page, link[0][1:])
			}
		}
	}
}

// TestManualGo sees that all Go in the manual is run: the first block of go.md by make check-install, and any other as a part
// of an example.
func TestManualGo(t *testing.T) {
	squeezed := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	paths, _ := filepath.Glob("../../example*_test.go")
	var examples string
	for _, path := range paths {
		examples += squeezed(read(t, path))
	}
	for page, text := range manual(t) {
		for i, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if isProgram := i == 0 && filepath.Base(page) == "go.md"; !isProgram && !strings.Contains(examples, squeezed(block[1])) {
				t.Errorf("%s: this is in no example:\n%s", page, block[1])
			}
		}
	}
}
