// Command bench times Tenon beside its peers. See docs/benchmark.md for the method.
//
//	go run -C bench . [flags] [WORKLOAD...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type config struct {
	rows, runs      int
	causes, tpch    int
	queries, limit  string
	serial          bool
	data, out       string
	tenon, makeOnly string
	spark, chart    string
	alone, gpu      bool
	threads         []int
}

func main() {
	var c config
	flag.IntVar(&c.rows, "rows", 10_000_000, "rows in the largest table; only the default gives the published figures")
	flag.IntVar(&c.runs, "runs", 5, "timed runs of each program, after one that is checked; with 0, that one is timed")
	flag.StringVar(&c.data, "data", filepath.Join(os.TempDir(), "tenon-bench"), "folder in which inputs are made and kept")
	flag.StringVar(&c.out, "out", "/dev/shm", "folder for outputs, which should be in memory")
	flag.StringVar(&c.tenon, "tenon", "", "the binary to time (default: build this checkout)")
	flag.StringVar(&c.spark, "spark", "", "time Tenon beside Spark SQL on the cluster of this master, which must see the same folders")
	flag.StringVar(&c.chart, "chart", "", "draw the ratios in this SVG file")
	flag.BoolVar(&c.alone, "alone", false, "time only Tenon, and check nothing")
	flag.BoolVar(&c.gpu, "gpu", false, "time Tenon on the GPU beside itself on the CPU")
	flag.BoolVar(&c.serial, "serial", false, "in place of times, give the share of each workload's CPU time in which only one worker could run")
	flag.IntVar(&c.causes, "causes", 0, "with -serial, list this many of the largest causes")
	flag.Func("threads", "repeat each workload with each of these numbers of threads, as in 1,2,4", func(list string) error {
		for number := range strings.SplitSeq(list, ",") {
			n, err := strconv.Atoi(number)
			if c.threads = append(c.threads, n); err != nil || n < 1 {
				return fmt.Errorf("%q is not a number of threads", number)
			}
		}
		return nil
	})
	flag.IntVar(&c.tpch, "tpch", 0, "run the queries of TPC-H at this scale factor, in place of the usual workloads")
	flag.StringVar(&c.queries, "queries", filepath.Join(os.Getenv("TENON_SUITES"), "tpch"), "with -tpch, the folder of q01.sql to q22.sql")
	flag.StringVar(&c.limit, "memory-limit", "", "give Tenon this memory limit")
	flag.StringVar(&c.makeOnly, "make", "", "make one input file and exit")
	flag.Parse()
	if err := run(c, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(c config, names []string) (err error) {
	if c.makeOnly != "" {
		return makeInput(c, c.makeOnly)
	}
	chosen, err := choose(c, names)
	if err != nil {
		return err
	}
	if _, err := exec.LookPath("duckdb"); err != nil {
		return errors.New("duckdb must be on PATH: it writes the Parquet inputs and compares the results")
	}
	if c.out, err = os.MkdirTemp(c.out, "tenon-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(c.out)) }()
	if c.serial {
		return showSerialShares(c, chosen)
	}
	if c.tenon == "" {
		c.tenon = filepath.Join(c.data, "tenon")
		if err := build(c, "..", "./cmd/tenon", c.tenon); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(chosen, func(w workload) bool { return w.inMemoryKey != "" }) {
		if err := build(c, ".", "./inmemory", c.inMemory()); err != nil {
			return err
		}
	}
	programs := []program{tenon(c)}
	if c.spark != "" {
		if programs, err = sparkPrograms(c); err != nil {
			return err
		}
	}
	if c.alone {
		programs = programs[:1]
	} else if c.spark == "" {
		programs = append(programs, installedPeers()...)
	}
	fmt.Printf("%-16s %-16s %9s %9s %10s\n", "workload", "program", "median", "peak", "output")
	var ratios []ratio
	for _, w := range chosen {
		results, failure := measure(c, w, programs)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", w.name, failure))
		} else if len(results) > 1 && w.baseline == nil && !w.uncharted {
			ratios = append(ratios, ratioOf(w, results))
		}
	}
	if c.tpch > 0 && ratios != nil {
		showMean(ratios)
	}
	if c.chart != "" {
		err = errors.Join(err, drawChart(c.chart, ratios))
	}
	return err
}

// choose returns the named workloads, or all that the flags apply to, as the flags vary them.
func choose(c config, names []string) (varied []workload, err error) {
	all := workloads()
	if c.tpch > 0 {
		if all, err = tpchWorkloads(c.queries); err != nil {
			return nil, err
		}
	}
	chosen := slices.DeleteFunc(all, func(w workload) bool {
		return c.spark != "" && w.sparkSQL == "" || (c.gpu || c.threads != nil) && !w.variable() ||
			c.serial && (w.threads > 0 || w.inMemoryKey != "" || w.checks)
	})
	for _, name := range names {
		if !slices.ContainsFunc(chosen, func(w workload) bool { return w.name == name }) {
			return nil, fmt.Errorf("there is no workload %q for these flags", name)
		}
	}
	for _, w := range chosen {
		if len(names) > 0 && !slices.Contains(names, w.name) {
			continue
		}
		if c.limit != "" {
			w = w.with(w.name, "--memory-limit", c.limit)
		}
		if c.threads == nil {
			varied = append(varied, w)
		}
		for _, n := range c.threads {
			varied = append(varied, w.onThreads(fmt.Sprint(w.name, "/", n), n))
		}
	}
	if c.gpu {
		for i, w := range varied {
			varied[i] = w.with(w.name, "--device", "gpu").beside(w)
		}
	}
	return varied, nil
}

func (c config) inMemory() string { return filepath.Join(c.data, "inmemory") }

func build(c config, module, main, binary string) error {
	tags := ""
	if c.gpu {
		tags = "cuda"
	}
	cmd := exec.Command("go", "build", "-C", module, "-trimpath", "-tags", tags, "-o", binary, main)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := output(cmd)
	return err
}
