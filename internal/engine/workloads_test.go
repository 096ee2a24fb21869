package engine_test

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diagnose"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/tessellate/pipeline"
	"github.com/tenon/tenon/internal/verb"
	"github.com/tenon/tenon/internal/verb/verbtest"
)

// workload is a command line, a pipeline file or a check. In it, < is the folder of inputs and > that of outputs.
type workload struct {
	command string
	earlier string // the files that are there before it runs; NAME@TARGET is a link
	plain   bool   // as of a watchedFS
}

// placing has each way in which outputs take their places.
var placing = []workload{
	{command: "sort <l.csv --by v:desc -o >out.csv", earlier: "out.csv", plain: true},
	{command: "head <l.csv -o >new/deep/out.csv --no-overwrite"},
	{command: "head <l.csv -o >link.csv", earlier: "real/out.csv link.csv@real/out.csv"},
	{command: "join <l.csv <r.csv --on k --how full --unmatched-left >lost.csv --unmatched-right >new/lost.csv --report >report.json -o >out.csv", earlier: "out.csv lost.csv"},
	{command: "partition <l.csv --by k --parts 2 -o >parts --overwrite --report >new/report.json", earlier: "parts/a.csv parts/b/c.csv"},
	{command: "partition <l.csv --parts 2 -o >parts --overwrite --report >new/report.json", earlier: "parts/a.csv parts/b/c.csv", plain: true},
	{command: "convert <r.csv --partition-by w --to parquet -o >new/table"},
	{command: "join <late.csv <r.csv --on k -o >book.xlsx#Joined --unmatched-right >book.xlsx#Lost --report >report.json", earlier: "report.json"},
	{command: "convert <r.csv --partition-by w -o >table --append", earlier: "table/w=x/part-00000.csv"},
	{command: `{"source": {"inputs": ["<ragged.csv"], "schema": {"embedsSchema": true}, "errorPath": ">errors"}, "transform": ["v +> w|int"],
		"sink": {"output": ">table/", "partitions": ["k"], "manifestLot": "1", "manifestTemplate": ">new/{state}.json", "schema": {"format": "parquet"}}}`, earlier: "table/k=1/old.csv"},
}

var faultFormats = []string{"csv", "tsv.gz", "csv.zst", "jsonl", "json", "parquet", "arrow", "arrows", "avro", "orc", "xlsx"}

// workloads returns those of placing, and some for each verb and for reading and writing each format.
func workloads() []workload {
	commands := []string{
		"join <l.csv <r.csv --on k --how right", "join <r.csv <r.csv --on k --sorted", "join <l.csv <r.csv --where left.k<right.k", "join <l.csv <r.csv --asof k",
		"cross <r.csv <r.csv --cache-rows 1", "merge <r.csv <r.csv --by k", "schema <l.csv", "count <l.csv --report >report.json", "filter <l.csv --where v>2",
		"select <commas.csv --columns v*2", "dedup <l.csv --by k --keep last", "sample <l.csv --rows 3 --replace", "group <l.csv --by k --agg sum(v),median(v)",
		"window <l.csv --by k --order v --agg sum(v),rank()", "fill <l.csv --by k", "transpose <r.csv", "transpose <r.csv --to parquet",
		"pivot <l.csv --by k --names tags --values v --agg sum", "unpivot <l.csv --by k", "explode <l.csv --column tags --split ;",
		"join <l.csv <r.csv --similar k --how full --top 2", "dedup <l.csv --by k --similar tags",
		"describe <l.csv --by k", "diff <r.csv <r.csv --on k", "diff <l.csv <r.csv",
		"convert <late.xlsx#* --source-column sheet", "convert <all.zip#*.csv", "convert <lake", "convert <reply.json --records items",
		"convert <ragged.csv --bad-rows >bad.csv", "convert <folder", "convert <folder/**/*.csv", "convert - --to parquet", "convert <none.csv <r.csv",
	}
	all := append(slices.Clone(placing), workload{command: "check", earlier: "out.json"}, workload{command: `{"source": {"inputs": ["<l.csv"], "schema": {"embedsSchema": true}},
		"sources": {"r": {"inputs": ["<r.csv"], "schema": {"embedsSchema": true}}}, "transform": ["r(k) l(k) +right{} -> w"], "sink": {"output": ">out.csv", "options": {}}}`})
	for _, command := range commands {
		if !strings.HasPrefix(command, "count") {
			command += " -o >out"
		}
		all = append(all, workload{command: command, earlier: "out"})
	}
	all = append(all, workload{earlier: "out", command: "sql --table l=<l.csv -o >out --query " + strings.ReplaceAll(
		"with recursive t as (select k, v from l), n(i) as (select 1 union select i+1 from n where i<3) select * from t, n where v=(select max(v) from t u where u.k=t.k)", " ", "/**/")})
	for _, format := range faultFormats {
		all = append(all, workload{command: "convert <late." + format + " -o >out.csv"}, workload{command: "convert <late.csv -o >out." + format, earlier: "out." + format})
	}
	return all
}

