package tenon_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tenon/tenon"
)

func TestSimilarGivesTheSameRowsAtAnyThreadsOrMemory(t *testing.T) {
	t.Parallel()
	random, names, queries := rand.New(rand.NewPCG(1, 2)), "id,name\n", "id,name\n"
	var known, slipped strings.Builder
	word := func(distinct int) string {
		return strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(100000+random.IntN(distinct)*7919%900000))
	}
	for i := range 20_000 {
		name := word(50) + " " + word(300) + " " + word(5000)
		fmt.Fprintf(&known, "%d,%s\n", i, name)
		fmt.Fprintf(&slipped, "%d,%sz\n", i, name)
	}
	var results []string
	for _, config := range []tenon.Config{{Threads: 1}, {Threads: 4, MemoryLimit: 64 << 20}} {
		db := tenon.New(config)
		read := func(text string) tenon.Query {
			return db.ScanReader(strings.NewReader(text), tenon.ReadOptions{})
		}
		var out strings.Builder
		report, err := read(queries+slipped.String()).Join(read(names+known.String()), tenon.JoinOptions{Similar: tenon.Keys("name"), Top: 2}).
			Dedup(tenon.DedupOptions{Similar: []string{"name_right"}, Cluster: "cluster"}).Encode(t.Context(), &out, tenon.WriteOptions{})
		if err != nil || report.Joins[0].Similar.Sure < 19_000 {
			t.Fatal(report.Joins, err)
		}
		results = append(results, out.String())
	}
	if results[0] != results[1] {
		t.Error("the rows differ")
	}
}
