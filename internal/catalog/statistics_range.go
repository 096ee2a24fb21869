package catalog

import (
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// valueLine puts a sample's values on one line.
type valueLine struct {
	low, high float64
	// step is the least gap between two values, or 0 if there is none.
	step                      float64
	numbers, dateTimes, words int
	// doubted says that the ends may be far from those of the column.
	doubted bool

	latest       float64
	rises, falls int
}

// lineOf takes the ends from a file's metadata where that gives them all, and otherwise from the cells.
func lineOf(sample format.Sample, stored column.Type) valueLine {
	l := valueLine{low: math.Inf(1), high: math.Inf(-1), step: math.Inf(1)}
	for _, s := range sample.Summaries {
		if s.Low != nil && !s.Low.Type.Kind.HasViews() { // text is bounded in the order of its bytes
			l.add(s.Low, 0)
			l.add(s.High, 0)
		}
	}
	if l.numbers+l.dateTimes == 0 {
		for _, block := range sample.Blocks {
			for row := range block.Len {
				if !block.IsNull(row) {
					l.add(block.Entry(row))
				}
			}
		}
		// The first rows of a column that rises or falls do not show where it ends.
		l.doubted = !sample.Whole && len(sample.Blocks) == 1 && 10*min(l.rises, l.falls) <= l.rises+l.falls
	}
	if spelling := stored.Spelling; spelling != nil { // 1.299 may be over a thousand, and 20240229 a date
		l.doubted = l.doubted || l.numbers > 0 && (spelling.Wary && l.step != 1 || spelling.Dates.Compact)
	}
	return l
}

// holdsValues reports whether nearly all the cells are numbers, or nearly all are dates and timestamps.
func (l *valueLine) holdsValues() bool {
	return min(l.numbers, l.dateTimes) == 0 && 10*l.words < l.numbers+l.dateTimes
}

func (l *valueLine) isRange() bool { return l.holdsValues() && !l.doubted && l.low <= l.high }

// add takes a row of a flat vector.
func (l *valueLine) add(v *column.Vector, row int) {
	switch kind := v.Type.Kind; {
	case kind.HasViews():
		l.addText(v.Bytes(row))
	case kind.IsDateTime():
		l.addDateTime(column.DateTimeAt(v, row), kind == column.Date)
	case kind.IsFloat():
		l.addNumber(v.Float(row), 0)
	case kind == column.Uint64:
		l.addNumber(float64(uint64(v.Int(row))), 1)
	case kind.IsInteger():
		l.addNumber(float64(v.Int(row)), 1)
	case kind == column.Decimal:
		digits, scale := column.Values[column.Int128](v)[row], math.Pow10(int(v.Type.Scale))
		value := float64(digits.Hi)*(1<<64) + float64(digits.Lo)
		if small, ok := digits.Int64(); ok {
			value = float64(small)
		}
		l.addNumber(value/scale, 1/scale)
	default:
		l.words++
	}
}

func (l *valueLine) addText(cell []byte) {
	var n column.Number
	if whole, ok := column.PlainInt(cell); ok {
		l.addNumber(float64(whole), 1)
	} else if n.Scan(cell) && !n.ZeroPadded && !n.Plus {
		value, ok := column.NearestFloat(cell)
		if !ok {
			value = math.NaN()
		}
		l.addNumber(value, 0)
	} else if dateTime, ok := column.ParseDateTime(cell); ok {
		l.addDateTime(dateTime, !dateTime.HasClock)
	} else if !isMissing(cell) {
		l.words++
	}
}

// isMissing reports whether a cell is null, if its column holds values.
func isMissing(cell []byte) bool { return len(cell) == 0 || column.MarkOf(cell) != 0 }

func (l *valueLine) addNumber(value, step float64) {
	l.numbers++
	l.addPoint(value, step)
}

func (l *valueLine) addDateTime(m column.DateTime, isDate bool) {
	var step float64
	if l.dateTimes++; isDate {
		step = column.SecondsPerDay
	}
	l.addPoint(float64(m.Seconds)+float64(m.Nanos)/1e9, step)
}

func (l *valueLine) addPoint(value, step float64) {
	if l.step = min(l.step, step); math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	if hasEarlier := l.low <= l.high; hasEarlier && value > l.latest {
		l.rises++
	} else if hasEarlier && value < l.latest {
		l.falls++
	}
	l.low, l.high, l.latest = min(l.low, value), max(l.high, value), value
}
