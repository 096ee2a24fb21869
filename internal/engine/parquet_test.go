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

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

var parquetCompressions = []string{"snappy", "zstd", "gzip", "lz4", "brotli", "none"}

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
			compression := rapid.SampledFrom(parquetCompressions).Draw(t, "compression")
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

func drawParquetType(t *rapid.T, depth int) column.Type {
	switch rapid.IntRange(0, 3*min(depth, 1)).Draw(t, "shape") {
	case 1:
		return column.ListOf(drawParquetType(t, depth-1))
	case 2:
		return column.StructOf(column.Field{Name: "a", Type: drawParquetType(t, depth-1)}, column.Field{Name: "b", Type: drawParquetType(t, depth-1)})
	case 3:
		return column.MapOf(column.Of(column.Int16), drawParquetType(t, depth-1))
	}
	return rapid.SampledFrom([]column.Type{
		{Kind: column.Bool}, {Kind: column.Int64}, {Kind: column.Text}, {Kind: column.String}, {Kind: column.Duration, Unit: column.Milli},
	}).Draw(t, "type")
}

// drawParquetVector returns n rows, whose lists share and skip elements, and which have values under their nulls.
func drawParquetVector(t *rapid.T, of column.Type, n int, nulls bool) *column.Vector {
	var b column.Builder
	v := b.Start(of, n)
	const elements = 6
	for i, member := range of.Fields {
		if of.Kind == column.Struct {
			v.Children = append(v.Children, drawParquetVector(t, member.Type, n, nulls || i > 0))
		} else {
			v.Children = append(v.Children, drawParquetVector(t, member.Type, elements, of.Kind == column.List))
		}
	}
	for i := range n {
		switch x := rapid.IntRange(0, elements).Draw(t, "value"); {
		case of.Kind.HasViews():
			b.SetBytes(i, []byte(strings.Repeat("text", x)))
		case of.Kind == column.List || of.Kind == column.Map:
			column.Values[column.Span](v)[i] = column.Span{Start: uint32(x), Len: rapid.Uint32Range(0, uint32(elements-x)).Draw(t, "length")}
		case of.Kind == column.Bool:
			b.SetInt(i, int64(x%2))
		case of.Kind != column.Struct:
			b.SetInt(i, int64(x))
		}
		if nulls && rapid.IntRange(0, 4).Draw(t, "null") == 4 {
			b.Validity().Clear(i)
		}
	}
	if b.Finish(); !of.Kind.IsNested() && n > 0 && rapid.Bool().Draw(t, "dictionary") {
		return gather.Refer(new(column.Builder), v, gather.Range(nil, 0, n), nil)
	}
	return v
}

func TestParquetKeepsNestedValues(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		of, n := column.StructOf(column.Field{Name: "s", Type: drawParquetType(t, 3)}), rapid.IntRange(0, 70).Draw(t, "rows")
		if rapid.Bool().Draw(t, "bare") && of.Element().Kind != column.Text {
			of = of.Element()
		}
		var rows spec.Query = &spec.Values{
			Schema: column.Schema{{Name: "v", Type: of}}, Rows: &column.Batch{Len: n, Columns: []*column.Vector{drawParquetVector(t, of, n, true)}},
		}
		want := encode(t, spec.Settings{}, rows, spec.Write{})
		for range 2 {
			content := encode(t, drawSettings(t), rows, spec.Write{Format: "parquet", Compression: rapid.SampledFrom([]string{"none", "lz4"}).Draw(t, "compression")})
			equal(t, "rows", encode(t, drawSettings(t), scan(content, spec.Read{}), spec.Write{}), want)
			schema, err := engine.New(spec.Settings{}, storage.OS{}).Schema(context.Background(), scan(content, spec.Read{}))
			equal(t, "error", err, nil)
			equal(t, "type", schema[0].Type.Equal(of.Declared()), true)
			rows = scan(content, spec.Read{})
		}
	})
}

