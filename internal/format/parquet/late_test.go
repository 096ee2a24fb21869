package parquet

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// sifted returns the first column's cells by their row numbers, and how many rows were dropped. If random is not nil, a test that
// reads no column keeps up to a third of the rows.
func sifted(env format.Env, file []byte, random *rand.Rand) (cells map[int64]string, dropped int64, err error) {
	const enough = 1 << 16
	defer env.Pool.Close()
	in := must(storage.Stream("in", bytes.NewReader(file)))
	defer in.Close()
	table, err := open(context.Background(), env, in, spec.Read{})
	if err != nil || len(table.Schema()) == 0 {
		return nil, 0, err
	}
	request := format.Request{Columns: []int{0}}
	choose := format.Select(func(batch *column.Batch) (rows []uint32, _ error) {
		for row := range batch.Len {
			if len(rows) < batch.Len/3 && random.IntN(3) == 0 {
				rows = append(rows, uint32(row))
			}
		}
		return rows, nil
	})
	if random != nil {
		request.Filters = format.Filters{{Test: &format.Test{Start: func() format.Select { return choose }}, Dropped: func(n int64, _ bool) { dropped += n }}}
	}
	source, err := table.Scan(request)
	if err != nil {
		return nil, 0, err
	}
	reader, cells := source.Reader(), map[int64]string{}
	defer reader.Close()
	for err == nil && len(cells)+int(dropped) < enough && must(reader.Claim(context.Background())) {
		err = reader.Read(func(batch *column.Batch) error {
			for row := range batch.Len {
				cells[batch.Locate(row).Row] = string(column.AppendJSON(nil, batch.Columns[0], row))
			}
			return nil
		})
	}
	return cells, dropped, err
}

func TestRowsThatPassATestKeepTheirValuesAndPlaces(t *testing.T) {
	files, random, picked := craftedFiles(), rand.New(rand.NewPCG(1, 2)), 0
	for name, file := range files {
		all, _, _ := sifted(newEnv(100, 100), file, nil)
		for i := range 40 {
			some, dropped, err := sifted(newEnv(3+i%4, 100), file, random)
			if err != nil || len(some)+int(dropped) != len(all) {
				t.Fatalf("%s: %d rows passed and %d were dropped, of %d: %v", name, len(some), dropped, len(all), err)
			}
			for row, cell := range some {
				if picked++; cell != all[row] {
					t.Fatalf("%s: row %d is %s, want %s", name, row, cell, all[row])
				}
			}
		}
	}
	if picked == 0 {
		t.Fatal("no row passed")
	}
}
