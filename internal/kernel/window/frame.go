package window

import (
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// Frame says which rows of its partition a row's functions see.
type Frame struct {
	// Edges are how far the frame reaches before the row, and after it.
	Edges [2]Edge
	// Range measures by the order's values, not in rows. If an edge has a distance, the order is one column of coordinates.
	Range bool
	// Floats says that the coordinates are ordered floats.
	Floats bool
}

// Edge is one end of a frame. Its zero value is the row itself or, in a range, the last of its peers on that side.
type Edge struct {
	Unbounded bool
	Rows      int64
	Distance  *column.Coordinate
	// Inward puts the edge at its distance on the other side of the row.
	Inward bool
}

// spansPages reports whether a frame may be so wide that its pages are worth summarising.
func (f *Frame) spansPages() bool {
	const wide = 4 * column.BatchRows
	return f.Range || f.Edges[0].Unbounded || f.Edges[1].Unbounded || f.Edges[0].Rows+f.Edges[1].Rows > wide
}

// frame sets the frame of each row of the current page.
func (w *Worker) frame() error {
	w.frames = column.Resize(w.frames, len(w.partitions))
	before, after := &w.Frame.Edges[0], &w.Frame.Edges[1]
	for i, partition := range w.partitions {
		f, row := partition, w.first+int64(i)
		own := aggregate.Frame{From: row - before.Rows, To: row + 1 + after.Rows}
		if w.Frame.Range {
			own = w.peers[i]
		}
		if !before.Unbounded {
			f.From = max(f.From, own.From)
		}
		if !after.Unbounded {
			f.To = min(f.To, own.To)
		}
		w.frames[i] = f
	}
	for side, edge := range w.Frame.Edges {
		if edge.Distance != nil {
			if err := w.measure(side); err != nil {
				return err
			}
		}
	}
	return nil
}

// edgeFinder keeps a copy of the page of coordinates that it last looked at, and where its edge last was.
type edgeFinder struct {
	page        aggregate.Frame
	coordinates []column.Coordinate
	valid       column.Bitmap
	own         []column.Coordinate // of the current page
	ownValid    column.Bitmap
	last        int64
}

// measure moves one edge of each frame to its distance. A row whose coordinate is null keeps its peers.
func (w *Worker) measure(side int) error {
	e, edge, order := &w.edges[side], w.Frame.Edges[side], w.Order[0]
	v, _, err := w.cell(order.Position, w.first)
	if err != nil {
		return err
	}
	e.own = append(e.own[:0], column.Values[column.Coordinate](v)...)
	e.ownValid = e.ownValid.Filled(v.Len)
	copy(e.ownValid, v.Valid)
	down := (side == 0) != edge.Inward != order.Descending
	for i, coordinate := range e.own {
		if !e.ownValid.Get(i) {
			continue
		}
		// The edge is the first row that is past the target or, before the frame, that is not short of it.
		target, partition := w.moved(coordinate, *edge.Distance, down), w.partitions[i]
		if e.last, err = gallop(partition, e.last, func(row int64) (bool, error) {
			other, ok, err := w.coordinateAt(e, row)
			if !ok {
				return !order.NullsFirst, err
			}
			return other == target && side == 0 || other != target && target.Less(other) != order.Descending, nil
		}); err != nil {
			return err
		}
		if side == 0 {
			w.frames[i].From = e.last
		} else {
			w.frames[i].To = e.last
		}
	}
	return nil
}

func (w *Worker) coordinateAt(e *edgeFinder, row int64) (_ column.Coordinate, valid bool, _ error) {
	if row < e.page.From || row >= e.page.To {
		v, at, err := w.cell(w.Order[0].Position, row)
		if err != nil {
			return column.Coordinate{}, false, err
		}
		e.page = aggregate.Frame{From: row - int64(at), To: row - int64(at) + int64(v.Len)}
		e.coordinates, e.valid = append(e.coordinates[:0], column.Values[column.Coordinate](v)...), e.valid.Filled(v.Len)
		copy(e.valid, v.Valid)
	}
	return e.coordinates[row-e.page.From], e.valid.Get(int(row - e.page.From)), nil
}

// moved returns a coordinate at a distance, or beyond every coordinate if there is none so far away.
func (w *Worker) moved(p, distance column.Coordinate, down bool) column.Coordinate {
	if w.Frame.Floats {
		by := column.FloatOf(distance.Whole)
		if down {
			by = -by
		}
		return column.Coordinate{Whole: column.OrderedFloat(column.FloatOf(p.Whole) + by)}
	}
	whole, fraction, by := column.Int128Of(p.Whole), int64(p.Fraction), column.Int128Of(distance.Whole)
	if down {
		whole, fraction = whole.Plus(by.Negated()), fraction-int64(distance.Fraction)
	} else {
		whole, fraction = whole.Plus(by), fraction+int64(distance.Fraction)
	}
	carry := (fraction+column.CoordinateScale)/column.CoordinateScale - 1
	switch value, fits := whole.Plus(column.Int128Of(carry)).Int64(); {
	case fits:
		return column.Coordinate{Whole: value, Fraction: uint64(fraction - carry*column.CoordinateScale)}
	case down:
		return column.Coordinate{Whole: math.MinInt64}
	}
	return column.Coordinate{Whole: math.MaxInt64, Fraction: column.CoordinateScale}
}

// gallop returns the first row within a range that passes a test which all later rows pass too, or the range's end.
// The time goes with its distance from the hint.
func gallop(within aggregate.Frame, hint int64, passes func(row int64) (bool, error)) (int64, error) {
	low, high := within.From, within.To
	probe := min(max(hint, low), high-1)
	for step := int64(1); low < high; step *= 2 {
		passed, err := passes(probe)
		if err != nil {
			return 0, err
		}
		if passed {
			high, probe = probe, probe-step
		} else {
			low, probe = probe+1, probe+step
		}
		if probe < low || probe >= high {
			probe, step = low+(high-low)/2, high-low
		}
	}
	return low, nil
}
