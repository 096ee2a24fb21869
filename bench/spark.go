package main

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

//go:embed spark_sql.py
var sparkSQL []byte

// sparkPrograms returns Tenon and Spark SQL on one cluster, with the same properties. Spark logs the events of each.
func sparkPrograms(c config) ([]program, error) {
	script := filepath.Join(c.out, "spark_sql.py")
	if err := errors.Join(os.WriteFile(script, sparkSQL, 0o666), os.Mkdir(c.eventFolder(), 0o777)); err != nil {
		return nil, err
	}
	ours, theirs := []string{"--spark", c.spark}, []string{"spark-submit", "--master", c.spark}
	for _, property := range []string{
		"spark.ui.enabled=false", "spark.eventLog.enabled=true", "spark.eventLog.dir=" + c.eventFolder(),
		"spark.eventLog.compress=false", "spark.eventLog.rolling.enabled=false",
	} {
		ours, theirs = append(ours, "--spark-option", property), append(theirs, "--conf", property)
	}
	return []program{
		{"tenon", func(w workload, out string) []string { return append(tenon(c).command(w, out), ours...) }},
		{"spark sql", func(w workload, out string) []string {
			return slices.Concat(theirs, []string{script, w.sparkSQL, out}, w.inputs)
		}},
	}, nil
}

func (c config) eventFolder() string { return filepath.Join(c.out, "events") }

// sparkAccount is what Spark says of one application.
type sparkAccount struct {
	// working is from when a task first started to when the last ended, which leaves out the start of Java.
	working time.Duration
	// shuffled is in bytes, after Spark's compression.
	shuffled int64
}

// takeEvents reads and removes the log of the latest application.
func takeEvents(c config) (account sparkAccount, _ error) {
	logs, _ := filepath.Glob(filepath.Join(c.eventFolder(), "[^.]*"))
	if len(logs) != 1 {
		return account, fmt.Errorf("Spark left %d logs of events, and not one", len(logs)) //nolint:staticcheck // a name
	}
	file, err := os.Open(logs[0])
	if err != nil {
		return account, err
	}
	var times []int64
	for events := json.NewDecoder(bufio.NewReader(file)); events.More() && err == nil; {
		var event struct {
			Event string
			Task  struct {
				Launch int64 `json:"Launch Time"`
				Finish int64 `json:"Finish Time"`
			} `json:"Task Info"`
			Metrics struct {
				Shuffle struct {
					Written int64 `json:"Shuffle Bytes Written"`
				} `json:"Shuffle Write Metrics"`
			} `json:"Task Metrics"`
		}
		if err = events.Decode(&event); event.Event == "SparkListenerTaskEnd" {
			times, account.shuffled = append(times, event.Task.Launch, event.Task.Finish), account.shuffled+event.Metrics.Shuffle.Written
		}
	}
	if times != nil {
		account.working = time.Duration(slices.Max(times)-slices.Min(times)) * time.Millisecond
	}
	return account, errors.Join(err, file.Close(), os.Remove(logs[0]))
}

// partsOf returns a glob of the files of an output that is a folder.
func partsOf(out string) string { return filepath.Join(out, "part-*"+filepath.Ext(out)) }
