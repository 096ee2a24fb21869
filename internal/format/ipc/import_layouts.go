package ipc

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

func widthOf(t arrow.DataType) int { return t.Layout().Buffers[1].ByteWidth }

func (s source) decode(v *column.Vector, t *arrow.DictionaryType) (*column.Vector, error) {
	entries := s.entries
	if entries == nil || !entries.Type.Equal(v.Type) {
		entries = column.NewAppender(v.Type).Finish()
	}
	width := widthOf(t.IndexType)
	codes, err := s.ints(1, width, s.n)
	rows := make([]uint32, len(codes))
	for i, code := range codes {
		if arrow.IsUnsignedInteger(t.IndexType.ID()) && width < 8 {
			code &= 1<<(8*width) - 1
		}
		if !v.IsNull(i) {
			if rows[i] = uint32(code); uint64(code) >= uint64(entries.Len) {
				return nil, errors.New("a value is beyond its dictionary")
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if entries.Len == 0 || entries.Dict != nil || v.Type.Kind.IsNested() {
		return gather.Take(new(column.Builder), entries, rows, v.Valid), nil
	}
	return gather.Refer(new(column.Builder), entries, rows, v.Valid), nil
}

func (s source) fixed(v *column.Vector) (err error) {
	stored := s.stored
	width := widthOf(stored)
	timed, hasUnit := stored.(arrow.TemporalWithUnit)
	switch {
	case v.Type.Kind == column.Bool:
		bits, err := s.bits(1)
		if err != nil {
			return err
		}
		v.Data = make([]byte, s.n)
		for _, row := range bits.Ones(nil, s.n) {
			v.Data[row] = 1
		}
		return nil
	case width == v.Width() && (!hasUnit || timed.TimeUnit() == arrowUnits[v.Type.Unit]):
		v.Data, err = s.values(1, width, s.n)
		return err
	}
	values, err := s.ints(1, width, s.n)
	if err != nil {
		return err
	}
	var b column.Builder
	v.Data = b.Start(v.Type, s.n).Data
	for i, value := range values {
		const millisPerDay = 1000 * column.SecondsPerDay
		fits := true
		switch {
		case v.Type.Kind == column.Decimal:
			column.Values[column.Int128](v)[i] = column.Int128Of(value)
		case v.Type.Kind == column.Float32:
			column.Values[float32](v)[i] = float16.FromBits(uint16(value)).Float32()
		case v.Type.Kind == column.Date:
			b.SetInt(i, value/millisPerDay)
			fits = v.Int(i)*millisPerDay == value
		case timed.TimeUnit() == arrow.Second:
			b.SetInt(i, value*1000)
			fits = v.Int(i)/1000 == value
		default:
			b.SetInt(i, value)
		}
		if !fits && !v.IsNull(i) {
			return fmt.Errorf("the %s value %d does not fit in %s", stored, value, v.Type)
		}
	}
	return nil
}

// ranges returns where each row's bytes or elements start and end, given how many there are.
func (s source) ranges(within int) (starts, ends []int64, err error) {
	size, stored := int64(0), s.stored
	switch t := stored.(type) {
	case *arrow.FixedSizeBinaryType:
		size = int64(t.ByteWidth)
	case *arrow.FixedSizeListType:
		size = int64(t.Len())
	case *arrow.ListViewType, *arrow.LargeListViewType:
		if starts, err = s.ints(1, widthOf(stored), s.n); err != nil {
			return nil, nil, err
		}
		sizes, err := s.ints(2, widthOf(stored), s.n)
		for i, size := range sizes {
			ends = append(ends, starts[i]+size)
		}
		return starts, ends, err
	default:
		offsets, err := s.ints(1, widthOf(stored), s.n+1)
		if err != nil {
			return nil, nil, err
		}
		return offsets[:s.n], offsets[1:], nil
	}
	if size == 0 && s.n > mostWeightless || size > 0 && int64(s.first+s.n) > int64(within)/size {
		return nil, nil, errDamaged
	}
	offsets := make([]int64, s.n+1)
	for i := range offsets {
		offsets[i] = int64(s.first+i) * size
	}
	return offsets[:s.n], offsets[1:], nil
}

func (s source) text(v *column.Vector) error {
	if id := s.stored.ID(); id == arrow.STRING_VIEW || id == arrow.BINARY_VIEW {
		return s.views(v)
	}
	const window = 1 << 30 // of the bytes, since a view's offset has 31 bits
	data := s.buffer(len(s.stored.Layout().Buffers) - 1)
	starts, ends, err := s.ranges(len(data))
	if err != nil {
		return err
	}
	views, base := make([]column.View, s.n), int64(0)
	for i, start := range starts {
		if start < base || ends[i] < start || ends[i] > int64(len(data)) || ends[i]-start > window {
			return errDamaged
		}
		if ends[i]-start > column.MaxInline {
			if v.Buffers == nil || start-base > window {
				v.Buffers, base = append(v.Buffers, nil), start
			}
			v.Buffers[len(v.Buffers)-1] = data[base:max(ends[i], base+int64(len(v.Buffers[len(v.Buffers)-1])))]
		}
		views[i] = column.ViewOf(data[start:ends[i]], len(v.Buffers)-1, int(start-base))
	}
	v.Data = column.AsBytes(views)
	return nil
}

// views copies the views only if some must be mended: those of nulls may be anything, and Tenon compares the padding.
func (s source) views(v *column.Vector) (err error) {
	if v.Data, err = s.values(1, v.Width(), s.n); err != nil {
		return err
	}
	v.Buffers = s.buffers[min(2, len(s.buffers)):]
	shared := true
	for i, view := range v.Views() {
		var sound column.View
		offset := int(view.Tail >> 32)
		switch {
		case v.IsNull(i):
		case !view.IsInline() && (view.Buffer() >= len(v.Buffers) || offset+view.Len() > min(len(v.Buffers[view.Buffer()]), math.MaxInt32)):
			return errDamaged
		default:
			sound = column.ViewOf(v.Bytes(i), view.Buffer(), offset)
		}
		if sound != view {
			if shared {
				v.Data, shared = slices.Clone(v.Data), false
			}
			v.Views()[i] = sound
		}
	}
	return nil
}

func (s source) nested(v *column.Vector) (err error) {
	if len(s.children) != len(v.Type.Fields) {
		return errDamaged
	}
	from, to := s.first, s.first+s.n
	if v.Type.Kind != column.Struct {
		if from, to, err = s.spans(v); err != nil {
			return err
		}
	} else if len(s.children) == 0 && s.n > mostWeightless {
		return errDamaged
	}
	v.Children = make([]*column.Vector, len(s.children))
	for i := 0; i < len(s.children) && err == nil; i++ {
		v.Children[i], err = s.children[i].rows(v.Type.Fields[i].Type, from, to-from)
	}
	return err
}

// spans sets the spans of lists, which count from the first element that any has, and returns the range of those elements.
func (s source) spans(v *column.Vector) (from, to int, err error) {
	starts, ends, err := s.ranges(s.children[0].len)
	if err != nil {
		return 0, 0, err
	}
	from = math.MaxInt
	for i, start := range starts {
		if start < 0 || ends[i] < start {
			return 0, 0, errDamaged
		}
		if start < ends[i] {
			from, to = min(from, int(start)), max(to, int(ends[i]))
		}
	}
	spans := make([]column.Span, s.n)
	for i, start := range starts {
		if start < ends[i] {
			spans[i] = column.Span{Start: uint32(int(start) - from), Len: uint32(ends[i] - start)}
		}
	}
	v.Data = column.AsBytes(spans)
	return min(from, to), to, nil
}
