package tenon_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon"
)

// oneShot returns a query of 400 rows whose source would go on from the middle if it were ranged over again.
func oneShot() tenon.Query {
	given := 0
	return new(tenon.DB).FromBatches(func(yield func(*tenon.Table, error) bool) {
		for given < 400 {
			if given += 2; !yield(tenon.NewTable(column("id", []int{given - 1, given}))) {
				return
			}
		}
	})
}

func TestAStreamLosesNoRowInSilence(t *testing.T) {
	ctx, db := t.Context(), new(tenon.DB)
	for name, open := range map[string]func() tenon.Query{
		"batches": oneShot,
		"arrow":   func() tenon.Query { return db.ScanArrow(must(oneShot().ArrowReader(ctx))) },
		"reader":  func() tenon.Query { return db.ScanReader(numbered(400), tenon.ReadOptions{}) },
	} {
		t.Run(name, func(t *testing.T) {
			q := open()
			same(t, "first column", must(q.Schema(ctx))[0].Name, "id")
			must(q.Explain(ctx))
			failsWith(t, errorOf(q.Select("absent").Count(ctx)), "absent")
			same(t, "rows", must(q.Count(ctx)).Rows, int64(400))
			failsWith(t, errorOf(q.Count(ctx)), "already been read")

			q = open()
			same(t, "head", must(q.Head(1).Collect(ctx)).Len(), 1)
			failsWith(t, errorOf(q.Count(ctx)), "already been read")

			q = open()
			must(q.Concat(q).Schema(ctx))
			failsWith(t, errorOf(q.Count(ctx)), "already been read")
		})
	}
}

func TestAStreamThatIsNeverRunIsStopped(t *testing.T) {
	ended := make(chan struct{})
	must(new(tenon.DB).FromBatches(func(yield func(*tenon.Table, error) bool) {
		defer close(ended)
		yield(tenon.NewTable(column("n", []int{1})))
	}).Schema(t.Context()))
	endsAsGarbage(t, ended, "the iterator is still waiting")
}

// endsAsGarbage fails with a problem unless collecting garbage closes ended.
func endsAsGarbage(t *testing.T, ended <-chan struct{}, problem string) {
	t.Helper()
	for range 1000 {
		runtime.GC()
		select {
		case <-ended:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	t.Error(problem)
}

func TestAStreamsPanicIsTheProgramsOwn(t *testing.T) {
	for want, fail := range map[string]func(){"panicked: mine": func() { panic("mine") }, "ended its goroutine": runtime.Goexit} {
		for tables := range 3 {
			_, err := new(tenon.DB).FromBatches(func(yield func(*tenon.Table, error) bool) {
				for range tables {
					yield(tenon.NewTable(column("n", []int{1})))
				}
				fail()
			}).Count(t.Context())
			failsWith(t, err, want)
			e, ok := errors.AsType[*tenon.Error](err)
			same(t, "a usage error", ok && e.Kind == tenon.UsageError, true)
		}
	}
}

func TestBatchesEndWithTheReport(t *testing.T) {
	var last *tenon.Table
	for batch, err := range new(tenon.DB).ScanReader(strings.NewReader("a,b\n1,2\n,\n3,4\n"), tenon.ReadOptions{}).Batches(t.Context()) {
		last = must(batch, err)
	}
	same(t, "the last table's rows", last.Len(), 0)
	same(t, "the report's rows", last.Report().Rows, int64(2))
	same(t, "its notes on the empty row", len(last.Report().Notes), 1)
}
