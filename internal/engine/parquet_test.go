package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func drawTypedTable(t *rapid.T) (tab table, types []string) {
	types = rapid.SliceOfN(rapid.SampledFrom(typeNames()), 1, 6).Draw(t, "types")
	var names []string
	var values [][]string
	for i, name := range types {
		names, values = append(names, fmt.Sprint("c", i)), append(values, typedValues[name])
	}
	return drawTable(t, names, values), types
}

func TestParquetKeepsValuesAndTypes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tab, types := drawTypedTable(t)
		file := typed(tab.csv(), types...)
		for range 2 { // the second time, the writer gets dictionaries
			compression := rapid.SampledFrom([]string{"snappy", "zstd", "gzip", "none"}).Draw(t, "compression")
			content := encode(t, drawSettings(t), file, spec.Write{Format: "parquet", Compression: compression})
			equal(t, "rows", encode(t, drawSettings(t), scan(content, spec.Read{}), spec.Write{}), tab.csv())
			schema, err := engine.New(spec.Settings{}, storage.OS{}).Schema(context.Background(), scan(content, spec.Read{}))
			equal(t, "error", err, nil)
			for i, field := range schema {
				equal(t, "type", field.Type.String(), types[i])
			}
			file = scan(content, spec.Read{})
		}
	})
}

func TestDamagedParquetIsRefusedCleanly(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tab, types := drawTypedTable(t)
		content := encode(t, drawSettings(t), typed(tab.csv(), types...), spec.Write{Format: "parquet", Compression: "none"})
		settings, options := spec.Settings{MemoryLimit: 64 << 20}, spec.Read{Format: "parquet"}
		_, _, err := tryEncode(settings, scan(content[:rapid.IntRange(0, len(content)-1).Draw(t, "cut")], options), spec.Write{})
		_ = failure(t, err, spec.DataError)
		for range 20 {
			damaged := []byte(content)
			damaged[rapid.Uint32().Draw(t, "at")*2654435761%uint32(len(damaged))] = rapid.Byte().Draw(t, "byte")
			_, _, err := tryEncode(settings, scan(string(damaged), options), spec.Write{})
			if e, ok := errors.AsType[*spec.Error](err); err != nil && (!ok || e.Kind != spec.DataError) {
				t.Fatalf("%v", err)
			}
		}
	})
}

// The last cell overturns the guess made from the first rows, in the result and in a side file alike.
func TestEveryCellDecidesAType(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom([]struct{ usual, last, usualOut, lastOut string }{
			{"1", "2", "1", "2"}, {"1", "1.75", "1.0", "1.75"}, {"1", "007", "1", "007"}, {"", "5", "", "5"},
			{"1.5", "0.12345678901234567891", "1.50000000000000000000", "0.12345678901234567891"},
			{"2024-01-01", "soon", "2024-01-01", "soon"}, {"1", `""`, "1", `""`}, {"a", "\xff", "a", "\xff"},
		}).Draw(t, "case")
		n, settings := rapid.IntRange(1, 200).Draw(t, "rows"), drawSettings(t)
		out, lost := filepath.Join(dir, "out.parquet"), filepath.Join(dir, "lost.parquet")
		join := &spec.Join{
			Left: typed("k,v\n" + strings.Repeat("a,"+c.usual+"\n", n) + "a," + c.last + "\n"), Right: typed("k\nb\n"),
			Kind: spec.Anti, Keys: []spec.Key{{Left: "k", Right: "k"}}, UnmatchedLeft: &spec.Output{Path: lost},
		}
		report, err := engine.New(settings, storage.OS{}).Run(context.Background(), spec.Job{Query: join, Output: &spec.Output{Path: out}})
		equal(t, "error", err, nil)
		equal(t, "count", report.Rows, int64(n+1))
		for _, path := range []string{out, lost} {
			equal(t, path, encode(t, settings, &spec.Scan{Path: path}, spec.Write{}),
				"k,v\n"+strings.Repeat("a,"+c.usualOut+"\n", n)+"a,"+c.lastOut+"\n")
		}
		entries, _ := os.ReadDir(dir)
		equal(t, "files", len(entries), 2)
	})
}

func TestBoundsSkipRowGroupsAndChangeNoRow(t *testing.T) {
	t.Parallel()
	text := "k,day\n"
	for i := range 400 {
		text += fmt.Sprintf("%d,2024-%02d-01\n", i, 1+i/40)
	}
	file := encode(t, spec.Settings{BatchRows: 10, RowGroupRows: 20}, typed(text, "int64", "date"), spec.Write{Format: "parquet"})
	rapid.Check(t, func(t *rapid.T) {
		k, kind := rapid.IntRange(0, 399).Draw(t, "key"), rapid.SampledFrom(kinds).Draw(t, "kind")
		where := rapid.SampledFrom([]string{"true", "day = '2024-03-01'", "'2024-05-01' <= day", "k < 100 or k is null", "k < 99.5", "k <> 7"}).Draw(t, "where")
		swap, settings := rapid.Bool().Draw(t, "swap"), drawSettings(t)
		settings.ForceSpills = false
		query := func(large spec.Query) spec.Query {
			small := viaParquet(t, settings, typed(fmt.Sprintf("k\n%d\n%d\n", k, k+30), "int64"))
			join := &spec.Join{Left: large, Right: small, Kind: kind, Keys: []spec.Key{{Left: "k", Right: "k"}}}
			if swap && kind != spec.Semi && kind != spec.Anti {
				join.Left, join.Right = small, large
			}
			return &spec.Filter{Input: join, Where: spec.Expression{Text: where}}
		}
		got, report, err := tryEncode(settings, query(scan(file, spec.Read{})), spec.Write{})
		equal(t, "error", err, nil)
		equal(t, "rows", got, encode(t, settings, query(typed(text, "int64", "date")), spec.Write{}))
		read := report.Joins[0].Left.Rows + report.Joins[0].Right.Rows
		equal(t, "marked as cut short", report.Joins[0].Partial, read < 402)
		if strings.Contains(where, "day") || kind == spec.Inner && !swap && !settings.PreferReorder {
			equal(t, "skipped", read < 402, true)
		}
	})
}

func TestDeclaredOrderIsMergedAndSkipped(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		kind, descending := rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.Bool().Draw(t, "descending")
		var files [2]string
		for side := range files {
			text := fmt.Sprintf("k,v%d\n", side)
			for i := range 100 {
				text += fmt.Sprintf("%d,%d\n", i*37%100/2+30*side, i)
			}
			sort := &spec.Sort{Input: typed(text, "int32"), Keys: []spec.SortKey{{Column: "k", Descending: descending}}}
			files[side] = encode(t, spec.Settings{BatchRows: 7, RowGroupRows: 7}, sort, spec.Write{Format: "parquet"})
		}
		join := func(algorithm spec.Algorithm) spec.Query {
			return &spec.Join{
				Left: scan(files[0], spec.Read{}), Right: scan(files[1], spec.Read{}), Kind: kind, Keys: []spec.Key{{Left: "k", Right: "k"}},
				Algorithm: algorithm,
			}
		}
		got, report, err := tryEncode(drawSettings(t), join(spec.MergeJoin), spec.Write{})
		equal(t, "error", err, nil)
		equal(t, "rows", got, encode(t, spec.Settings{}, join(spec.HashJoin), spec.Write{}))
		equal(t, "skipped", report.Joins[0].Partial, kind != spec.Full)
	})
}
