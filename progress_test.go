package tenon_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon"
)

// heldUp is a writer that takes nothing until it is released.
type heldUp chan struct{}

func (h heldUp) Write(data []byte) (int, error) {
	<-h
	return len(data), nil
}

func TestProgress(t *testing.T) {
	rows := "n\n" + strings.Repeat("1234567\n", 300_000)
	path := t.TempDir() + "/in.csv"
	if _, err := new(tenon.DB).ScanReader(strings.NewReader(rows), tenon.ReadOptions{}).Write(t.Context(), path, tenon.WriteOptions{}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		step  string
		known bool
		query func(*tenon.DB) tenon.Query
	}{
		{"reading " + path, true, func(db *tenon.DB) tenon.Query { return db.Scan(path, tenon.ReadOptions{}) }},
		{"reading " + path + "*", true, func(db *tenon.DB) tenon.Query { return db.Scan(path+"*", tenon.ReadOptions{}) }},
		{"reading input", false, func(db *tenon.DB) tenon.Query {
			return db.ScanReader(inOrder{strings.NewReader(rows)}, tenon.ReadOptions{})
		}},
		{"sort", true, func(db *tenon.DB) tenon.Query {
			return db.Scan(path, tenon.ReadOptions{}).Sort(tenon.SortKey{Column: "n"})
		}},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			var seen tenon.Progress
			var once sync.Once
			out := make(heldUp)
			db := tenon.New(tenon.Config{Threads: 1, Progress: func(p tenon.Progress) {
				if p.Rows > 0 && (c.step != "sort" || p.Step == c.step) {
					once.Do(func() { seen = p; close(out) })
				}
			}})
			if _, err := c.query(db).Encode(t.Context(), out, tenon.WriteOptions{}); err != nil {
				t.Fatal(err)
			}
			if seen.Step != c.step || seen.Done >= 1 || (seen.Done > 0) != c.known {
				t.Errorf("got %+v, want a part of %q", seen, c.step)
			}
		})
	}
}
