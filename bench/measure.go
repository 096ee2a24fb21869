package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// A peer is stopped, and left out, once its first run has taken this many times as long as the best peer's.
	hopeless = 2
	// Jobs that Tenon does in less than this are run ten times as often, since their times vary more.
	brief = 50 * time.Millisecond
	// maxSizeRatio is how large Tenon's Parquet may be, beside Polars'.
	maxSizeRatio = 1.15
)

// result is what one program did on one workload.
type result struct {
	program
	args        []string
	out         string
	times       []time.Duration
	peak, size  int64
	fingerprint string
	spark       sparkAccount // of the latest run, if that was on a cluster
}

func (r *result) median() time.Duration { return slices.Sorted(slices.Values(r.times))[len(r.times)/2] }

// prepare makes the files that a workload reads.
func prepare(c config, w workload) error {
	for _, input := range w.inputs {
		if err := ensureInput(c, input); err != nil {
			return err
		}
	}
	if w.pipeline != "" {
		if err := os.WriteFile(filepath.Join(c.inputFolder(), pipelineFile), []byte(w.pipeline), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// measure runs the programs in turn, so that a drift in the machine's speed touches all alike. The first is Tenon.
func measure(c config, w workload, programs []program) ([]*result, error) {
	if err := prepare(c, w); err != nil {
		return nil, err
	}
	if w.baseline != nil {
		programs = []program{programs[0], baseline(c.tenon)}
	}
	var results []*result
	for _, p := range programs {
		r := &result{program: p, out: filepath.Join(c.out, "result."+w.format)}
		if w.checks && len(results) == 0 {
			r.out = filepath.Join(c.out, "result.json")
		}
		if r.args = p.command(w, r.out); r.args == nil {
			continue
		}
		patience := time.Hour
		if len(results) > 1 && w.inMemoryKey == "" {
			patience = max(hopeless*fastest(results[1:]).median(), time.Second)
		}
		if err := r.first(c, w, patience); errors.Is(err, context.DeadlineExceeded) {
			fmt.Printf("%-16s %-16s stopped after %.1fs\n", w.name, p.name, patience.Seconds())
			continue
		} else if err != nil {
			return nil, err
		}
		if results = append(results, r); r.fingerprint != results[0].fingerprint && p.name != w.unlike {
			return nil, fmt.Errorf("%s gave other rows than Tenon: %s against %s", p.name, r.fingerprint, results[0].fingerprint)
		}
	}
	runs := c.runs
	if results[0].median() < brief {
		runs *= 10
	}
	for _, r := range results {
		if runs > 0 {
			r.times = nil // the first run warmed the caches
		}
	}
	for range runs {
		for _, r := range results {
			if err := r.run(context.Background(), c, w); err != nil {
				return nil, err
			}
		}
	}
	return results, show(w, results)
}

func ratioOf(w workload, results []*result) ratio {
	best := fastest(results[1:])
	return ratio{w.name, best.name, best.median().Seconds() / results[0].median().Seconds()}
}

func fastest(results []*result) *result {
	return slices.MinFunc(results, func(a, b *result) int { return cmp.Compare(a.median(), b.median()) })
}

// first runs the program once, and sums up its rows in a way that ignores their order unless that must be the same.
func (r *result) first(c config, w workload, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := r.run(ctx, c, w); err != nil {
		return err
	}
	written := r.out
	if c.spark != "" {
		written = partsOf(r.out)
	}
	paths, err := filepath.Glob(written)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			r.size += info.Size()
		}
	}
	if r.size == 0 {
		return errors.Join(fmt.Errorf("%s wrote nothing", r.name), err)
	}
	if c.alone || r.name == w.unlike {
		return nil
	}
	if w.checks {
		sql := map[string]string{".json": `select "rows"."inner" from read_json('%s')`, ".csv": "select count(*) from '%s'"}[filepath.Ext(r.out)]
		r.fingerprint, err = output(command(context.Background(), c, duckdb(fmt.Sprintf(sql, r.out))))
		return err
	}
	columns := "*"
	if r.name == "qsv" && w.qsvExtra != "" {
		columns += " exclude (" + w.qsvExtra + ")"
	}
	if w.rounded != "" { // pi keeps a mean or a median of values with six places from lying just between two roundings
		// A correlation of values that do not vary is null, or NaN in the peers. Their sums of a million floats are off in the sixth place.
		columns += " replace (" + regexp.MustCompile(`\w+`).ReplaceAllString(w.rounded, "round(nullif($0::double, 'nan') + pi() / 1e9, if(abs($0::double) < 1e6, 6, 1)) as $0,") + ")"
	}
	place := "0"
	if w.ordered || w.baseline != nil {
		place = "row_number() over ()"
	}
	sql := fmt.Sprintf("select count(*), sum(hash(t::varchar, place)) from (select row(*columns(*)) as t, %[2]s as place from (select %[1]s from %[3]s))",
		columns, place, duckdbTable(written, false))
	if w.sql == "" && w.format == "csv" { // the table is too wide for DuckDB, so the bytes must be the same
		r.fingerprint, err = digest(r.out)
		return err
	}
	r.fingerprint, err = output(command(context.Background(), c, duckdb(sql)))
	return err
}

func digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), errors.Join(err, file.Close())
}

func (r *result) run(ctx context.Context, c config, w workload) (err error) {
	if err := os.RemoveAll(r.out); err != nil {
		return err
	}
	cmd, start := command(ctx, c, r.args), time.Now()
	printed, err := output(cmd)
	elapsed := time.Since(start)
	if err == nil && w.inMemoryKey != "" {
		elapsed, err = time.ParseDuration(printed + "s")
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	r.times = append(r.times, elapsed)
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		peak := usage.Maxrss
		if runtime.GOOS != "darwin" { // which alone counts in bytes
			peak <<= 10
		}
		r.peak = max(r.peak, peak)
	}
	if c.spark != "" {
		r.spark, err = takeEvents(c)
	}
	return err
}

func show(w workload, results []*result) error {
	ours, peers := results[0], results[1:]
	for _, r := range results {
		fmt.Printf("%-16s %-16s %8.3fs %7dMB %8.1fMB\n", w.name, r.name, r.median().Seconds(), r.peak>>20, float64(r.size)/(1<<20))
		if r.spark.working > 0 {
			fmt.Printf("%-16s %-16s %8.3fs from the first task to the last, %.1fMB shuffled\n", w.name, "", r.spark.working.Seconds(), float64(r.spark.shuffled)/(1<<20))
		}
	}
	if len(peers) > 0 {
		r := ratioOf(w, results)
		fmt.Printf("%-16s ratio %.2f, against %s\n\n", w.name, r.value, r.peer)
	}
	for _, peer := range peers {
		if w.format == "parquet" && strings.HasPrefix(peer.name, "polars") && float64(ours.size) > maxSizeRatio*float64(peer.size) {
			return fmt.Errorf("the output is %.2f times the size of that of %s", float64(ours.size)/float64(peer.size), peer.name)
		}
	}
	return nil
}
