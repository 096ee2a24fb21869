package csv_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/csv"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// rewrite reads content in chunks of a size and writes it again. It also asks for each cell's plain spelling.
func rewrite(t *testing.T, content string, chunk int, options spec.Read) (string, error) {
	env := format.Env{
		Pool: memory.NewPool(memory.NewBudget(64 << 20)), Store: &storage.Store{FS: storage.OS{}},
		Settings: spec.Settings{Threads: 1, BatchRows: 3, MorselBytes: chunk},
	}
	defer env.Pool.Close()
	in, _ := storage.Stream("in", strings.NewReader(content))
	defer in.Close()
	table, err := csv.CSV().Open(t.Context(), env, in, options)
	if err != nil {
		return "", err
	}
	source, _ := table.Scan(format.Request{Columns: table.Schema().Positions()})
	var out strings.Builder
	var part format.Part
	var respeller column.Respeller
	reader, writer := source.Reader(), csv.CSV().Create(env, &out, table.Schema(), nil, spec.Write{})
	encoder := writer.Encoder()
	for claimed := true; claimed && err == nil; {
		if claimed, err = reader.Claim(t.Context()); claimed {
			err = reader.Read(func(batch *column.Batch) error {
				for i, v := range batch.Columns {
					_, _ = respeller.Values(table.Schema()[i].Type.Spelling, v, column.NumberStyles|column.DateStyles, nil)
				}
				return encoder.Encode(&part, batch)
			})
		}
	}
	if err == nil {
		err = writer.Write(&part)
	}
	return out.String(), err
}

// FuzzRead checks that any bytes give rows or a data error, and the same whatever the size of a chunk.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,\"x\"\"\ny\"\n\n,\n2,\n", "Report,,\r\n,,\r\na,b,c\r\n1,2,3\r\n  \r\n", "sep=;\na;b\n1.299,99;31.12.2024 3:04 PM\n1.500;1 Jan 2024",
		"a\tb\ncaf\xe9\t\x80\n", "\xff\xfea\x00,\x00b\x00\n\x00=\xd8\x00\xde,\x002\x00", "\ufeffa\n\n\"1,234\"\n\n", "a|b\né|\xff\n1\n",
	} {
		f.Add(seed, uint8(5), "")
	}
	f.Add("a,b\n20240229,\"Feb 1, 24\"\n", uint8(0), "YYYYMMDD")
	f.Fuzz(func(t *testing.T, content string, chunk uint8, dates string) {
		options := spec.Read{KeepEmptyRows: chunk&1 != 0, NoHeader: chunk&2 != 0}
		if _, err := column.ParseDatePattern(dates); err == nil {
			options.DateFormat = dates
		}
		whole, err := rewrite(t, content, 32<<10, options)
		if failure, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || failure.Kind != diag.DataError) {
			t.Fatalf("got %v, want a data error", err)
		}
		if cut, cutErr := rewrite(t, content, int(chunk)+1, options); cut != whole || (err == nil) != (cutErr == nil) {
			t.Fatalf("whole: %q, %v\nin chunks: %q, %v", whole, err, cut, cutErr)
		}
	})
}
