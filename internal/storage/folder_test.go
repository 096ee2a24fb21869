package storage

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFolderThatHoldsAnInputIsKeptHoweverItIsNamed(t *testing.T) {
	dir := t.TempDir()
	data := filepath.Join(dir, "real", "data")
	must(t, os.MkdirAll(data, 0o777))
	must(t, os.WriteFile(filepath.Join(data, "in.csv"), []byte("a\n"), 0o666))
	must(t, os.Symlink("real", filepath.Join(dir, "link")))
	t.Chdir(filepath.Join(dir, "link"))
	open, err := os.Open("data/in.csv")
	must(t, err)
	defer func() { must(t, open.Close()) }()
	store := &Store{FS: OS{}}
	for _, folder := range []string{"data", data, "../real/data/", filepath.Join(dir, "link", "data")} {
		for _, input := range []*spec.Scan{{Path: "data/in.csv"}, {Path: filepath.Join(data, "in.csv")}, {Path: "standard input", Reader: open}} {
			if _, err := store.CreateFolder(folder, true, []*spec.Scan{input}); err == nil {
				t.Errorf("%s would be replaced, though it holds %s", folder, input.Path)
			}
		}
	}
	if _, err := store.CreateFolder(filepath.Join(dir, "real"), true, nil); err == nil {
		t.Error("the working folder would be replaced")
	}
	out, err := store.CreateFolder("dat", true, []*spec.Scan{{Path: "data/in.csv"}})
	must(t, err)
	out.Discard()
}

func TestAnEmptyFolderKeepsItsModeAndWhatArrivesMeanwhile(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "parts")
	must(t, os.Mkdir(folder, 0o700))
	before, err := os.Stat(folder)
	must(t, err)
	store := &Store{FS: OS{}}
	out, err := store.CreateFolder(folder, false, nil)
	must(t, err)
	must(t, Commit(t.Context(), out))
	out.Discard()
	if after, err := os.Stat(folder); err != nil || after.Mode() != before.Mode() {
		t.Errorf("got %v, %v; want the mode %v", after, err, before.Mode())
	}

	out, err = store.CreateFolder(folder, false, nil)
	must(t, err)
	defer out.Discard()
	mine := filepath.Join(folder, "mine.txt")
	must(t, os.WriteFile(mine, nil, 0o666))
	if Commit(t.Context(), out) == nil {
		t.Error("the folder was replaced")
	}
	_, err = os.Stat(mine)
	must(t, err)
}
