// Command api compares Tenon's Go API, flags, pipeline keys and reports with their records in api/, or rewrites those.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// surface is something that Tenon promises, as it is now.
type surface struct {
	file, text string
	// breaks returns the promises of an earlier record that are no longer kept.
	breaks func(record string) ([]string, error)
}

// mode is what may happen to a record.
type mode int

const (
	checking mode = iota
	adding        // what is new is recorded
	breaking      // whatever has changed is recorded
)

func main() {
	root := flag.String("root", "..", "Tenon's `FOLDER`")
	release := flag.String("release", "", "the `COMMIT` of the latest release")
	writes := flag.Bool("write", false, "record what is new")
	breaks := flag.Bool("break", false, "record incompatible changes too")
	flag.Parse()
	log.SetFlags(0)
	how := checking
	if *breaks {
		how = breaking
	} else if *writes {
		how = adding
	}
	var failures []error
	for _, read := range []func(root string) (surface, error){goAPI, flags, pipelineKeys, reportKeys} {
		s, err := read(*root)
		if err == nil {
			err = s.keepsRelease(*root, *release)
		}
		if err == nil {
			err = s.reconcile(filepath.Join(*root, "api"), how)
		}
		failures = append(failures, err)
	}
	if err := errors.Join(failures...); err != nil {
		log.Fatal(err)
	}
}

// keepsRelease compares the surface with its record at a release's commit, which no mode can rewrite. A promise of
// that release may be broken only where the changelog quotes it, beside its upgrade step.
func (s surface) keepsRelease(root, release string) error {
	listed, err := printed(root, "git", "ls-tree", release, "api/"+s.file)
	if err != nil {
		return fmt.Errorf("the release %q cannot be read from this clone; if that is shallow, run git fetch --unshallow: %w", release, err)
	} else if listed == "" { // the surface is newer than the release
		return nil
	}
	record, err := printed(root, "git", "show", release+":api/"+s.file)
	if err != nil {
		return err
	}
	changelog, err := os.ReadFile(filepath.Join(root, "CHANGELOG.md"))
	if err != nil {
		return err
	}
	return s.keeps(record, "api/"+s.file+" of "+release, string(changelog))
}

// keeps fails if a promise of a record is broken, unless announced quotes it as code.
func (s surface) keeps(record, name, announced string) error {
	broken, err := s.breaks(record)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if broken = slices.DeleteFunc(broken, func(promise string) bool { return strings.Contains(announced, "`"+promise+"`") }); len(broken) > 0 {
		return fmt.Errorf("%s: these promises would be broken (see docs/compatibility.md):\n  %s", name, strings.Join(broken, "\n  "))
	}
	return nil
}

// reconcile compares the surface with its record in a folder. What is new must be recorded too, or nothing would guard it.
func (s surface) reconcile(folder string, how mode) error {
	path := filepath.Join(folder, s.file)
	if how != breaking {
		record, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("api/%s is missing: restore it", s.file)
		} else if err != nil {
			return err
		}
		switch err := s.keeps(string(record), "api/"+s.file, ""); {
		case err != nil:
			return err
		case string(record) == s.text:
			return nil
		case how == checking:
			return fmt.Errorf("api/%s lacks something new: run make api, and commit it", s.file)
		}
	}
	return os.WriteFile(path, []byte(s.text), 0o666)
}
