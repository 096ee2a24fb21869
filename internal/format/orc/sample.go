package orc

import (
	"context"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// Sample implements format.Sampler. It has the footer's statistics and, of the first stripe, the size of the dictionary or
// else the first rows.
func (t *table) Sample(ctx context.Context, env format.Env, position int) (s format.Sample, err error) {
	n := t.root.children[position]
	if len(t.stripes) == 0 || n.refusal != "" {
		return s, nil
	}
	s.Summaries = []format.Summary{n.summary(int64(t.rows))}
	own := *t
	own.env = env
	first, chunks := &stripe{stripeInfo: t.stripes[0]}, &chunkReader{table: &own}
	defer chunks.close()
	if err := first.load(chunks); err != nil {
		return s, err
	}
	if stored := &first.columns[n.id]; stored.encoding&usesDictionary != 0 {
		s.Summaries = append(s.Summaries, format.Summary{Rows: int64(first.rows), Nulls: -1, Distinct: int64(min(stored.dictionarySize, first.rows))})
	} else if format.WorthSampling(int64(t.chunkSize), t.in.Size()) {
		s.Whole, err = s.AddBlock(ctx, &own, position, format.BlockRows)
	}
	return s, err
}

// summary reads the statistics of a column of the root. They are only hints, so their damage does not count.
func (n *node) summary(rows int64) format.Summary {
	s := format.Summary{Rows: rows, Nulls: -1}
	var p parser
	for f := range p.fields(n.statistics) {
		if f.number == statisticsValues {
			s.Nulls = rows - int64(f.value)
		} else if n.Type.Kind.IsNumber() || n.Type.Kind.IsDateTime() {
			var ends [2]*column.Vector
			for end := range p.fields(f.bytes) {
				if end.number == rangeLow || end.number == rangeHigh || f.number == statisticsTimestamps && end.number <= rangeHighUTC {
					ends[(end.number-1)%2] = boundValue(f.number, end)
				}
			}
			if ends[0] != nil && ends[1] != nil {
				s.Low, s.High = ends[0], ends[1]
			}
		}
	}
	return s
}

// boundValue returns one end of the named kind of range, as a vector of one row, or nil.
func boundValue(kind protowire.Number, end field) *column.Vector {
	t, word := column.Of(column.Float64), uint64(protowire.DecodeZigZag(end.value))
	switch kind {
	case statisticsIntegers:
		t = column.Of(column.Int64)
	case statisticsDates:
		t = column.Of(column.Date)
	case statisticsTimestamps:
		t = column.Type{Kind: column.Timestamp, Unit: column.Milli}
	case statisticsFloats:
		word = end.value
	case statisticsDecimals:
		value, ok := column.NearestFloat(end.bytes)
		if word = math.Float64bits(value); !ok {
			return nil
		}
	default:
		return nil
	}
	a := column.NewAppender(t)
	a.Word(word)
	return a.Finish()
}
