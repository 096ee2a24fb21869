package tenon

import (
	"math"
	"strconv"
	"time"
)

// Frame says how far a window's functions reach from a row. The zero Frame is RangeFrame(Unbounded, 0): the rows so far
// and those that tie with this one, which without an order is all the rows of the key.
type Frame struct{ rows, distances string }

// Unbounded at either end of a [Frame] reaches as far as the key's rows go.
const Unbounded = math.MaxInt64

// RowFrame is a row with so many before it and after it. A negative end lies on the other side, so RowFrame(3, -1) is the
// three rows before.
func RowFrame(before, after int64) Frame { return Frame{rows: edge(before) + "," + edge(after)} }

// RangeFrame is the rows whose value in the window's one Order column lies within these distances before and after the
// row's own, ends included. A time.Duration is a distance between times or durations, and any other between numbers.
// A negative end lies on the other side.
func RangeFrame[D int | int64 | float64 | time.Duration](before, after D) Frame {
	return Frame{distances: edge(before) + "," + edge(after)}
}

// edge returns one end of a frame as spec.Window spells it.
func edge[D int | int64 | float64 | time.Duration](distance D) string {
	if distance == 0 {
		return "0"
	}
	switch d := any(distance).(type) {
	case float64:
		if d != Unbounded && !math.IsInf(d, 1) {
			return strconv.FormatFloat(d, 'f', -1, 64)
		}
	case time.Duration:
		if d != Unbounded {
			return strconv.FormatInt(int64(d), 10) + "ns"
		}
	default:
		if whole := int64(distance); whole != Unbounded {
			return strconv.FormatInt(whole, 10)
		}
	}
	return "unbounded"
}
