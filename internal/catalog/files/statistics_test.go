package files_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

const (
	rows    = 200_000
	newYear = 1704067200 // of 2024
)

// known is a column, and the truth about it.
type known struct {
	name string
	cell func(row int, random *rand.Rand) string
	want catalog.ColumnStatistics
}

func numbers(distinct, nullShare, low, high float64) catalog.ColumnStatistics {
	return catalog.ColumnStatistics{Distinct: distinct, NullShare: nullShare, Ranged: true, Low: low, High: high, Numbers: true}
}

var columns = []known{
	{"id", func(row int, _ *rand.Rand) string { return strconv.Itoa(row + 1) }, numbers(rows, 0, 1, rows)},
	{"order", func(row int, _ *rand.Rand) string { return strconv.Itoa(row / 4 * 100) }, numbers(rows/4, 0, 0, rows*25)},
	{"shop", func(_ int, r *rand.Rand) string { return strconv.Itoa(r.IntN(3000) * 7) }, numbers(3000, 0, 0, 21000)},
	{"cycle", func(row int, _ *rand.Rand) string { return strconv.Itoa(row % 100) }, numbers(100, 0, 0, 99)},
	{"label", func(_ int, r *rand.Rand) string { return fmt.Sprint("kind ", r.IntN(20)) }, catalog.ColumnStatistics{Distinct: 20}},
	{"token", func(_ int, r *rand.Rand) string { return fmt.Sprintf("t%x", r.Uint64()) }, catalog.ColumnStatistics{Distinct: rows}},
	{"price", func(_ int, r *rand.Rand) string {
		if r.IntN(4) == 0 {
			return ""
		}
		return fmt.Sprintf("%d.%02d", r.IntN(20)-10, r.IntN(100))
	}, numbers(2000, 0.25, -11, 10)},
	{"day", func(row int, _ *rand.Rand) string {
		return time.Unix(newYear, 0).UTC().AddDate(0, 0, row*365%rows*365/rows).Format(time.DateOnly)
	}, catalog.ColumnStatistics{Distinct: 365, Ranged: true, Low: newYear, High: newYear + 364*column.SecondsPerDay}},
}

