package differential

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/querytest"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/verb"
	"github.com/tenon/tenon/internal/verb/verbtest"
)

var (
	cases     = flag.Int("cases", 3000, "how many questions to ask, in rounds of 200")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first round; each later round takes the next")
)

// roundCases share their tables and one DuckDB process, whose start costs as much as dozens of them.
const roundCases = 200

// These part DuckDB's output, and are in no cell.
const (
	null      = "<null>"
	cellEnd   = "<cell>"
	rowEnd    = "<row>"
	answerEnd = "<answer>"
)

func TestAgainstDuckDB(t *testing.T) {
	for round := range uint64((*cases + roundCases - 1) / roundCases) {
		seed := *firstSeed + round
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { runRound(t, seed) })
	}
}

func runRound(t *testing.T, seed uint64) {
	t.Chdir(t.TempDir())
	d := newDrawer(rand.New(rand.NewPCG(seed, 0)))
	var script strings.Builder
	for _, table := range d.tables {
		script.WriteString(table.sql())
		must(t, os.WriteFile(table.name+".csv", []byte(table.csv()), 0o666))
	}
	questions := make([]question, roundCases)
	for i := range questions {
		questions[i] = d.question()
		fmt.Fprintf(&script, "%s;\n.print %s\n", questions[i].sql, answerEnd)
	}
	answers := askDuckDB(t, script.String())
	for _, words := range d.conversions() {
		job, err := verbtest.Job(new(verb.Chain), words...)
		must(t, err)
		_, err = engine.New(d.settings(), storage.OS{}).Run(t.Context(), job)
		must(t, err)
	}
	answered := 0
	for i, q := range questions {
		settings := d.settings()
		schema, got, err := askTenon(t.Context(), settings, q.words)
		if err == nil {
			err = compare(schema, got, answers[i])
		}
		if err != nil {
			t.Errorf("%v\ntenon %q\nwith %+v\n%s", err, q.words, settings, q.sql)
		}
		answered += min(len(got), 1)
	}
	t.Logf("%d cases, of which %d have rows", len(questions), answered)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// askDuckDB returns the rows of each of a round's questions.
func askDuckDB(t *testing.T, script string) (answers [][][]string) {
	var complaint strings.Builder
	duckdb := exec.Command("duckdb", "-init", os.DevNull, "-bail", "-list", "-noheader", "-nullvalue", null, "-separator", cellEnd, "-newline", rowEnd)
	duckdb.Stdin, duckdb.Stderr = strings.NewReader("set autoinstall_known_extensions = false; set threads = 1;\n"+script), &complaint
	out, err := duckdb.Output()
	texts := strings.Split(string(out), answerEnd+"\n")
	if err != nil || len(texts) != roundCases+1 {
		t.Fatalf("duckdb gave %d answers: %v\n%s", len(texts)-1, err, complaint.String())
	}
	for _, text := range texts[:roundCases] {
		var rows [][]string
		lines := strings.Split(text, rowEnd)
		for _, line := range lines[:len(lines)-1] {
			rows = append(rows, strings.Split(line, cellEnd))
		}
		answers = append(answers, rows)
	}
	return answers
}

func askTenon(ctx context.Context, settings spec.Settings, words []string) (schema column.Schema, rows [][]string, err error) {
	job, err := verbtest.Job(new(verb.Chain), words...)
	if err != nil {
		return nil, nil, err
	}
	schema, _, err = querytest.Deliver(ctx, engine.New(settings, storage.OS{}), job.Query, func(_ column.Schema, batch *column.Batch) error {
		for i := range batch.Len {
			row := slices.Repeat([]string{null}, len(batch.Columns))
			for c, vector := range batch.Columns {
				if values, at := vector.Entry(i); !vector.IsNull(i) && !values.IsNull(at) {
					row[c] = string(column.AppendText(nil, values, at))
				}
			}
			rows = append(rows, row)
		}
		return nil
	})
	return schema, rows, err
}

func compare(schema column.Schema, got, want [][]string) error {
	for i := range min(len(got), len(want)) {
		if len(got[i]) != len(want[i]) {
			return fmt.Errorf("got %d columns, want %d", len(got[i]), len(want[i]))
		}
		for c, field := range schema {
			if !same(field.Type.Kind, got[i][c], want[i][c]) {
				return fmt.Errorf("row %d differs in %s:\n got %q\nwant %q", i, field.Name, got[i], want[i])
			}
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got), len(want))
	}
	return nil
}

// same allows for each program's way of printing a value and, in floats, for the order of adding.
func same(kind column.Kind, got, want string) bool {
	switch {
	case got == want:
		return true
	case kind.IsFloat():
		x, errX := strconv.ParseFloat(got, 64)
		y, errY := strconv.ParseFloat(strings.Replace(want, "-nan", "nan", 1), 64)
		return errX == nil && errY == nil && (x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= 1e-9*max(1, min(math.Abs(x), math.Abs(y))))
	case kind.IsDateTime():
		x, okX := column.ParseDateTime([]byte(got))
		y, okY := column.ParseDateTime([]byte(want))
		return okX && okY && x.Seconds == y.Seconds && x.Nanos == y.Nanos
	case kind.IsNumber(), kind == column.Text: // as numbers are that each have their own scale
		x, okX := new(big.Rat).SetString(got)
		y, okY := new(big.Rat).SetString(want)
		return okX && okY && x.Cmp(y) == 0
	}
	return false
}
