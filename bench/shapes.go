package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// shapes are joins of other shapes than the usual, to show that nothing is tuned to those.
func shapes() []workload {
	compound := equalJoin("compound-key", "x.parquet", "big.parquet", "inner", "id3,id6")
	inMemory := equalJoin("in-memory", "x.parquet", "big.parquet", "inner", "id3")
	inMemory.sql, inMemory.inMemoryKey = "", "id3"
	return []workload{
		equalJoin("wide-csv", "wide.csv", "medium.csv", "inner", "id2"),
		equalJoin("wide-parquet", "wide.parquet", "medium.parquet", "inner", "id2"),
		equalJoin("long-cells", "letters.csv", "replies.csv", "inner", "letter"),
		compound,
		equalJoin("small-left", "tiny.csv", "big.csv", "left", "id3"),
		equalJoin("many-files", "x.parts/*.parquet", "medium.parquet", "inner", "id2"),
		equalJoin("csv-lookup", "x.csv", "medium.csv", "inner", "id2").onThreads("one-thread", 1),
		inMemory,
	}
}

// writeManyColumns writes n/100 rows of x's id2 and 499 more columns, which are integers, decimals and words in turn.
func writeManyColumns(t table, n int) {
	random, cells := seeded("wide"), make([]string, 500)
	for c := range cells {
		cells[c] = "c" + strconv.Itoa(c)
	}
	cells[0] = "id2"
	t.rowf("%s", strings.Join(cells, ","))
	for _, key := range spread(random, keys("id2", n/1e3, true), n/100) {
		for c := range cells {
			switch c % 3 {
			case 0:
				cells[c] = strconv.Itoa(random.IntN(1e5))
			case 1:
				cells[c] = fmt.Sprintf("%d.%d", random.IntN(1000), 1+random.IntN(9))
			default:
				cells[c] = words[random.IntN(len(words))]
			}
		}
		cells[0] = strconv.Itoa(key)
		t.rowf("%s", strings.Join(cells, ","))
	}
}

// writeLongCells writes n/40 rows of a unique key and a kilobyte of words.
func writeLongCells(t table, n int, name string, left bool) {
	random := seeded(name)
	t.rowf("letter,%s", name)
	for _, key := range spread(random, keys("letter", n/40, left), 0) {
		t.rowf("%d,%s", key, prose(random, 1000))
	}
}

func prose(random *rand.Rand, size int) string {
	text := make([]byte, 0, size+16)
	for len(text) < size {
		text = append(append(text, words[random.IntN(len(words))]...), ' ')
	}
	return string(text[:size-1]) + "."
}
