package spark_test

import (
	"fmt"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

func TestKeysThatAreEqualMeetInOneTask(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 5, BroadcastBytes: 1})
	spellings := []string{"0", "-0", "0.0", "1", "1.0", "1.00", "", "10", "10.0", "-0.00"}
	text := r.csv(table("k,v", 30, func(i int) string { return fmt.Sprint(spellings[i%len(spellings)], ",", i) }))
	floats := selecting(text, "k::float64 as k, v")
	by := []string{"k"}
	for _, input := range []spec.Query{
		text, floats, selecting(text, "k * 1 as k, v"), selecting(text, "k::float32 as k, v"),
		selecting(text, "case when v % 2 = 0 then 'NaN'::float64 else -('NaN'::float64) end as k, v"),
		&spec.Group{Input: floats, By: []string{"v"}, Aggregates: sql("list(k) as k")},
	} {
		for _, query := range []spec.Query{
			&spec.Dedup{Input: input, By: by},
			&spec.Group{Input: input, By: by, Aggregates: sql("count(*)")},
			&spec.Group{Input: input, By: by, Aggregates: sql("count(distinct v)")},
			&spec.Window{Input: input, By: by, Aggregates: sql("row_number() as n")},
		} {
			r.agree(query, ".arrow")
		}
	}
	for _, right := range []spec.Query{text, floats, selecting(text, "k::decimal(9,2) as k, v")} {
		r.agree(&spec.Join{Left: text, Right: right, Keys: []spec.Key{{Left: "k", Right: "k", Type: "number"}}, Kind: spec.Full}, ".csv")
		r.agree(&spec.Join{Left: floats, Right: right, Where: sql("left.k = right.k"), Kind: spec.Full}, ".csv")
	}
}
