package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`^(?i)(licen[cs]e|notice|copying)`)

// notices returns the licences of Go and of the modules in the binary, which ask to be passed on with it.
func (r release) notices(env []string) (file, error) {
	const each = `{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}`
	listed, err := r.run(env, "go", "list", "-deps", "-f", each, "./cmd/tenon")
	if err != nil {
		return file{}, err
	}
	root, err := r.run(env, "go", "env", "GOROOT")
	if err != nil {
		return file{}, err
	}
	listed += "Go " + root
	all := file{name: "THIRD_PARTY_NOTICES", mode: 0o644}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listed))) {
		name, folder, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, err := os.ReadDir(folder)
		if err != nil {
			return file{}, err
		}
		entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.IsDir() || !noticeName.MatchString(entry.Name()) })
		if len(entries) == 0 {
			return file{}, fmt.Errorf("%s has no licence in %s", name, folder)
		}
		for _, entry := range entries {
			text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return file{}, err
			}
			all.content = fmt.Appendf(all.content, "==== %s: %s ====\n\n%s\n", name, entry.Name(), text)
		}
	}
	return all, nil
}