func TestEveryVerbHasAWorkload(t *testing.T) {
	for _, v := range verb.All() {
		equal(t, v.Name()+" has one", slices.ContainsFunc(workloads(), func(w workload) bool { return strings.HasPrefix(w.command, v.Name()+" ") }), true)
	}
}

// lateFraction overturns a typed output's guess, so that it is written twice.
var lateFraction = "k,v\n" + strings.Repeat("1,10000\n2,20000\n", 8) + "3,0.5\n"

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		name, target, isLink := strings.Cut(name, "@")
		path := filepath.Join(dir, name)
		equal(t, "error", os.MkdirAll(filepath.Dir(path), 0o777), nil)
		if isLink {
			equal(t, "error", os.Symlink(target, path), nil)
		} else {
			equal(t, "error", os.WriteFile(path, []byte(content), 0o666), nil)
		}
	}
}

func archiveOf(t *testing.T, names ...string) string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for _, name := range names {
		file, err := archive.Create(name)
		equal(t, "error", err, nil)
		_, err = io.WriteString(file, lateFraction)
		equal(t, "error", err, nil)
	}
	equal(t, "error", archive.Close(), nil)
	return content.String()
}

// makeInputs returns a folder with those of every workload.
func makeInputs(t *testing.T) string {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"l.csv": "k,v,tags\n" + strings.Repeat("1,1,a;b\n2,,c\n3,3,c\n", 4), "r.csv": "k,w\n1,x\n2,y\n4,x\n", "late.csv": lateFraction,
		"ragged.csv": "k,v\n1,1\n2\n3,3\n", "commas.csv": "k;v\n1;1.500\n2;2,5\n", "none.csv": "k,w\n",
		"folder/y=1/a.csv": "k\n1\n", "folder/y=2@../linked": "", "linked/b.csv": "k,v\n2,3\n",
		"reply.json": `{"items": [{"k": 1}]}`, "all.zip": archiveOf(t, "a.csv", "b.csv"),
		"lake/_delta_log/00000000000000000000.json": `{"protocol": {"minReaderVersion": 1}} {"add": {"path": "../late.parquet"}} {"metaData": {"format": {"provider": "parquet"},
	"schemaString": "{\"fields\": [{\"name\": \"k\", \"type\": \"long\"}]}"}}`,
	})
	for _, format := range faultFormats[1:] {
		equal(t, "error", site{dir, dir}.run(t.Context(), workload{command: "convert <late.csv -o >late." + format}, system), nil)
	}
	return dir
}

// site is the folders of a workload's inputs, and of its outputs and temporary files.
type site struct{ in, out string }

// reset leaves only the earlier files among the outputs.
func (s site) reset(t *testing.T, w workload) {
	t.Helper()
	entries, err := os.ReadDir(s.out)
	equal(t, "error", err, nil)
	for _, entry := range entries {
		equal(t, "error", os.RemoveAll(filepath.Join(s.out, entry.Name())), nil)
	}
	for name := range strings.FieldsSeq(w.earlier) {
		writeFiles(t, s.out, map[string]string{name: "k\nearlier\n"})
	}
}

var folderMark = regexp.MustCompile(`[ "=][<>][a-z]`)

