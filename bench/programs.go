package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// program is a way to run workloads.
type program struct {
	name string
	// command returns what writes the workload's result to out, or nil if the program cannot do it.
	command func(w workload, out string) []string
}

func tenon(c config) program {
	return program{"tenon", func(w workload, out string) []string {
		if w.inMemoryKey != "" {
			return slices.Concat([]string{c.inMemory()}, w.inputs, []string{w.inMemoryKey, out})
		}
		return slices.Concat([]string{c.tenon}, w.tenon, []string{"-o", out})
	}}
}

func baseline(binary string) program {
	return program{"tenon, baseline", func(w workload, out string) []string {
		return slices.Concat([]string{binary}, w.baseline, []string{"-o", out})
	}}
}

func installedPeers() []program {
	peers := []program{{"duckdb", duckdbCommand}}
	if exec.Command("python3", "-c", "import polars").Run() == nil {
		peers = append(peers, polars("streaming"), polars("in-memory"))
	} else {
		fmt.Println("Polars is not installed for python3, so it is left out.")
	}
	if exec.Command("python3", "-c", "import pyarrow").Run() == nil {
		peers = append(peers, program{"pyarrow", pyarrowCommand})
	} else {
		fmt.Println("PyArrow is not installed for python3, so it is left out.")
	}
	if _, err := exec.LookPath("qsv"); err == nil {
		peers = append(peers, program{"qsv", qsvCommand})
	} else {
		fmt.Println("qsv is not on PATH, so it is left out.")
	}
	return peers
}

// duckdb returns the command that runs sql, with nothing fetched from the network.
func duckdb(sql string) []string {
	return []string{"duckdb", "-no-init", "-noheader", "-list", "-c", "set autoinstall_known_extensions = false; " + sql}
}

// duckdbTable reads a CSV file as text unless it is to be typed, since that is cheapest and keeps its cells as they are.
func duckdbTable(path string, typed bool) string {
	switch filepath.Ext(path) {
	case ".csv":
		return fmt.Sprintf(`read_csv('%s', all_varchar = %t, header = true, delim = ',', quote = '"', escape = '"')`, path, !typed)
	case ".jsonl":
		return fmt.Sprintf("read_ndjson('%s')", path)
	}
	return fmt.Sprintf("read_parquet('%s')", path)
}

func duckdbCommand(w workload, out string) []string {
	if w.sql == "" {
		return nil
	}
	var tables []string
	for i, input := range w.inputs {
		if stem, _, _ := strings.Cut(input, "."); w.named { // as a view is, so that each use scans the file
			tables = append(tables, fmt.Sprintf("%s as not materialized (from %s)", stem, duckdbTable(input, w.typed)))
		} else {
			tables = append(tables, fmt.Sprintf("%c as (from %s)", 'a'+i, duckdbTable(input, w.typed)))
		}
	}
	settings := fmt.Sprintf("set preserve_insertion_order = %t;", w.ordered)
	if w.threads > 0 {
		settings += fmt.Sprintf("set threads = %d;", w.threads)
	}
	return duckdb(fmt.Sprintf("%s copy (with %s %s) to '%s'", settings, strings.Join(tables, ", "), w.sql, out))
}

func polars(engine string) program {
	return program{"polars " + engine, func(w workload, out string) []string {
		if w.polars == "" {
			return nil
		}
		script := "import polars as pl\n"
		if w.threads > 0 {
			script = fmt.Sprintf("import os\nos.environ['POLARS_MAX_THREADS'] = '%d'\n", w.threads) + script
		}
		for i, input := range w.inputs {
			scan := map[string]string{
				".parquet": "pl.scan_parquet(%q)", ".jsonl": "pl.scan_ndjson(%q)", ".avro": "pl.read_avro(%q).lazy()",
				".csv": "pl.scan_csv(%q, infer_schema=" + python(w.typed) + ")",
			}[filepath.Ext(input)]
			script += fmt.Sprintf("%c = "+scan+"\n", 'a'+i, input)
		}
		arguments := fmt.Sprintf("%q", out)
		if w.format == "parquet" {
			arguments += ", compression='snappy'"
		}
		if w.inMemoryKey != "" {
			script += fmt.Sprintf("import time\na, b = a.collect().lazy(), b.collect().lazy()\nstart = time.perf_counter()\n"+
				"joined = (%s).collect(engine=%q)\nprint(time.perf_counter() - start)\njoined.write_%s(%s)", w.polars, engine, w.format, arguments)
		} else if engine == "streaming" {
			script += fmt.Sprintf("(%s).sink_%s(%s, maintain_order=%s, engine='streaming')", w.polars, w.format, arguments, python(w.ordered))
		} else {
			script += fmt.Sprintf("(%s).collect(engine='in-memory').write_%s(%s)", w.polars, w.format, arguments)
		}
		return []string{"python3", "-c", script}
	}}
}

func python(b bool) string { return map[bool]string{true: "True", false: "False"}[b] }

func pyarrowCommand(w workload, out string) []string {
	module, _, ok := strings.Cut(w.pyarrow, ".")
	if !ok {
		return nil
	}
	return []string{"python3", "-c", fmt.Sprintf("from pyarrow import parquet, %s\nparquet.write_table(%s, %q)", module, w.pyarrow, out)}
}

func qsvCommand(w workload, out string) []string {
	if w.qsv == nil {
		return nil
	}
	return slices.Concat([]string{"qsv"}, w.qsv, []string{"-o", out})
}

// command prepares a program to run in the data folder.
func command(ctx context.Context, c config, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = c.inputFolder(), append(os.Environ(), "QSV_NO_UPDATE=1")
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
