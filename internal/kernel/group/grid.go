package group

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
)

// grid remembers the groups of keys whose columns each have few possible values: a dictionary's entries, or a narrow range of
// integers. A key is then a cell of an array, and needs no hash and no comparison.
type grid struct {
	mostCells int
	axes      []axis
	// known has each cell's group plus one, or 0. It is empty unless the axes hold.
	known []uint32
	cells []uint32
	// seen counts rows. After keys have not fitted, they are tried again once it has reached retry.
	seen, retry int
}

// axis is the values of one column. Null comes after them.
type axis struct {
	dict  *column.Vector
	least int64 // of integers
	size  int
}

// mostDictionaryCells keeps the grid cheap to clear when dictionaries change.
const mostDictionaryCells = 256 << 10

// locate returns the cell of each of n rows, or nil if the keys do not fit.
func (g *grid) locate(keys []*column.Vector, n int) []uint32 {
	g.seen += n
	if len(g.known) > 0 {
		if cells := g.cellsOf(keys, n); cells != nil {
			return cells
		}
	}
	if !g.fit(keys) {
		g.known = g.known[:0]
		return nil
	}
	return g.cellsOf(keys, n)
}

// fit sets axes that hold the keys and, where it can, the earlier ones too. It forgets every group.
func (g *grid) fit(keys []*column.Vector) bool {
	const cellsForEachRow = 16 // so that clearing them is repaid
	g.axes = append(g.axes, make([]axis, max(len(keys)-len(g.axes), 0))...)
	cells, most := 1, min(g.mostCells, cellsForEachRow*g.seen)
	if !slices.ContainsFunc(keys, func(v *column.Vector) bool { return v.Dict == nil }) {
		most = mostDictionaryCells
	} else if g.seen < g.retry || slices.ContainsFunc(keys, func(v *column.Vector) bool { return v.Dict == nil && !isInteger(v.Type.Kind) }) {
		return false
	}
	for i, v := range keys {
		switch a := &g.axes[i]; {
		case v.Dict != nil:
			*a, most = axis{dict: v.Dict, size: v.Dict.Len}, min(most, mostDictionaryCells)
		case v.Width() == 8:
			widen(a, column.Values[int64](v), v.Valid, len(keys))
		default:
			widen(a, column.Values[int32](v), v.Valid, len(keys))
		}
		if cells *= g.axes[i].size + 1; cells > most {
			g.axes, g.retry = g.axes[:0], 2*g.seen
			return false
		}
	}
	g.known = column.Resize(g.known, cells)
	clear(g.known)
	return true
}

// widen makes an axis hold some more integers, with room to spare so that it need seldom do so again.
func widen[T int32 | int64](a *axis, values []T, valid column.Bitmap, axes int) {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	held := a.dict == nil && a.size > 0
	if held {
		least, greatest = a.least, a.least+int64(a.size-1)
	}
	for row, value := range values {
		if valid == nil || valid.Get(row) {
			least, greatest = min(least, int64(value)), max(greatest, int64(value))
		}
	}
	span := int64(min(uint64(greatest-least), math.MaxInt32/4))
	switch spare := span / int64(8*axes); {
	case least > greatest:
		*a = axis{}
	case least-spare > least || greatest+spare < greatest:
		*a = axis{least: least, size: int(span + 1)}
	case !held || span >= int64(a.size):
		*a = axis{least: least - spare, size: int(span + 1 + 2*spare)}
	}
}

// cellsOf returns nil if the axes do not hold the keys.
func (g *grid) cellsOf(keys []*column.Vector, n int) []uint32 {
	if len(keys) == 1 && keys[0].Valid == nil && keys[0].Dict != nil && keys[0].Dict == g.axes[0].dict {
		return keys[0].Codes()
	}
	g.cells = column.Resize(g.cells, n)
	clear(g.cells)
	for i, v := range keys {
		var fits bool
		switch a := &g.axes[i]; {
		case v.Dict != a.dict:
		case v.Dict != nil:
			fits = addAxis(g.cells, a, v.Codes(), v.Valid)
		case v.Width() == 8:
			fits = addAxis(g.cells, a, column.Values[int64](v), v.Valid)
		default:
			fits = addAxis(g.cells, a, column.Values[int32](v), v.Valid)
		}
		if !fits {
			return nil
		}
	}
	return g.cells
}

func addAxis[T uint32 | int32 | int64](cells []uint32, a *axis, values []T, valid column.Bitmap) (fits bool) {
	least, size, furthest := a.least, uint64(a.size), uint64(0)
	if valid == nil {
		for i, value := range values[:len(cells)] {
			place := uint64(int64(value) - least)
			cells[i], furthest = cells[i]*uint32(size+1)+uint32(place), max(furthest, place)
		}
		return furthest < size
	}
	for i, value := range values[:len(cells)] {
		present := -(valid[i/64] >> (i % 64) & 1)
		place := uint64(int64(value)-least) & present
		cells[i], furthest = cells[i]*uint32(size+1)+uint32(place|size&^present), max(furthest, min(place, size)-present)
	}
	return furthest <= size
}
