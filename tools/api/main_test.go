package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// change is an edit, and what must be said to be broken by it. With nothing, it only adds.
type change struct{ old, new, broken string }

// testChanges records the surface of some source, and then tries each change in each mode.
func testChanges(t *testing.T, source string, of func(source string) surface, changes []change) {
	for _, c := range changes {
		folder := t.TempDir()
		expect := func(s surface, how mode, want string) {
			t.Helper()
			if err := s.reconcile(folder, how); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%q to %q, in mode %d: got %v, want %q", c.old, c.new, how, err, want)
			}
		}
		before, after := of(source), of(strings.Replace(source, c.old, c.new, 1))
		expect(before, checking, "is missing")
		expect(before, breaking, "")
		expect(before, checking, "")
		if c.broken == "" {
			expect(after, checking, "run make api")
			expect(after, adding, "")
		} else {
			expect(after, checking, c.broken)
			expect(after, adding, c.broken)
			if record, _ := os.ReadFile(filepath.Join(folder, before.file)); string(record) != before.text {
				t.Errorf("%q to %q was recorded", c.old, c.new)
			}
			expect(after, breaking, "")
		}
		expect(after, checking, "")
	}
}

func TestGoAPI(t *testing.T) {
	const source = `package p
		type Kind string
		const Left Kind = "left"
		const Most = 1 << 40
		type Key struct { Name string; hidden int }
		type Options struct { Key; On []Key }
		func (o *Options) Run(rows int64) error
		func Frame[D int | float64](d D) Key { return Key{} }`
	testChanges(t, source, func(source string) surface {
		checked, err := typeCheck("p", source, nil)
		if err != nil {
			t.Fatal(err)
		}
		s, err := surfaceOf(checked)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}, []change{
		{"On []Key", "On []Key; By []string", ""},
		{"const Most", "const Least, Most2 = 0, 1; const Most", ""},
		{"int | float64", "int | int32 | float64", ""},
		{"On []Key", "By []Key", "Options.On: removed"},
		{`"left"`, `"lhs"`, "Left: value changed"},
		{"rows int64", "rows int", "Run: changed"},
		{"hidden int", "hidden []int", "Key: old is comparable, new is not"},
		{"int | float64", "int", "Frame: changed"},
		{"{ Key;", "{", "Options.Key: removed"},
	})
}

func TestFlags(t *testing.T) {
	testChanges(t, "--by is text\tgroup sort\n", func(text string) surface { return factSurface("flags.txt", text) }, []change{
		{"group", "fill group", ""},
		{"group ", "", "group --by is text"},
		{"text", "a list", "sort --by is text"},
	})
}

func TestPipelineKeys(t *testing.T) {
	const source = `{"additionalProperties": false, "properties": {"steps": {"type": "array", "items": {"type": "object", "properties": {
		"format": {"type": "string", "enum": ["csv", "tsv"], "default": "csv"}}}}}}`
	testChanges(t, source, func(source string) surface {
		var s schema
		if err := json.Unmarshal([]byte(source), &s); err != nil {
			t.Fatal(err)
		}
		return factSurface("pipeline.txt", strings.Join(s.facts(""), "\n"))
	}, []change{
		{`"tsv"`, `"tsv", "orc"`, ""},
		{`"string"`, `["string", "array"]`, ""},
		{`, "tsv"`, "", `steps[].format may be "tsv"`},
		{`"default": "csv"`, `"default": "tsv"`, `is by default "csv"`},
		{`"format"`, `"form"`, "steps[].format may be of type string"},
	})
}

func TestAReleasedRecordCannotBeRewritten(t *testing.T) {
	root := t.TempDir()
	git := func(args ...string) {
		t.Helper()
		if _, err := printed(root, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...); err != nil {
			t.Fatal(err)
		}
	}
	released, changed := factSurface("flags.txt", "--by is text\n"), factSurface("flags.txt", "--by is a list\n")
	if err := errors.Join(os.Mkdir(filepath.Join(root, "api"), 0o777), released.reconcile(filepath.Join(root, "api"), breaking)); err != nil {
		t.Fatal(err)
	}
	git("init", "-q")
	git("add", ".")
	git("commit", "-qm", "Record")
	git("tag", "release")
	for _, c := range []struct {
		surface                  surface
		release, changelog, want string
	}{
		{released, "release", "", ""},
		{factSurface("new.txt", ""), "release", "", ""},
		{changed, "release", "`--by` has changed", "--by is text"},
		{changed, "release", "No longer so: `--by is text`", ""},
		{released, "absent", "", "cannot be read"},
	} {
		if err := os.WriteFile(filepath.Join(root, "CHANGELOG.md"), []byte(c.changelog), 0o666); err != nil {
			t.Fatal(err)
		}
		if err := c.surface.keepsRelease(root, c.release); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q at %s, with the changelog %q: got %v, want %q", c.surface.text, c.release, c.changelog, err, c.want)
		}
	}
}
