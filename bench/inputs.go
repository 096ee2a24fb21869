package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

func (c config) inputFolder() string {
	if c.tpch > 0 {
		return filepath.Join(c.data, fmt.Sprint("tpch-", c.tpch))
	}
	return filepath.Join(c.data, strconv.Itoa(c.rows))
}

// ensureInput makes a missing input in a process of its own. A child's peak memory counts its parent's, so this one
// must stay small.
func ensureInput(c config, name string) error {
	name, _, _ = strings.Cut(name, "/") // a glob's folder
	if _, err := os.Stat(filepath.Join(c.inputFolder(), name)); err == nil {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	_, err = output(exec.Command(self, "-make", name, "-data", c.data, "-rows", strconv.Itoa(c.rows), "-tpch", strconv.Itoa(c.tpch)))
	return err
}

// pythonWriters turn Parquet into what DuckDB does not write.
var pythonWriters = map[string]string{
	"avro": "import fastavro, pyarrow.parquet as pq\n" +
		"table, kinds = pq.ParquetFile(%q), {'int64': 'long', 'double': 'double', 'string': 'string'}\n" +
		"fields = [{'name': f.name, 'type': ['null', kinds[str(f.type)]]} for f in table.schema_arrow]\n" +
		"rows = (row for batch in table.iter_batches() for row in batch.to_pylist())\n" +
		"with open(%q, 'wb') as out: fastavro.writer(out, {'type': 'record', 'name': 'row', 'fields': fields}, rows, 'snappy', 64000)",
	"parts": "import os, pyarrow.parquet as pq\ntable, folder = pq.read_table(%q), %q\nos.makedirs(folder, exist_ok=True)\n" +
		"rows = -(-len(table) // 1000)\nfor i in range(1000): pq.write_table(table.slice(i * rows, rows), f'{folder}/{i:03}.parquet')",
	"orc": "from pyarrow import orc, parquet\norc.write_table(parquet.read_table(%q), %q, compression='snappy')",
}

// makeInput writes a table as CSV. DuckDB then writes its Parquet and JSON Lines, with its own defaults.
// TABLE_by_COLUMN.parquet is sorted, and TABLE.parts is a folder of a thousand Parquet files.
func makeInput(c config, name string) error {
	if err := os.MkdirAll(c.inputFolder(), 0o777); err != nil {
		return err
	}
	stem, extension, _ := strings.Cut(name, ".")
	temporary := filepath.Join(c.inputFolder(), "partial-"+name)
	var err error
	stem, order, isSorted := strings.Cut(stem, "_by_")
	if isSorted {
		order = "order by " + order
	}
	if c.tpch > 0 {
		err = makeTPCH(c, name, temporary)
	} else if extension == "csv" {
		err = writeTable(temporary, stem, c.rows)
	} else if script, ok := pythonWriters[extension]; ok {
		if err = ensureInput(c, stem+".parquet"); err == nil {
			_, err = output(command(context.Background(), c, []string{"python3", "-c", fmt.Sprintf(script, stem+".parquet", temporary)}))
		}
	} else if err = ensureInput(c, stem+".csv"); err == nil {
		_, err = output(command(context.Background(), c, duckdb(fmt.Sprintf("copy (from read_csv('%s.csv') %s) to '%s'", stem, order, temporary))))
	}
	if err != nil {
		return err
	}
	return os.Rename(temporary, filepath.Join(c.inputFolder(), name))
}

func writeTable(path, name string, rows int) error {
	write, ok := tables()[name]
	if !ok {
		return fmt.Errorf("there is no table %q", name)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	write(table{out}, rows)
	return errors.Join(out.Flush(), file.Close())
}

// table is a CSV file being written. Its writer keeps any error for Flush.
type table struct{ out *bufio.Writer }

func (t table) rowf(format string, args ...any) { _, _ = fmt.Fprintf(t.out, format+"\n", args...) }

// seeded returns the same random numbers for the same name.
func seeded(name string) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	return rand.New(rand.NewPCG(hash.Sum64(), 0))
}
