package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
)

// The other kind of archive is unpacked and run by tools/try-install.sh.
func TestZipHoldsItsFiles(t *testing.T) {
	files := []file{{"tenon.exe", 0o755, []byte("MZ")}, {"docs/joins.md", 0o644, []byte("# Joins")}}
	packed, err := zipped("tenon-v1", files)
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range files {
		got, err := fs.ReadFile(archive, "tenon-v1/"+want.name)
		if entry := archive.File[i]; !bytes.Equal(got, want.content) || entry.Mode() != want.mode || !entry.Modified.Equal(modified) {
			t.Errorf("%s: got %q, %v, %v and %v", want.name, got, entry.Mode(), entry.Modified, err)
		}
	}
}
