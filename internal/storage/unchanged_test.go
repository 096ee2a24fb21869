package storage

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAFileMustNotChangeWhileItIsRead(t *testing.T) {
	places := (&Store{FS: OS{}}).Places(&testMeter{t: t, limit: 1 << 30})
	old := strings.Repeat("old\n", streamBuffer)
	opened := func(path string) *os.File {
		file := sure(os.Open(path))
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	byName := func(path string) *Input { return sure(places.Open(t.Context(), &Member{Path: path})) }
	for way, open := range map[string]func(string) *Input{
		"by name":    byName,
		"redirected": func(path string) *Input { return sure(Stream(path, opened(path))) },
		"shared":     func(path string) *Input { return sure(Stream(path, Share(opened(path)))) },
		"decoded": func(path string) *Input {
			in := byName(path)
			in.Decode("copy", func(raw io.Reader) (io.Reader, error) { return raw, nil })
			return in
		},
	} {
		for change, content := range map[string]string{"rewritten": strings.ReplaceAll(old, "old", "new"), "grown": old + "x", "shrunk": "x", "left": ""} {
			path := filepath.Join(t.TempDir(), "a.csv")
			must(t, os.WriteFile(path, []byte(old), 0o600))
			must(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
			in, buffer := open(path), make([]byte, len(old))
			sure(in.Fill(t.Context(), buffer[:10], 0))
			if content != "" {
				must(t, os.WriteFile(path, []byte(content), 0o600))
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
	must(t, os.WriteFile(member.Path, []byte("old"), 0o600))
	must(t, os.Chtimes(member.Path, time.Time{}, time.Unix(1e9, 0)))
	sure(places.Open(t.Context(), member)).Close()
	must(t, os.WriteFile(member.Path, []byte("new"), 0o600))
	if _, err := places.Open(t.Context(), member); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("got %v", err)
	}
}
