package orc

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tenon/tenon/internal/column"
)

// maxBoundText is the longest text that is written as a least or greatest value.
const maxBoundText = 1024

// statistics describes the values of a column in a stripe or a file.
type statistics struct {
	t       column.Type
	values  uint64
	hasNull bool
	total   int64   // the bytes of text, or the bools that are true
	sum     float64 // of floats; readers learn from it that there is a NaN

	bounded           bool
	low, high         column.Int128 // for floats, in column.OrderedFloat's terms
	lowText, highText []byte        // cut off one byte after maxBoundText
}

func appendEmptyStatistics(dst []statistics, t column.Type) []statistics {
	dst = append(dst, statistics{t: t})
	for _, member := range members(t) {
		dst = appendEmptyStatistics(dst, member.Type)
	}
	return dst
}

func (s *statistics) addNumber(value column.Int128) {
	if !s.bounded || value.Less(s.low) {
		s.low = value
	}
	if !s.bounded || s.high.Less(value) {
		s.high = value
	}
	s.bounded = true
}

func (s *statistics) addIntegers(values []int64) {
	s.addNumber(column.Int128Of(slices.Min(values)))
	s.addNumber(column.Int128Of(slices.Max(values)))
}

func addFloats[T float32 | float64](s *statistics, values []T) {
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for _, narrow := range values {
		value := float64(narrow)
		if sum += value; value < low {
			low = value
		}
		if value > high {
			high = value
		}
	}
	if s.sum += sum; low <= high {
		s.addNumber(column.Int128Of(column.OrderedFloat(low)))
		s.addNumber(column.Int128Of(column.OrderedFloat(high)))
	}
}

func (s *statistics) addText(text []byte) {
	text = text[:min(len(text), maxBoundText+1)]
	if !s.bounded || bytes.Compare(text, s.lowText) < 0 {
		s.lowText = append(s.lowText[:0], text...)
	}
	if !s.bounded || bytes.Compare(text, s.highText) > 0 {
		s.highText = append(s.highText[:0], text...)
	}
	s.bounded = true
}

func (s *statistics) merge(other *statistics) {
	s.values, s.hasNull, s.total, s.sum = s.values+other.values, s.hasNull || other.hasNull, s.total+other.total, s.sum+other.sum
	switch {
	case !other.bounded:
	case s.t.Kind.HasViews():
		s.addText(other.lowText)
		s.addText(other.highText)
	default:
		s.addNumber(other.low)
		s.addNumber(other.high)
	}
}

func (s *statistics) message() message {
	m := message{}.uint(statisticsValues, s.values).uint(statisticsHasNull, protowire.EncodeBool(s.hasNull))
	low, high, scale := int64(s.low.Lo), int64(s.high.Lo), int(s.t.Scale)
	var number protowire.Number
	var bounds, totals message
	switch storedKind(s.t) {
	case kindBool:
		number, totals = statisticsBools, totals.bytes(onlyField, protowire.AppendVarint(nil, uint64(s.total)))
	case kindByte, kindShort, kindInt, kindLong:
		number, bounds = statisticsIntegers, bounds.sint(rangeLow, low).sint(rangeHigh, high)
	case kindDate:
		number, bounds = statisticsDates, bounds.sint(rangeLow, low).sint(rangeHigh, high)
	case kindFloat, kindDouble:
		number, totals = statisticsFloats, totals.fixed(rangeSum, math.Float64bits(s.sum))
		bounds = bounds.fixed(rangeLow, math.Float64bits(column.FloatOf(low))).fixed(rangeHigh, math.Float64bits(column.FloatOf(high)))
	case kindDecimal:
		number, bounds = statisticsDecimals, bounds.bytes(rangeLow, s.low.AppendDecimal(nil, scale)).bytes(rangeHigh, s.high.AppendDecimal(nil, scale))
	case kindTimestamp, kindInstant:
		number, bounds = statisticsTimestamps, bounds.sint(rangeLowUTC, s.millis(low)).sint(rangeHighUTC, s.millis(high))
	case kindString:
		number, bounds, totals = statisticsStrings, s.textBounds(), totals.sint(rangeSum, s.total)
	case kindBinary:
		number, totals = statisticsBinary, totals.sint(onlyField, s.total)
	default:
		return m
	}
	if !s.bounded {
		bounds = nil
	}
	return m.bytes(number, append(bounds, totals...))
}

// textBounds gives shorter text beyond a value that is too long. Java's reader takes text without bounds to be all nulls.
func (s *statistics) textBounds() (m message) {
	if len(s.lowText) <= maxBoundText {
		m = m.bytes(rangeLow, s.lowText)
	} else {
		m = m.bytes(rangeBelow, wholeCharacters(s.lowText))
	}
	if len(s.highText) <= maxBoundText {
		return m.bytes(rangeHigh, s.highText)
	}
	for above := wholeCharacters(s.highText); len(above) > 0; {
		last, size := utf8.DecodeLastRune(above)
		if above = above[:len(above)-size]; size == utf8.RuneLen(last) && utf8.ValidRune(last+1) {
			return m.bytes(rangeAbove, utf8.AppendRune(slices.Clip(above), last+1))
		}
	}
	return m
}

// wholeCharacters returns those within the first maxBoundText bytes of longer text.
func wholeCharacters(text []byte) []byte {
	end := maxBoundText
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// millis rounds a timestamp down. Readers take a greatest one to reach to the end of its millisecond.
func (s *statistics) millis(ticks int64) int64 {
	perMilli := s.t.Unit.PerSecond() / 1000
	return ticks/perMilli + ticks%perMilli>>63
}