func (s site) run(ctx context.Context, w workload, files storage.FS) (err error) {
	e := engine.New(spec.Settings{Threads: 2, BatchRows: 4, MorselBytes: 64, RowGroupRows: 8, TempDir: s.out, ForceSpills: true}, files)
	placed := func(text string) string {
		return folderMark.ReplaceAllStringFunc(text, func(m string) string {
			return m[:1] + filepath.ToSlash(map[byte]string{'<': s.in, '>': s.out}[m[1]]) + "/" + m[2:]
		})
	}
	var job spec.Job
	switch chain := (&verb.Chain{Stdin: strings.NewReader(lateFraction)}); {
	case w.command == "check":
		join := spec.Join{Left: &spec.Scan{Path: filepath.Join(s.in, "l.csv")}, Right: &spec.Scan{Path: filepath.Join(s.in, "r.csv")}}
		render := func(out io.Writer, report *spec.CheckReport) error { return json.NewEncoder(out).Encode(report) }
		_, err = diagnose.Run(ctx, e, spec.Check{Join: join, Output: &spec.Output{Path: filepath.Join(s.out, "out.json")}, Render: render})
		return err
	case strings.HasPrefix(w.command, "{"):
		var file *pipeline.File
		if file, err = pipeline.Load("p.json", ".", []byte(placed(w.command)), nil); err == nil {
			chain.ReadFile = os.ReadFile
			job, err = file.Job(pipeline.Surroundings{Chain: chain, Running: verb.NewRunning()})
		}
	default:
		words := strings.Fields(w.command)
		for i, word := range words {
			words[i] = placed(" " + word)[1:]
		}
		job, err = verbtest.Job(chain, words...)
	}
	if err == nil {
		_, err = e.Run(ctx, job)
	}
	return err
}

// listing is the content of each file, link and folder, by its path.
type listing map[string]string

var varyingCounts = regexp.MustCompile(`_bytes": \d+`)

// list gives a file that is not text as its rows, since its blocks may end anywhere.
func list(t *testing.T, dir string) listing {
	t.Helper()
	files := listing{}
	equal(t, "error", fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		} else if !entry.Type().IsRegular() {
			files[name] = entry.Type().String()
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if files[name] = varyingCounts.ReplaceAllString(string(content), ""); strings.Contains(files[name], "\x00") && !isHidden(name) {
			files[name] = encode(t, spec.Settings{Threads: 1}, scan(string(content), spec.Read{}), spec.Write{})
		}
		return err
	}), nil)
	return files
}

func isHidden(name string) bool { return strings.Contains(name, ".tenon-") }

func (l listing) visible() listing {
	l = maps.Clone(l)
	maps.DeleteFunc(l, func(name, _ string) bool { return isHidden(name) })
	return l
}

func (l listing) mustBe(t *testing.T, when string, want listing) {
	t.Helper()
	if !maps.Equal(l, want) {
		t.Fatalf("%s, the files are\n%q\nand should be\n%q", when, l, want)
	}
}

// trial is a workload, and its outputs before and after a run that nothing interrupts.
type trial struct {
	workload
	site
	before, whole listing
	calls         int64
}

func (r *trial) fs(at int64, interrupt func() error) *watchedFS {
	return &watchedFS{at: at, interrupt: interrupt, root: r.out, plain: r.plain}
}

// eachCall tests each workload once for each call that it makes; with -short, for every fifth.
func eachCall(t *testing.T, all []workload, test func(t *testing.T, r *trial, call int64)) {
	t.Parallel()
	in, step := makeInputs(t), map[bool]int64{false: 1, true: 5}[testing.Short()]
	for i, w := range all {
		t.Run(fmt.Sprint(i, " ", regexp.MustCompile(`\w+`).FindString(w.command)), func(t *testing.T) {
			t.Parallel()
			t.Log(w.command)
			out, err := filepath.EvalSymlinks(t.TempDir())
			equal(t, "error", err, nil)
			r := &trial{workload: w, site: site{in, out}}
			r.reset(t, w)
			files := r.fs(0, nil)
			r.before = list(t, r.out)
			equal(t, "error", r.run(t.Context(), w, files), nil)
			r.whole, r.calls = list(t, r.out), files.calls.Load()
			r.whole.mustBe(t, "after a run", r.whole.visible())
			equal(t, "it writes something", maps.Equal(r.whole, r.before), false)
			for call := 1 + int64(i)%step; call <= r.calls; call += step {
				r.reset(t, w)
				test(t, r, call)
			}
		})
	}
}

// mustRecover checks that another run, which may be refused since the outputs are there, leaves nothing hidden.
func (r *trial) mustRecover(t *testing.T, when string) {
	t.Helper()
	err := r.run(t.Context(), r.workload, r.fs(0, nil))
	after := list(t, r.out)
	after.mustBe(t, fmt.Sprintf("%s and another run (error: %v)", when, err), after.visible())
}
