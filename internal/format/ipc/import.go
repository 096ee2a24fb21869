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
	"github.com/tenon/tenon/internal/spec"
)

// Schema returns the nearest type to each of Arrow's.
func Schema(schema *arrow.Schema) (column.Schema, error) {
	fields := make(column.Schema, schema.NumFields())
	for i, field := range schema.Fields() {
		t, err := typeOf(field, 0)
		if fields[i] = (column.Field{Name: field.Name, Type: t}); err != nil {
			return nil, &spec.Error{Kind: spec.DataError, Column: field.Name, Problem: err.Error()}
		}
	}
	return fields, nil
}

// Table returns a record batch's rows, which share its memory where the layouts agree. It trusts no offset or length.
func Table(record arrow.RecordBatch) (*spec.Values, error) {
	schema, err := Schema(record.Schema())
	if err != nil {
		return nil, err
	}
	rows := &column.Batch{Len: int(record.NumRows()), Columns: make([]*column.Vector, len(schema))}
	for i, field := range schema {
		if rows.Columns[i], err = importRows(record.Column(i).Data(), field.Type, 0, rows.Len); err != nil {
			return nil, &spec.Error{Kind: spec.DataError, Column: field.Name, Problem: err.Error()}
		}
	}
	return &spec.Values{Schema: schema, Rows: rows}, nil
}

var errDamaged = errors.New("an offset or a length lies beyond the data")

// source is some rows of an array.
type source struct {
	arrow.ArrayData
	first, n int // within its buffers
}

// values returns the given number of values of a buffer, from the first row's on.
func (s source) values(buffer, width, n int) ([]byte, error) {
	var data []byte
	if buffer < len(s.Buffers()) && s.Buffers()[buffer] != nil {
		data = s.Buffers()[buffer].Bytes()
	}
	if s.n == 0 {
		return make([]byte, n*width), nil
	}
	if width < 0 || width > 0 && s.first+n > len(data)/width {
		return nil, errDamaged
	}
	return data[s.first*width:][: n*width : n*width], nil
}

// ints returns values of a buffer of signed integers.
func (s source) ints(buffer, width, n int) ([]int64, error) {
	data, err := s.values(buffer, width, n)
	switch width {
	case 1:
		return converted[int64](column.As[int8](data)), err
	case 2:
		return converted[int64](column.As[int16](data)), err
	case 4:
		return converted[int64](column.As[int32](data)), err
	}
	return column.As[int64](data), err
}

func (s source) bits(buffer int) (column.Bitmap, error) {
	bytes := source{s.ArrayData, s.first / 8, s.n}
	data, err := bytes.values(buffer, 1, (s.first%8+s.n+7)/8)
	if err != nil {
		return nil, err
	}
	words := make(column.Bitmap, len(data)/8+1)
	copy(column.AsBytes(words), data)
	return words.Slice(s.first%8, s.first%8+s.n), nil
}

func importRows(data arrow.ArrayData, t column.Type, from, n int) (v *column.Vector, err error) {
	if from < 0 || n < 0 || data.Offset() < 0 || n > math.MaxInt32 || from > data.Len()-n {
		return nil, errDamaged
	}
	s, stored := source{data, data.Offset() + from, n}, data.DataType()
	if extension, ok := stored.(arrow.ExtensionType); ok {
		stored = extension.StorageType()
	}
	if stored.ID() == arrow.NULL {
		return new(column.Builder).Nulls(t, n), nil
	}
	v = &column.Vector{Type: t, Len: n}
	if data.NullN() != 0 && len(data.Buffers()) > 0 && data.Buffers()[0] != nil {
		if v.Valid, err = s.bits(0); err != nil {
			return nil, err
		}
	}
	switch dictionary, coded := stored.(*arrow.DictionaryType); {
	case coded:
		return s.decode(v, dictionary)
	case t.Kind.IsNested():
		return v, s.nested(v, stored)
	case t.Kind.HasViews():
		return v, s.text(v, stored)
	}
	return v, s.fixed(v, stored)
}

func widthOf(t arrow.DataType) int { return t.Layout().Buffers[1].ByteWidth }

func (s source) decode(v *column.Vector, t *arrow.DictionaryType) (*column.Vector, error) {
	entries, err := importRows(s.Dictionary(), v.Type, 0, s.Dictionary().Len())
	if err != nil {
		return nil, err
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
	return gather.Take(new(column.Builder), entries, rows, v.Valid), err
}

func (s source) fixed(v *column.Vector, stored arrow.DataType) (err error) {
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
	case width == v.Width() && (!hasUnit || timed.TimeUnit() != arrow.Second):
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

// ranges returns where each row's bytes or elements start and end.
func (s source) ranges(stored arrow.DataType) (starts, ends []int64, err error) {
	size := int64(0)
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
	offsets := make([]int64, s.n+1)
	for i := range offsets {
		offsets[i] = int64(s.first+i) * size
	}
	return offsets[:s.n], offsets[1:], nil
}

func (s source) text(v *column.Vector, stored arrow.DataType) error {
	if id := stored.ID(); id == arrow.STRING_VIEW || id == arrow.BINARY_VIEW {
		return s.views(v)
	}
	const window = 1 << 30 // of the bytes, since a view's offset has 31 bits
	var data []byte
	if last := s.Buffers()[len(s.Buffers())-1]; last != nil {
		data = last.Bytes()
	}
	if size := int(v.Type.Size); size > 0 && s.first+s.n > len(data)/size {
		return errDamaged
	}
	starts, ends, err := s.ranges(stored)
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
	for _, buffer := range s.Buffers()[min(2, len(s.Buffers())):] {
		if v.Buffers = append(v.Buffers, nil); buffer != nil {
			v.Buffers[len(v.Buffers)-1] = buffer.Bytes()
		}
	}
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

func (s source) nested(v *column.Vector, stored arrow.DataType) error {
	if len(s.Children()) != len(v.Type.Fields) {
		return errDamaged
	}
	v.Children = make([]*column.Vector, len(v.Type.Fields))
	for i, child := range s.Children() {
		from, n := s.first, s.n
		if v.Type.Kind != column.Struct {
			from, n = 0, child.Len()
		}
		var err error
		if v.Children[i], err = importRows(child, v.Type.Fields[i].Type, from, n); err != nil {
			return err
		}
	}
	if v.Type.Kind == column.Struct {
		return nil
	}
	starts, ends, err := s.ranges(stored)
	if err != nil {
		return err
	}
	spans := make([]column.Span, s.n)
	for i, start := range starts {
		if v.IsNull(i) {
			continue
		}
		if start < 0 || ends[i] < start || ends[i] > int64(v.Children[0].Len) {
			return errDamaged
		}
		spans[i] = column.Span{Start: uint32(start), Len: uint32(ends[i] - start)}
	}
	v.Data = column.AsBytes(spans)
	return nil
}
