package tenon_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon"
)

func TestWritePartsDealsRowsOut(t *testing.T) {
	folder, rows := filepath.Join(t.TempDir(), "parts"), new(tenon.DB).From(newTable(column("n", []int{1, 2, 3})))
	same(t, "rows", must(rows.WriteParts(t.Context(), folder, tenon.PartOptions{Parts: 2}, tenon.WriteOptions{})).Rows, int64(3))
	for name, want := range map[string]string{"part-00000.csv": "n\n1\n3\n", "part-00001.csv": "n\n2\n"} {
		same(t, name, string(must(os.ReadFile(filepath.Join(folder, name)))), want)
	}
	failsWith(t, errorOf(rows.WriteParts(t.Context(), folder, tenon.PartOptions{Parts: 2}, tenon.WriteOptions{})), "set WriteOptions.Overwrite")
}
