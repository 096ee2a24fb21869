package tenon_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/big"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenon/tenon"
)

func collect(t *testing.T, q tenon.Query) *tenon.Table {
	t.Helper()
	table, err := q.Collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// inOrder is text that can be read only as a stream.
type inOrder struct{ text *strings.Reader }

func (r inOrder) Read(dst []byte) (int, error) { return r.text.Read(dst) }

func numbered(rows int) inOrder {
	var text strings.Builder
	text.WriteString("id,name\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,a name beyond twelve bytes %d\n", i, i)
	}
	return inOrder{strings.NewReader(text.String())}
}

func TestRowsAreGoValues(t *testing.T) {
	cases := []struct {
		name, text string
		want       any
	}{
		{"bool", "true", true}, {"int8", "-1", int8(-1)}, {"int16", "-2", int16(-2)}, {"int32", "-3", int32(-3)},
		{"uint8", "1", uint8(1)}, {"uint16", "2", uint16(2)}, {"uint32", "3", uint32(3)}, {"uint64", "4", uint64(4)},
		{"float32", "0.1", float32(0.1)}, {"decimal(5,2)", "-1.25", big.NewRat(-5, 4)}, {"binary", "ab", []byte("ab")},
		{"date", "2024-02-29", time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)}, {"time(ms)", "00:01:00.5", 60500 * time.Millisecond},
		{"timestamp(us,utc)", "1960-01-01T01:00:00.25+01:00", time.Date(1960, 1, 1, 0, 0, 0, 25e7, time.UTC)},
		{"uuid", "01000000-0000-0000-0000-000000000000", [16]byte{1}},
	}
	for _, c := range cases {
		options := tenon.ReadOptions{Types: map[string]string{"v": c.name}}
		table := collect(t, new(tenon.DB).ScanReader(strings.NewReader("v\n\n"+c.text), options))
		if got := slices.Collect(table.Rows()); !reflect.DeepEqual(got, [][]any{{nil}, {c.want}}) || table.Schema()[0].Type != c.name {
			t.Errorf("%s: got %v of %v", c.name, got, table.Schema())
		}
	}
}

func TestATableOutlivesItsRunAndIsShared(t *testing.T) {
	const rows = 40_000
	db := tenon.New(tenon.Config{Threads: 3})
	stream := db.ScanReader(numbered(rows), tenon.ReadOptions{})
	table := collect(t, stream.Join(stream, tenon.JoinOptions{On: tenon.Keys("id")}))
	if report := table.Report(); table.Len() != rows || report.Rows != rows || len(report.Notes) != 1 {
		t.Fatalf("%d rows: %+v", table.Len(), report)
	}
	query := db.From(table).Join(db.From(table).Head(100), tenon.JoinOptions{How: tenon.Anti, On: tenon.Keys("name", "name_right")})
	var readers sync.WaitGroup
	for i := range 4 {
		readers.Go(func() {
			path := filepath.Join(t.TempDir(), fmt.Sprint(i, ".parquet"))
			if _, err := query.Write(t.Context(), path, tenon.WriteOptions{Compression: tenon.Zstd}); err != nil {
				t.Error(err)
			}
			if report, err := db.Scan(path, tenon.ReadOptions{}).Count(t.Context()); err != nil || report.Rows != rows-100 {
				t.Errorf("%+v, %v", report, err)
			}
		})
	}
	readers.Wait()
}

// watchedEnd may be asked whether it has been read while a Read is under way, as one may be after a run.
type watchedEnd struct{ reached atomic.Bool }

func (e *watchedEnd) Read([]byte) (int, error) {
	e.reached.Store(true)
	return 0, io.EOF
}

func TestLeavingBatchesStopsTheRun(t *testing.T) {
	end := new(watchedEnd)
	input := io.MultiReader(numbered(300_000), end)
	for table, err := range tenon.New(tenon.Config{Threads: 1}).ScanReader(input, tenon.ReadOptions{}).Batches(t.Context()) {
		if err != nil || table.Len() == 0 {
			t.Fatal(table, err)
		}
		break
	}
	if end.reached.Load() {
		t.Error("the whole input was read")
	}
}

func TestHeadCutsAJoinShortUnlessItIsChecked(t *testing.T) {
	db := tenon.New(tenon.Config{})
	for _, relation := range []tenon.Relation{"", tenon.OneToOne} {
		options := tenon.JoinOptions{On: tenon.Keys("id"), Validate: relation}
		query := db.ScanReader(numbered(100_000), tenon.ReadOptions{}).Join(db.ScanReader(numbered(10), tenon.ReadOptions{}), options)
		join := collect(t, query.Head(1)).Report().Joins[0]
		if checked := relation != ""; join.Partial == checked || (join.Left.Rows == 100_000) != checked {
			t.Errorf("with %q: %+v", relation, join)
		}
	}
}

