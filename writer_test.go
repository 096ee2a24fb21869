package tenon_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon"
)

func TestAWriterIsHandedTables(t *testing.T) {
	db, folder := new(tenon.DB), t.TempDir()
	path, table := filepath.Join(folder, "out.parquet"), newTable(column("n", []int{1, 2}))
	w := db.NewWriter(t.Context(), path, tenon.WriteOptions{})
	same(t, "errors", errors.Join(w.Write(table), w.Write(table)), nil)
	same(t, "early", errors.Is(errorOf(os.Stat(path)), os.ErrNotExist), true)
	same(t, "rows", must(w.Commit()).Rows, int64(4))
	w.Abort()
	failsWith(t, w.Write(table), "committed or aborted")

	w = db.NewWriter(t.Context(), path, tenon.WriteOptions{})
	same(t, "error", w.Write(table), nil)
	w.Abort()
	failsWith(t, errorOf(w.Commit()), "committed or aborted")

	ctx, cancel := context.WithCancel(t.Context())
	w = db.NewWriter(ctx, path, tenon.WriteOptions{})
	same(t, "error", w.Write(table), nil)
	cancel()
	same(t, "given up", errors.Is(errorOf(w.Commit()), context.Canceled), true)
	w = db.NewWriter(t.Context(), path, tenon.WriteOptions{})
	failsWith(t, errors.Join(w.Write(table), w.Write(newTable(column("s", []string{"a"}))), w.Write(table), errorOf(w.Commit())), "table 2 is")
	same(t, "file", lines(must(db.Scan(path, tenon.ReadOptions{}).Collect(t.Context()))), "1 2 1 2")
	same(t, "files", len(must(os.ReadDir(folder))), 1)
}
