package storage

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAFileMustNotChangeWhileItIsRead(t *testing.T) {
	places := (&Store{FS: OS{}}).Places(&testMeter{t: t, limit: 1 << 30})
	old := strings.Repeat("old\n", streamBuffer)
	opened := func(path string) *os.File {
		file := must(os.Open(path))
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	byName := func(path string) *Input { return must(places.Open(t.Context(), &Member{Path: path})) }
	for way, open := range map[string]func(string) *Input{
		"by name":    byName,
		"redirected": func(path string) *Input { return must(Stream(path, opened(path))) },
		"shared":     func(path string) *Input { return must(Stream(path, Share(opened(path)))) },
		"decoded": func(path string) *Input {
			in := byName(path)
			in.Decode("copy", func(raw io.Reader) (io.Reader, error) { return raw, nil })
			return in
		},
	} {
		for change, content := range map[string]string{"rewritten": strings.ReplaceAll(old, "old", "new"), "grown": old + "x", "shrunk": "x", "left": ""} {
			path := filepath.Join(t.TempDir(), "a.csv")
			if must(0, os.WriteFile(path, []byte(old), 0o600)); os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)) != nil {
				t.Fatal("the file cannot be given an earlier time")
			}
			in, buffer := open(path), make([]byte, len(old))
			must(in.Fill(t.Context(), buffer[:10], 0))
			if content != "" {
				must(0, os.WriteFile(path, []byte(content), 0o600))
			}
			_, err := in.Fill(t.Context(), buffer, 10)
			if in.Close(); (err != nil) != (content != "") || err != nil && !strings.Contains(err.Error(), "changed while") {
				t.Errorf("%s and %s: got %v", way, change, err)
			}
		}
	}
}

func TestAMemberMustNotChangeBetweenItsOpenings(t *testing.T) {
	places, member := (&Store{FS: OS{}}).Places(&testMeter{t: t, limit: 1 << 30}), &Member{Path: filepath.Join(t.TempDir(), "a.csv")}
	must(0, os.WriteFile(member.Path, []byte("old"), 0o600))
	must(0, os.Chtimes(member.Path, time.Time{}, time.Unix(1e9, 0)))
	must(places.Open(t.Context(), member)).Close()
	must(0, os.WriteFile(member.Path, []byte("new"), 0o600))
	if _, err := places.Open(t.Context(), member); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("got %v", err)
	}
}
