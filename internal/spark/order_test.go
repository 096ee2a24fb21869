package spark_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

func TestOneWordKeepsEveryTaskFromOrderingByTime(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 3})
	// By time, these are in the reverse of their order as text.
	times := table("k,w", 24, func(i int) string { return fmt.Sprintf("%d,2024-01-01T12:%02d:00+%02d:00", i%4, i, i/2) })
	for _, content := range []string{times, times + "9,never\n"} {
		input, by, w := r.csv(content), []string{"k"}, []spec.SortKey{{Column: "w"}}
		for _, query := range []spec.Query{
			&spec.Sort{Input: input, Keys: w},
			&spec.Group{Input: input, By: by, Aggregates: sql("min(w)")},
			&spec.Group{Input: input, By: by, Aggregates: sql("min(w), count(distinct w)")},
			&spec.Group{Input: input, By: by, Aggregates: sql("string_agg(w order by w), first(w order by w desc), mode(w)")},
			&spec.Window{Input: input, By: by, Order: w, Aggregates: sql("row_number() as n")},
		} {
			r.agree(query, ".csv")
		}
	}
}

func TestEveryTaskHasTheSubmittersClock(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 3})
	stamped := &spec.Select{Input: r.csv(table("k", 24, strconv.Itoa)), Columns: sql("k, now() as at")}
	r.agree(&spec.Group{Input: stamped, Aggregates: sql("count(distinct at)")}, ".csv")
}

// spilling makes every task of the trial spill, which hashes with a seed of its own.
func (r *trial) spilling() *trial {
	r.settings = func() spec.Settings {
		return spec.Settings{Threads: 2, MemoryLimit: 1 << 30, BatchRows: 3, ForceSpills: true}
	}
	return r
}

func TestAJoinThatSpillsKeepsTheOrder(t *testing.T) {
	r := newTrial(t, 1, spec.Cluster{LeastTasks: 2}).spilling()
	input := r.csv(table("k,v", 40, func(i int) string { return fmt.Sprint(i%20, ",", i) }))
	join := &spec.Join{Left: input, Right: input, Keys: onK, Kind: spec.Full}
	if plan := r.agree(&spec.Window{Input: join, Aggregates: sql("row_number() as n")}, ".csv").Plan; !strings.Contains(plan, "right broadcast") {
		t.Errorf("the plan is\n%s", plan)
	}
}

// Stripes go by position, and the tasks that get them may each have those of another attempt.
func TestEveryAttemptDealsRowsAlike(t *testing.T) {
	for seed := range uint64(6) {
		r := newTrial(t, seed, spec.Cluster{LeastTasks: 4, BroadcastBytes: 1}).spilling()
		groups := &spec.Group{Input: r.csv(table("k,v", 40, numbers)), By: []string{"v"}}
		r.agree(&spec.Cross{Inputs: []spec.Query{groups, r.csv("a\n1\n")}}, ".csv")
	}
}
