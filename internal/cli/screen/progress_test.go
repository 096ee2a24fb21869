package screen

import (
	"testing"
	"time"

	"github.com/tenon/tenon/internal/spec"
)

func TestMeter(t *testing.T) {
	var meter Meter
	for _, c := range []struct {
		second, width int
		progress      spec.Progress
		want          string
	}{
		{0, 100, spec.Progress{Step: "reading a.csv", Rows: 1e6, Done: 0.125}, ""},
		{1, 100, spec.Progress{Step: "reading a.csv", Rows: 2e6, Done: 0.25}, "reading a.csv  ████░░░░░░░░░░░░  25%  2.0M rows  1.0M rows/s  7s left"},
		{3, 45, spec.Progress{Step: "reading a.csv", Rows: 4e6, Done: 0.5}, "reading a.csv  50%  1.0M rows/s  5s left"},
		// A sort gives no rows for a while, and that while does not slow its pace.
		{4, 100, spec.Progress{Step: "sort", Spilled: 3 << 30}, "sort  3GB spilled  4s so far"},
		{9, 100, spec.Progress{Step: "sort", Rows: 10, Done: 0.001}, "sort  ░░░░░░░░░░░░░░░░  0%  10 rows  9s so far"},
		{19, 100, spec.Progress{Step: "sort", Rows: 20, Done: 0.002}, "sort  ░░░░░░░░░░░░░░░░  0%  20 rows  1 rows/s  2h46m left"},
		// A stream has a rate, and no end in sight.
		{70, 100, spec.Progress{Step: "reading \x1b", Rows: 1000}, `reading \x1b  1.0k rows  1m10s so far`},
		{72, 100, spec.Progress{Step: "reading \x1b", Rows: 2000}, `reading \x1b  2.0k rows  500 rows/s  1m12s so far`},
		// A second pass starts afresh.
		{73, 100, spec.Progress{Step: "reading \x1b", Rows: 5}, `reading \x1b  5 rows  1m13s so far`},
	} {
		if got := meter.Line(Screen{Width: c.width}, c.progress, time.Duration(c.second)*time.Second); got != c.want {
			t.Errorf("at %ds:\n got %q\nwant %q", c.second, got, c.want)
		}
	}
}