func TestFaultsAreTypedErrors(t *testing.T) {
	db := tenon.New(tenon.Config{})
	orders := db.Scan("examples/orders.csv", tenon.ReadOptions{})
	for name, query := range map[string]tenon.Query{
		"zero query":       {},
		"zero right side":  orders.Join(tenon.Query{}, tenon.JoinOptions{On: tenon.Keys("order")}),
		"no keys":          orders.Join(orders, tenon.JoinOptions{}),
		"odd parameter":    orders.Filter("total > ?", struct{}{}),
		"lone cross":       orders.Cross(nil, tenon.CrossOptions{}),
		"nil table":        db.From(nil),
		"nil reader":       db.ScanReader(nil, tenon.ReadOptions{}),
		"negative head":    orders.Head(-1).Describe(),
		"negative threads": tenon.New(tenon.Config{Threads: -1}).Scan("examples/orders.csv", tenon.ReadOptions{}),
	} {
		_, err := query.Schema(t.Context())
		if e, ok := errors.AsType[*tenon.Error](err); !ok || e.Kind != tenon.UsageError {
			t.Errorf("%s: got %v", name, err)
		}
	}
	var last error
	for _, err := range orders.Concat(db.Scan("missing.csv", tenon.ReadOptions{})).Batches(t.Context()) {
		last = err
	}
	if !errors.Is(last, fs.ErrNotExist) {
		t.Errorf("a missing file: got %v", last)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := orders.Count(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context: got %v", err)
	}
}

func TestAStreamOutlastsSchemaButNotARun(t *testing.T) {
	for _, rows := range []int{1, 50_000} {
		query := tenon.New(tenon.Config{}).ScanReader(numbered(rows), tenon.ReadOptions{})
		if fields, err := query.Schema(t.Context()); err != nil || fields[0] != (tenon.Field{Name: "id", Type: "text", Untyped: true}) {
			t.Fatal(fields, err)
		}
		if got := collect(t, query).Len(); got != rows {
			t.Errorf("got %d rows of %d", got, rows)
		}
		if _, err := query.Count(t.Context()); err == nil || !strings.Contains(err.Error(), "already been read") {
			t.Errorf("a second run: got %v", err)
		}
	}
}

func TestADeadlineEndsABlockedWrite(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	unread, writer := io.Pipe()
	defer func() { _ = unread.Close() }()
	_, err := tenon.New(tenon.Config{}).Scan("examples/orders.csv", tenon.ReadOptions{}).Encode(ctx, writer, tenon.WriteOptions{})
	if late, _ := io.ReadAll(io.LimitReader(unread, 1)); !errors.Is(err, context.DeadlineExceeded) || len(late) > 0 {
		t.Errorf("got %v, and then %q", err, late)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestEncodeWaitsForAWriteThatIsUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var begun, ended atomic.Int32
		_, err := new(tenon.DB).From(counted(t, 0, 10_000)).Encode(ctx, writerFunc(func(data []byte) (int, error) {
			begun.Add(1)
			defer ended.Add(1)
			cancel()
			for range 10_000 {
				runtime.Gosched()
			}
			return len(data), nil
		}), tenon.WriteOptions{})
		atReturn := ended.Load()
		if synctest.Wait(); !errors.Is(err, context.Canceled) || atReturn == 0 || begun.Load() != atReturn {
			t.Errorf("got %v, with %d of %d writes ended", err, atReturn, begun.Load())
		}
	})
}

func TestErrorsKeepTheSecretsOfURLs(t *testing.T) {
	const address = "gs://me:SECRET@bucket/a.csv?key=SECRET"
	q := new(tenon.DB).From(counted(t, 0, 1))
	for _, err := range []error{
		errorOf(q.Write(t.Context(), address, tenon.WriteOptions{})), errorOf(new(tenon.DB).Scan(address, tenon.ReadOptions{}).Count(t.Context())),
	} {
		if failsWith(t, err, "gs://bucket/a.csv"); strings.Contains(fmt.Sprintf("%#v", err), "SECRET") {
			t.Errorf("got %#v", err)
		}
	}
}

func TestLongCellsThatRepeatStayWithinTheLimit(t *testing.T) {
	db := tenon.New(tenon.Config{MemoryLimit: 32 << 20, Threads: 1})
	left := db.ScanReader(strings.NewReader("k\n"+strings.Repeat("1\n", 1000)), tenon.ReadOptions{})
	right := db.ScanReader(strings.NewReader("k,v\n1,"+strings.Repeat("x", 100_000)), tenon.ReadOptions{})
	if _, err := left.Join(right, tenon.JoinOptions{On: tenon.Keys("k")}).Encode(t.Context(), io.Discard, tenon.WriteOptions{}); err != nil {
		t.Error(err)
	}
}
