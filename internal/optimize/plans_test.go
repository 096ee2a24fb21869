package optimize_test

import (
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/optimize/estimate"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/verb"
	"github.com/tenon/tenon/internal/verb/verbtest"
)

var update = flag.Bool("update", false, "rewrite the plans in testdata")

// tables has each file's header, its number of rows, and the way to make one. Each is there as CSV and as Parquet.
var tables = map[string]struct {
	header string
	rows   int
	row    func(i int) []any
}{
	"sales": {"id,shop,item,day,amount,note", 1_000_000, func(i int) []any {
		return []any{i, i * 7 % 200, i * 13 % 20_000, time.Date(2024, 1, 1+i%300, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), i * 31 % 1000, []string{"", "a;b", "c", "d"}[i%4]}
	}},
	"items":   {"item,kind,price,weight", 20_000, func(i int) []any { return []any{i, fmt.Sprint("k", i*3%50), i * 17 % 500, 100_000 / (1 + i*37%1000)} }},
	"shops":   {"shop,region,size", 200, func(i int) []any { return []any{i, i % 10, i * 11 % 100} }},
	"regions": {"region,country", 10, func(i int) []any { return []any{i, fmt.Sprint("c", i)} }},
}

func writeTables(t *testing.T) {
	for name, table := range tables {
		var text strings.Builder
		text.WriteString(table.header + "\n")
		for i := range table.rows {
			text.WriteString(strings.ReplaceAll(fmt.Sprintln(table.row(i)...), " ", ","))
		}
		must(t, os.WriteFile(name+".csv", []byte(text.String()), 0o600))
		_, err := engine.New(spec.Settings{Threads: 1}, storage.OS{}).Run(t.Context(), spec.Job{Query: &spec.Scan{Path: name + ".csv"}, Output: &spec.Output{Path: name + ".parquet"}})
		must(t, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rounded keeps two digits, so that a plan does not change with every detail of sampling.
func rounded(rows float64) string {
	rows, _ = strconv.ParseFloat(strconv.FormatFloat(rows, 'g', 2, 64), 64)
	return strconv.FormatFloat(math.Ceil(rows), 'f', 0, 64)
}

// planOf returns the plan of a command line after the rules, with its estimates.
func planOf(t *testing.T, command string) string {
	var words []string
	for _, word := range regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(command, -1) {
		words = append(words, strings.Trim(word, `"`))
	}
	job, err := verbtest.Job(&verb.Chain{Stdout: io.Discard}, words...)
	must(t, err)
	env, err := engine.New(spec.Settings{}, storage.OS{}).NewEnv(t.Context())
	must(t, err)
	defer env.Close()
	x := engine.NewExecution(env, false)
	defer x.Close()
	root, err := x.Plan(t.Context(), job.Query, engine.GoalOf(job))
	must(t, err)
	var estimates estimate.Estimator
	return logical.Format(root.Node, func(node logical.Node) logical.Annotation {
		return logical.Annotation{Summary: rounded(estimates.Of(node).Rows)}
	})
}

// A file in testdata has cases with an empty line between them: comments, a command after a $, and its plan.
func TestPlans(t *testing.T) {
	folder, err := filepath.Abs("testdata")
	must(t, err)
	paths, err := filepath.Glob(filepath.Join(folder, "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %q: %v", paths, err)
	}
	t.Chdir(t.TempDir())
	writeTables(t)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		cases := strings.Split(strings.TrimSpace(string(text)), "\n\n")
		for i, c := range cases {
			comments, rest, _ := strings.Cut(c, "$ ")
			command, want, _ := strings.Cut(rest, "\n")
			got := strings.TrimSpace(planOf(t, command))
			if cases[i] = comments + "$ " + command + "\n" + got; got != want && !*update {
				t.Errorf("%s: %s\ngives\n%s\nwant\n%s", filepath.Base(path), command, got, want)
			}
		}
		if *update {
			must(t, os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o600))
		}
	}
}
