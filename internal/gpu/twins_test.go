//go:build cuda

package gpu

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/cuda/driver"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// edgeSizes lie at the edges of a warp, a bitmap's word, a block, and a tile of the scan and of the sort.
var edgeSizes = []int{1, 2, 31, 32, 33, 64, 65, 255, 256, 257, 2047, 2048, 2049, 5000}

// deviceFor returns a device with the given limit, on which the test must leave nothing.
func deviceFor(t testing.TB, limit int64) *cuda.Device {
	t.Helper()
	card, err := driver.Card()
	must(t, err)
	device := card.Open(limit)
	t.Cleanup(func() {
		if used := device.Used(); used != 0 {
			t.Errorf("%d bytes are still held", used)
		}
		must(t, device.Close())
	})
	return device
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustHaveRun(t testing.TB, device *cuda.Device, kernels ...string) {
	t.Helper()
	for _, kernel := range kernels {
		if device.Launches()[kernel] == 0 {
			t.Errorf("%s never ran", kernel)
		}
	}
}

// mustStopBefore gives work a cancelled context, with which it must fail before it launches a kernel.
func mustStopBefore(t *testing.T, kernel string, work func(context.Context, *cuda.Device) error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	device := deviceFor(t, 0)
	if err := work(ctx, device); !errors.Is(err, context.Canceled) || device.Launches()[kernel] > 0 {
		t.Errorf("got %v, after %v", err, device.Launches())
	}
}

// benchmarkTwins times the same work on n rows, or on a few under -short, on each side. Transfers count.
func benchmarkTwins(b *testing.B, n int, prepare func(n int, device *cuda.Device) (cpu, gpu func() error)) {
	if testing.Short() {
		n = 3000
	}
	cpu, gpu := prepare(n, deviceFor(b, 0))
	for i, work := range []func() error{cpu, gpu} {
		b.Run([]string{"cpu", "gpu"}[i], func(b *testing.B) {
			must(b, work()) // which compiles the kernels
			for b.Loop() {
				must(b, work())
			}
			b.ReportMetric(float64(b.N*n)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

// flatTypes has every kind that is not nested, in each form that some kernel treats differently.
var flatTypes = func() (types []column.Type) {
	for kind := column.Null; !kind.IsNested(); kind++ {
		switch kind {
		case column.Decimal:
			types = append(types, column.Type{Kind: kind, Precision: 18, Scale: 2}, column.Type{Kind: kind, Precision: 38, Scale: 5})
		case column.Time, column.Timestamp, column.Duration:
			for _, unit := range []column.Unit{column.Milli, column.Micro, column.Nano} {
				types = append(types, column.Type{Kind: kind, Unit: unit})
			}
		default:
			types = append(types, column.Of(kind))
		}
	}
	return append(types, column.Type{Kind: column.Duration, Unit: column.Second})
}()

var hardFloats = []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 1e-40, 0.1}

// randomVector returns flat values of every magnitude, without nulls unless they are of the null type.
func randomVector(random *rand.Rand, t column.Type, n int) *column.Vector {
	b := new(column.Builder)
	if t.Kind == column.Null {
		return b.Nulls(t, n)
	}
	v := b.Start(t, n)
	for i := range n {
		number := int64(random.Uint64()) >> max(random.IntN(80)-16, 0)
		float := float64(number) / 8
		if random.IntN(4) == 0 {
			float = hardFloats[random.IntN(len(hardFloats))]
		}
		switch {
		case t.Kind.HasViews():
			b.SetBytes(i, fmt.Append(nil, strings.Repeat("é", random.IntN(5)), number)[random.IntN(2):])
		case t.Kind == column.Float32:
			column.Values[float32](v)[i] = float32(float)
		case t.Kind == column.Float64:
			column.Values[float64](v)[i] = float
		case t.Kind.Width() == 16 && (t.Precision == 18 || i%2 == 0):
			column.Values[column.Int128](v)[i] = column.Int128Of(number >> 5)
		case t.Kind.Width() == 16:
			column.Values[column.Int128](v)[i] = column.Int128{Lo: random.Uint64(), Hi: number >> 2}
		case t.Kind == column.Bool:
			b.SetInt(i, number&1)
		default:
			b.SetInt(i, number)
		}
	}
	return b.Finish()
}

func randomRows(random *rand.Rand, n, below int) []uint32 {
	rows := make([]uint32, n)
	for i := range rows {
		rows[i] = uint32(random.IntN(below))
	}
	return rows
}

func randomBits(random *rand.Rand, n int) column.Bitmap {
	bits := make(column.Bitmap, column.BitmapWords(n))
	for i := range bits {
		bits[i] = random.Uint64() | random.Uint64()
	}
	return bits
}

// disguise returns v as it is, or its values in another order, with nulls or as a dictionary or both.
func disguise(random *rand.Rand, v *column.Vector) *column.Vector {
	rows, present := randomRows(random, v.Len, v.Len), randomBits(random, v.Len)
	switch random.IntN(4) {
	case 0:
		return gather.Take(new(column.Builder), v, rows, present)
	case 1:
		return gather.Refer(new(column.Builder), v, rows, present)
	case 2:
		return gather.Refer(new(column.Builder), v, rows, nil)
	}
	return v
}

// mustEqual compares the rows of two batches by their text, which tells -0 from 0, and by their nulls.
func mustEqual(t *testing.T, got, want *column.Batch) {
	t.Helper()
	if got.Len != want.Len {
		t.Fatalf("got %d rows, want %d", got.Len, want.Len)
	}
	var a, b []byte
	for row := range want.Len {
		for c, v := range want.Columns {
			a, b = column.AppendText(a[:0], got.Columns[c], row), column.AppendText(b[:0], v, row)
			if string(a) != string(b) || got.Columns[c].IsNull(row) != v.IsNull(row) {
				t.Fatalf("row %d of %d, column %d (%s): got %q, want %q", row, want.Len, c, v.Type, a, b)
			}
		}
	}
}