func TestParquetRefusesWhatItCannotHold(t *testing.T) {
	t.Parallel()
	number := column.Field{Name: "n", Type: column.Of(column.Int8)}
	nullKey, notText := column.NewAppender(column.MapOf(number.Type, number.Type)), column.NewAppender(column.ListOf(column.Of(column.Text)))
	nullKey.Child(0).Null()
	nullKey.Close()
	notText.Child(0).Bytes([]byte{0xff})
	notText.Close()
	for want, v := range map[string]*column.Vector{
		"null key": nullKey.Finish(), "not UTF-8": notText.Finish(),
		"without members": new(column.Builder).Nulls(column.ListOf(column.StructOf()), 1), "repeated": new(column.Builder).Nulls(column.StructOf(number, number), 1),
	} {
		rows := &spec.Values{Schema: column.Schema{{Name: "v", Type: v.Type}}, Rows: &column.Batch{Len: 1, Columns: []*column.Vector{v}}}
		_, _, err := tryEncode(spec.Settings{}, rows, spec.Write{Format: "parquet"})
		e := failure(t, err, diag.DataError)
		equal(t, e.Error(), e.Column == "v" && strings.Contains(e.Problem.String(), want), true)
	}
}

func TestDamagedParquetIsRefusedCleanly(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tab, types := drawTypedTable(t)
		content := encode(t, drawSettings(t), typed(tab.csv(), types...), spec.Write{Format: "parquet", Compression: "none"})
		settings, options := spec.Settings{MemoryLimit: 64 << 20}, spec.Read{Format: "parquet"}
		_, _, err := tryEncode(settings, scan(content[:rapid.IntRange(0, len(content)-1).Draw(t, "cut")], options), spec.Write{})
		_ = failure(t, err, diag.DataError)
		for range 20 {
			damaged := []byte(content)
			damaged[rapid.Uint32().Draw(t, "at")*2654435761%uint32(len(damaged))] = rapid.Byte().Draw(t, "byte")
			_, _, err := tryEncode(settings, scan(string(damaged), options), spec.Write{})
			if e, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || e.Kind != diag.DataError) {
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
			{"2024-01-01", "soon", "2024-01-01", "soon"}, {"1", `""`, "1", ""}, {"a", `""`, "a", `""`}, {"a", "\xff", "a", "\xff"},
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
		if strings.Contains(where, "day") && !settings.NoOptimizer || kind == spec.Inner && !swap && !settings.PreferReorder {
			equal(t, "skipped", read < 402, true)
		}
	})
}

func TestNoRowGroupIsSkippedThatOtherRowsDependOn(t *testing.T) {
	t.Parallel()
	file := encode(t, spec.Settings{BatchRows: 1, RowGroupRows: 1}, typed("id,j\n1,3\n2,2\n3,1\n", "int64", "int64"), spec.Write{Format: "parquet"})
	for _, settings := range []spec.Settings{{}, {NoOptimizer: true}} {
		// A row's partner would come out with nulls.
		full := &spec.Join{Left: scan(file, spec.Read{}), Right: scan(file, spec.Read{}), Kind: spec.Full, Keys: []spec.Key{{Left: "id", Right: "j"}}}
		divided := &spec.Select{Input: full, Columns: spec.Expression{Text: "id, 10 // coalesce(id, 0) as q"}}
		equal(t, "rows", encode(t, settings, &spec.Filter{Input: divided, Where: spec.Expression{Text: "id < 2"}}, spec.Write{}), "id,q\n1,10\n")
		// The one cell that is no time decides the order, though its row is dropped afterwards.
		times := typed("id,t\n1,2024-01-01T12:00:00+05:00\n2,2024-01-01T09:00:00+00:00\n3,7\n", "int64")
		sorted := &spec.Sort{Input: &spec.Join{Left: scan(file, spec.Read{}), Right: times, Keys: []spec.Key{{Left: "id", Right: "id"}}}, Keys: []spec.SortKey{{Column: "t"}}}
		kept := &spec.Select{Input: &spec.Filter{Input: sorted, Where: spec.Expression{Text: "id < 3"}}, Columns: spec.Expression{Text: "id"}}
		equal(t, "order", encode(t, settings, kept, spec.Write{}), "id\n2\n1\n")
	}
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