func knownText() string {
	var text strings.Builder
	random, cells := rand.New(rand.NewPCG(1, 2)), make([]string, len(columns))
	for row := -1; row < rows; row++ {
		for i, c := range columns {
			if cells[i] = c.name; row >= 0 {
				cells[i] = c.cell(row, random)
			}
		}
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileWith(t *testing.T, path, text string) *spec.Scan {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return &spec.Scan{Path: path}
}

type opened struct {
	*files.Table
	catalog *files.Catalog
	env     exec.Env
}

func open(t *testing.T, settings spec.Settings, scan *spec.Scan) opened {
	t.Helper()
	env, err := engine.New(settings, storage.OS{}).NewEnv(t.Context())
	must(t, err)
	places := env.Store.Places(env.Pool)
	c := files.New(env, places, new(diag.Notes), nil)
	t.Cleanup(func() {
		c.Release()
		c.CloseInputs()
		places.Close()
		env.Close()
	})
	table, err := c.Open(t.Context(), env, scan)
	must(t, err)
	return opened{table, c, env}
}

// allOf returns each column's statistics but for its cells, which cellsOf has.
func allOf(table catalog.Table) (all []catalog.ColumnStatistics) {
	for position := range table.Schema() {
		s := table.Statistics(position)
		s.Cells = nil
		all = append(all, s)
	}
	return all
}

func cellsOf(table catalog.Table) (all [][]string) {
	for position := range table.Schema() {
		var own []string
		if cells := table.Statistics(position).Cells; cells != nil {
			for row := range cells.Len {
				own = append(own, string(key.Order{}.Append(nil, cells, row)))
			}
		}
		all = append(all, own)
	}
	return all
}

// isNear allows a factor of two in the distinct values, and a twentieth in the rest.
func isNear(got, want catalog.ColumnStatistics) bool {
	slack := (want.High - want.Low) / 20
	return got.Distinct >= want.Distinct/2 && got.Distinct <= want.Distinct*2 && math.Abs(got.NullShare-want.NullShare) <= 0.05 &&
		got.Ranged == want.Ranged && got.Numbers == want.Numbers && math.Abs(got.Low-want.Low) <= slack && math.Abs(got.High-want.High) <= slack
}

func mustBeNear(t *testing.T, table catalog.Table, unsure ...string) {
	t.Helper()
	for _, c := range columns {
		got := table.Statistics(slices.Index(table.Schema().Names(), c.name))
		if !slices.Contains(unsure, c.name) && !isNear(got, c.want) {
			t.Errorf("%s: got %+v, and the truth is %+v", c.name, got, c.want)
		}
	}
}

func TestEstimatesAreNearTheTruth(t *testing.T) {
	dir, text, e := t.TempDir(), knownText(), engine.New(spec.Settings{}, storage.OS{})
	source := fileWith(t, filepath.Join(dir, "source.csv"), text)
	for _, c := range []struct {
		name    string
		options spec.Write
		unsure  []string // the columns whose sample misleads, since the files all begin with much the same values
	}{
		{name: "t.csv"},
		{name: "t.jsonl"},
		{name: "t.parquet"},
		{name: "groups.parquet", options: spec.Write{RowGroupRows: 20_000}},
		{name: "t.orc"},
		{name: "t.arrow", options: spec.Write{RowGroupRows: 10_000}},
		{name: "t.avro", options: spec.Write{RowGroupRows: 1000}},
		{name: "csv", options: spec.Write{PartitionBy: []string{"label"}}, unsure: []string{"order"}},
		{name: "parquet", options: spec.Write{PartitionBy: []string{"label"}, Format: "parquet"}, unsure: []string{"order"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(dir, c.name)
			_, err := e.Run(t.Context(), spec.Job{Query: source, Output: &spec.Output{Path: path, Options: c.options}})
			must(t, err)
			table := open(t, spec.Settings{}, &spec.Scan{Path: path})
			progress, peak := table.Progress(), table.env.Pool.Peak()
			mustBeNear(t, table, c.unsure...)
			if table.Progress() != progress || table.env.Pool.Peak() != peak {
				t.Error("the sample counted as the run's progress or memory")
			}
			odd := spec.Settings{Threads: 1, MemoryLimit: 2 << 20, BatchRows: 7, MorselBytes: 5000, RowGroupRows: 33}
			other := open(t, odd, &spec.Scan{Path: path})
			if got, want := allOf(other), allOf(table); !slices.Equal(got, want) || !reflect.DeepEqual(cellsOf(other), cellsOf(table)) {
				t.Errorf("other settings give %+v, and not %+v", got, want)
			}
		})
	}
	t.Run("memory", func(t *testing.T) {
		values, _, err := e.Collect(t.Context(), source)
		must(t, err)
		mustBeNear(t, catalog.NewValues(exec.Env{}, values))
	})
	t.Run("pipe", func(t *testing.T) {
		unread := strings.NewReader(text)
		table := open(t, spec.Settings{}, &spec.Scan{Path: "-", Reader: io.MultiReader(unread)})
		before := unread.Len()
		if id := table.Statistics(0); id.Ranged || !id.Numbers || id.Distinct < rows {
			t.Errorf("the first of some rising numbers give %+v", id)
		}
		if shop := table.Statistics(2); !isNear(shop, columns[2].want) {
			t.Errorf("the first of some random numbers give %+v", shop)
		}
		if unread.Len() != before {
			t.Error("more of the pipe was read")
		}
	})
}

func TestASmallTableIsDescribedExactly(t *testing.T) {
	for _, c := range []struct {
		cells   string
		options spec.Read
		want    catalog.ColumnStatistics
	}{
		{`3 -1.5 "3" _`, spec.Read{}, numbers(2, 0.25, -1.5, 3)},
		{"1 NA 5 1", spec.Read{}, numbers(2, 0.25, 1, 5)},
		{"1 ? 5 1", spec.Read{Nulls: []string{"?"}}, numbers(2, 0.25, 1, 5)},
		{"DE NA FR DE", spec.Read{}, catalog.ColumnStatistics{Distinct: 3}},
		{"007 008", spec.Read{}, catalog.ColumnStatistics{Distinct: 2}},
		{"a b 7", spec.Read{}, catalog.ColumnStatistics{Distinct: 3, Numbers: true}},
		{"1 2", spec.Read{Types: []spec.ColumnType{{Column: "a", Type: "text"}}}, catalog.ColumnStatistics{Distinct: 2}},
		{"1.299 2.500", spec.Read{DecimalComma: new(true)}, catalog.ColumnStatistics{Distinct: 2, Numbers: true}},
		{"1970-01-02 1970-01-01T00:00:01.5", spec.Read{}, catalog.ColumnStatistics{Distinct: 2, Ranged: true, Low: 1.5, High: 86400}},
		{"_ _", spec.Read{}, catalog.ColumnStatistics{NullShare: 1}},
		{"", spec.Read{}, catalog.ColumnStatistics{}},
	} {
		text := "a,other\n"
		for cell := range strings.FieldsSeq(c.cells) {
			text += strings.Trim(cell, "_") + ",filled\n"
		}
		scan := fileWith(t, filepath.Join(t.TempDir(), "t.csv"), text)
		scan.Options = c.options
		table := open(t, spec.Settings{}, scan)
		if got := allOf(table)[0]; got != c.want {
			t.Errorf("%s: got %+v, and not %+v", c.cells, got, c.want)
		}
		if notes := table.catalog.Notes(); notes != nil || table.Schema()[1].Type.Spelling.Wanted() {
			t.Errorf("%s: the sample left a trace; the notes are %q", c.cells, notes)
		}
	}
}

func TestASampleOutlastsQuotedLinesAndBadRows(t *testing.T) {
	text := []byte("id,remark\n")
	for row := range 20_000 {
		if text = fmt.Appendf(text, "%d,\"one, \"\"two\"\"\nthree\"\n", row); row%50 == 49 {
			text = append(text, "too,many,cells\n"...)
		}
	}
	table := open(t, spec.Settings{}, fileWith(t, filepath.Join(t.TempDir(), "t.csv"), string(text)))
	if got := table.Statistics(0); !isNear(got, numbers(20_000, 0, 0, 20_000)) {
		t.Errorf("got %+v", got)
	}
}

func TestAFolderCountsTheRowsThatLackAColumn(t *testing.T) {
	dir := t.TempDir()
	fileWith(t, filepath.Join(dir, "year=2020", "t.jsonl"), `{"a":1,"b":5}`)
	fileWith(t, filepath.Join(dir, "year=2024", "t.jsonl"), strings.Repeat(`{"a":2}`+"\n", 3))
	want := []catalog.ColumnStatistics{numbers(2, 0, 1, 2), numbers(1, 0.75, 5, 5), numbers(2, 0, 2020, 2024)}
	if got := allOf(open(t, spec.Settings{}, &spec.Scan{Path: dir})); !slices.Equal(got, want) {
		t.Errorf("got %+v, and not %+v", got, want)
	}
}

func TestSnapshotsHaveTheValuesOfOne(t *testing.T) {
	dir, text := t.TempDir(), []byte("customer\n")
	for row := range 30_000 {
		text = fmt.Appendf(text, "c%05d\n", row)
	}
	for day := range 10 {
		fileWith(t, filepath.Join(dir, fmt.Sprint(day, ".csv")), string(text))
	}
	if got := open(t, spec.Settings{}, &spec.Scan{Path: dir}).Statistics(0); !isNear(got, catalog.ColumnStatistics{Distinct: 30_000}) {
		t.Errorf("got %+v", got)
	}
}

func TestALongFirstRunIsNotTakenForTheOnlyValue(t *testing.T) {
	dir, text := t.TempDir(), []byte("year\n")
	for row := range 50_000 {
		text = fmt.Appendf(text, "%d\n", 2015+row/5000)
	}
	job := spec.Job{Query: fileWith(t, filepath.Join(dir, "t.csv"), string(text)), Output: &spec.Output{Path: filepath.Join(dir, "t.orc")}}
	_, err := engine.New(spec.Settings{}, storage.OS{}).Run(t.Context(), job)
	must(t, err)
	if got := allOf(open(t, spec.Settings{}, &spec.Scan{Path: job.Output.Path}))[0]; got != numbers(10, 0, 2015, 2024) {
		t.Errorf("got %+v", got)
	}
}

func TestAFileThatCannotBeSampledIsUnknown(t *testing.T) {
	scan := fileWith(t, filepath.Join(t.TempDir(), "t.csv"), "a\n"+strings.Repeat("12345\n", 20_000))
	table := open(t, spec.Settings{}, scan)
	must(t, os.Truncate(scan.Path, 10))
	if got := table.Statistics(0); got != (catalog.ColumnStatistics{}) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryTaskHasTheSubmittersStatistics(t *testing.T) {
	scan := fileWith(t, filepath.Join(t.TempDir(), "t.csv"), "a,b,c\n1,2,3\n4,5,6\n7,8,9\n")
	first := open(t, spec.Settings{}, scan)
	second, err := first.catalog.Open(t.Context(), first.env, scan)
	must(t, err)
	want := []catalog.ColumnStatistics{numbers(3, 0, 1, 7), numbers(3, 0, 2, 8), {}} // the last is asked for too late
	first.Statistics(0)
	second.Statistics(1)
	splits, err := first.catalog.Split(t.Context(), scan, 1<<20)
	must(t, err)
	must(t, os.Remove(scan.Path))
	task := open(t, spec.Settings{}, &spec.Scan{Path: scan.Path, Share: splits.Share(0, 1)})
	for _, table := range []catalog.Table{first, second, task} {
		if got := allOf(table); !slices.Equal(got, want) {
			t.Errorf("got %+v, and not %+v", got, want)
		}
		if got := cellsOf(table); len(got[0]) != 3 || !reflect.DeepEqual(got, cellsOf(first)) {
			t.Errorf("the cells are %q, and not %q", got, cellsOf(first))
		}
	}
}
