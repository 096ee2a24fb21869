package tenon_test

import (
	"math"
	"testing"
	"time"

	"github.com/tenon/tenon"
)

func TestFramesReachAsFarAsTheySay(t *testing.T) {
	at := func(hours time.Duration) time.Time { return time.Unix(0, 0).Add(hours * time.Hour) }
	q := new(tenon.DB).From(newTable(column("n", []int{1, 2, 4, 4}), column("f", []float64{1, 2, 4, 4}), column("at", []time.Time{at(1), at(2), at(4), at(4)})))
	sums := func(order string, frame tenon.Frame) (*tenon.Table, error) {
		options := tenon.WindowOptions{Order: []tenon.SortKey{{Column: order}}, Frame: frame, Agg: tenon.SQL("sum(n) as s")}
		return q.Window(options).Select("s").Collect(t.Context())
	}
	for _, c := range []struct {
		order string
		frame tenon.Frame
		want  string
	}{
		{"n", tenon.Frame{}, "1 3 11 11"},
		{"n", tenon.RowFrame(0, 0), "1 2 4 4"},
		{"n", tenon.RowFrame(tenon.Unbounded, -1), " 1 3 7"},
		{"n", tenon.RangeFrame(1, 0), "1 3 8 8"},
		{"f", tenon.RangeFrame(1.5, tenon.Unbounded), "11 11 8 8"},
		{"at", tenon.RangeFrame(time.Hour, 0), "1 3 8 8"},
		{"at", tenon.RangeFrame(tenon.Unbounded, -time.Nanosecond), " 1 3 3"},
	} {
		same(t, "sums", lines(must(sums(c.order, c.frame))), c.want)
	}
	failsWith(t, errorOf(sums("n", tenon.RangeFrame(time.Hour, 0))), "not a distance")
	failsWith(t, errorOf(sums("at", tenon.RangeFrame(1, 0))), "not a distance")
	failsWith(t, errorOf(sums("f", tenon.RangeFrame(math.NaN(), 0))), "not a distance")
}

func TestFillGoesEitherWay(t *testing.T) {
	q := new(tenon.DB).From(newTable(column("n", []*int{new(1), nil, new(3)})))
	same(t, "forward", lines(must(q.Fill(tenon.FillOptions{}).Collect(t.Context()))), "1 1 3")
	same(t, "backward", lines(must(q.Fill(tenon.FillOptions{Direction: tenon.Backward}).Collect(t.Context()))), "1 3 3")
}
