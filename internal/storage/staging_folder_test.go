package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func namesIn(t *testing.T, dir string) []string {
	t.Helper()
	names, err := OS{}.Names(dir, 0)
	must(t, err)
	return slices.Sorted(slices.Values(names))
}

// abandoned makes a folder like the staging folder of a run that was killed.
func abandoned(t *testing.T, dir string) {
	t.Helper()
	must(t, os.Mkdir(dir, 0o777))
	must(t, os.WriteFile(filepath.Join(dir, lockName), nil, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "1"), nil, 0o600))
}

func TestOnlyThisMachinesAbandonedStagesAreCleared(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "mine")
	foreign, link := randomName(hiddenPrefix+"machine2-"), randomName(stagingPrefix())
	for _, path := range []string{filepath.Join(dir, randomName(stagingPrefix())), filepath.Join(dir, foreign), filepath.Join(dir, ".tenon-notes"), elsewhere} {
		abandoned(t, path)
	}
	must(t, os.Symlink(elsewhere, filepath.Join(dir, link)))
	(&Store{FS: OS{}}).sweep(filepath.Join(dir, "new", "out.csv"))
	if got := namesIn(t, dir); !slices.Equal(got, []string{link, foreign, ".tenon-notes"}) || len(namesIn(t, elsewhere)) != 2 {
		t.Errorf("left %q, and %q behind the link", got, namesIn(t, elsewhere))
	}
}

// meagre is a file system with no locks and no links.
type meagre struct{ OS }

type lockless struct{ File }

func (lockless) Lock() error { return errors.ErrUnsupported }

func (meagre) Link(_, _ string) error { return errors.ErrUnsupported }

func (m meagre) OpenFile(path string, flag int, mode fs.FileMode) (File, error) {
	file, err := m.OS.OpenFile(path, flag, mode)
	return lockless{file}, err
}

func TestAStageThatCannotBeLockedIsNotTakenForAbandoned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.csv")
	out, err := (&Store{FS: meagre{}}).Create(t.Context(), path, false)
	must(t, err)
	(&Store{FS: OS{}}).sweep(path)
	must(t, Commit(t.Context(), out))
	if out.Discard(); !slices.Equal(namesIn(t, filepath.Dir(path)), []string{"out.csv"}) {
		t.Errorf("left %q", namesIn(t, filepath.Dir(path)))
	}
}

func TestAFileThatArrivesMeanwhileIsNotOverwritten(t *testing.T) {
	for _, files := range []FS{OS{}, meagre{}} {
		path := filepath.Join(t.TempDir(), "out.csv")
		out, err := (&Store{FS: files}).Create(t.Context(), path, false)
		must(t, err)
		must(t, os.WriteFile(path, []byte("theirs"), 0o666))
		err = Commit(t.Context(), out)
		out.Discard()
		if content, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(content) != "theirs" {
			t.Errorf("%T: got %v, and the file has %q", files, err, content)
		}
	}
}

func TestFilesWithinAFolderShareOneStage(t *testing.T) {
	dir := t.TempDir()
	places := (&Store{FS: OS{}}).Places(&testMeter{t: t, limit: 1 << 30})
	for name := range strings.FieldsSeq("a b c") {
		must(t, os.Mkdir(filepath.Join(dir, name), 0o777))
		out, err := places.CreateWithin(t.Context(), dir, filepath.Join(dir, name, "part.csv"))
		must(t, err)
		must(t, out.Seal())
		if staged := namesIn(t, filepath.Join(dir, name)); len(staged) > 0 {
			t.Errorf("%s has %q", name, staged)
		}
	}
	if places.Close(); len(namesIn(t, dir)) != 3 {
		t.Errorf("left %q", namesIn(t, dir))
	}
}
