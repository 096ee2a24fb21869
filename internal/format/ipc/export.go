package ipc

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/kernel/gather"
)

var arrowUnits = map[column.Unit]arrow.TimeUnit{
	column.Second: arrow.Second, column.Milli: arrow.Millisecond, column.Micro: arrow.Microsecond, column.Nano: arrow.Nanosecond,
}

// TextLayout is a way to give Arrow text.
type TextLayout int

// The layouts.
const (
	Shared TextLayout = iota // views into the buffers that it already lies in
	Tight                    // views into buffers that hold nothing else
	Plain                    // offsets, which every reader knows; untyped text is then text like any other
)

// Record returns rows as a record batch that shares their memory where the layouts agree.
func Record(schema column.Schema, rows *column.Batch, layout TextLayout) (arrow.RecordBatch, error) {
	fields, columns := make([]arrow.Field, len(schema)), make([]arrow.Array, len(schema))
	for i, v := range rows.Columns {
		var data arrow.ArrayData
		var err error
		if fields[i], data, err = export(schema[i].Name, v, layout); err != nil {
			return nil, &diag.Error{Kind: diag.DataError, Column: schema[i].Name, Problem: diag.MessageOf(err)}
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(rows.Len)), nil
}

// exported is an array being put together.
type exported struct {
	arrow.Field
	buffers  []*memory.Buffer
	children []arrow.ArrayData
}

func (e *exported) add(buffers ...[]byte) {
	for _, buffer := range buffers {
		e.buffers = append(e.buffers, memory.NewBufferBytes(buffer))
	}
}

func (e *exported) mark(key, value string) {
	e.Metadata = arrow.NewMetadata([]string{key}, []string{value})
}

func export(name string, v *column.Vector, layout TextLayout) (_ arrow.Field, _ arrow.ArrayData, err error) {
	v = gather.Flatten(new(column.Builder), v)
	e := &exported{Field: arrow.Field{Name: name, Type: plainTypes[v.Type.Kind], Nullable: true}, buffers: make([]*memory.Buffer, 1)}
	nulls := v.NullCount()
	if nulls > 0 && v.Type.Kind != column.Null {
		e.buffers[0] = memory.NewBufferBytes(column.AsBytes(v.Valid[:column.BitmapWords(v.Len)]))
	}
	switch kind := v.Type.Kind; {
	case kind.IsNested():
		err = e.nested(v, layout)
	case kind.HasViews():
		err = e.text(v, layout)
	case kind != column.Null:
		e.fixed(v)
	}
	if err != nil {
		return e.Field, nil, err
	}
	return e.Field, array.NewData(e.Type, v.Len, e.buffers, e.children, nulls, 0), nil
}

func (e *exported) fixed(v *column.Vector) {
	data, t := v.Data[:v.Len*v.Width()], v.Type
	switch t.Kind {
	case column.Bool:
		bits := make([]byte, (v.Len+7)/8)
		for i, value := range data {
			bits[i/8] |= value << (i % 8)
		}
		data = bits
	case column.Decimal:
		e.Type = &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case column.UUID:
		e.Type = &arrow.FixedSizeBinaryType{ByteWidth: 16}
		e.mark(extensionKey, uuidExtension)
	case column.Duration:
		e.Type = &arrow.DurationType{Unit: arrowUnits[t.Unit]}
	case column.Timestamp:
		e.Type = &arrow.TimestampType{Unit: arrowUnits[t.Unit], TimeZone: map[bool]string{true: "UTC"}[t.Zoned]}
	case column.Time:
		if e.Type = (&arrow.Time64Type{Unit: arrowUnits[t.Unit]}); t.Unit == column.Milli {
			e.Type, data = arrow.FixedWidthTypes.Time32ms, column.AsBytes(converted[int32](column.Values[int64](v)))
		}
		if t.Zoned {
			e.mark(variantKey, zoned)
		}
	}
	e.add(data)
}

func converted[To, From int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](values []From) []To {
	out := make([]To, len(values))
	for i, value := range values {
		out[i] = To(value)
	}
	return out
}

func (e *exported) text(v *column.Vector, layout TextLayout) error {
	if size := int(v.Type.Size); size > 0 {
		data := make([]byte, v.Len*size)
		for i := range v.Len {
			copy(data[i*size:][:size], v.Bytes(i))
		}
		e.Type = &arrow.FixedSizeBinaryType{ByteWidth: size}
		e.add(data)
		return nil
	}
	if layout == Plain {
		return e.plainText(v)
	}
	if v.Type.Kind == column.Text {
		e.mark(variantKey, untyped)
		if e.Type = arrow.BinaryTypes.StringView; !column.IsUTF8(v) {
			e.Type = arrow.BinaryTypes.BinaryView
		}
	}
	if layout == Tight && !isTight(v) {
		v = gather.Concat(v.Type, v)
	}
	e.add(v.Data[:v.Len*v.Width()])
	e.add(v.Buffers...)
	return nil
}

func (e *exported) plainText(v *column.Vector) error {
	if e.Type = arrow.BinaryTypes.String; v.Type.Kind == column.Binary {
		e.Type = arrow.BinaryTypes.Binary
	} else if v.Type.Kind == column.Text && !column.IsUTF8(v) {
		return errors.New("a value within it is not UTF-8 text")
	}
	offsets, views, size := make([]int32, v.Len+1), v.Views(), 0
	for i := range views {
		if !v.IsNull(i) {
			size += views[i].Len()
		}
		offsets[i+1] = int32(size)
	}
	if size > math.MaxInt32 {
		return diag.Errorf(diag.DataError, "a batch of its text takes over 2GB; pass a smaller %v", opt.RowGroupRows)
	}
	data := make([]byte, size)
	for i := range views {
		copy(data[offsets[i]:offsets[i+1]], views[i].Bytes(v.Buffers))
	}
	e.add(column.AsBytes(offsets), data)
	return nil
}

// isTight reports whether v's buffers hold the long text of its rows, once and in order, and its nulls hide nothing.
func isTight(v *column.Vector) bool {
	buffer, offset := 0, 0
	for i, view := range v.Views() {
		if v.IsNull(i) && view != (column.View{}) {
			return false
		}
		if view.IsInline() {
			continue
		}
		if buffer == len(v.Buffers) || view != view.Moved(buffer, offset) {
			return false
		}
		if offset += view.Len(); offset == len(v.Buffers[buffer]) {
			buffer, offset = buffer+1, 0
		}
	}
	return buffer == len(v.Buffers)
}

func (e *exported) nested(v *column.Vector, layout TextLayout) error {
	children := v.Children
	if v.Type.Kind != column.Struct {
		offsets, elements, err := inOrder(v)
		if err != nil {
			return err
		}
		e.add(column.AsBytes(offsets))
		children = []*column.Vector{elements}
	}
	fields := make([]arrow.Field, len(children))
	for i, child := range children {
		field, data, err := export(v.Type.Fields[i].Name, child, layout)
		if err != nil {
			return err
		}
		fields[i], e.children = field, append(e.children, data)
	}
	switch v.Type.Kind {
	case column.Struct:
		e.Type = arrow.StructOf(fields...)
	case column.List:
		e.Type = arrow.ListOfField(fields[0])
	default:
		entries, _ := fields[0].Type.(*arrow.StructType)
		key := entries.Field(0)
		key.Nullable = false
		t := arrow.MapOfFields(key, entries.Field(1))
		e.Type, e.children[0] = t, array.NewData(t.Elem(), e.children[0].Len(), []*memory.Buffer{nil}, e.children[0].Children(), 0, 0)
	}
	return nil
}

// inOrder returns the elements of lists one after another, and where each list starts.
func inOrder(lists *column.Vector) (offsets []int32, elements *column.Vector, err error) {
	offsets = make([]int32, lists.Len+1)
	first, consecutive := -1, true
	for i := range lists.Len {
		from, to := lists.Elements(i)
		if int(offsets[i])+to-from > math.MaxInt32 {
			return nil, nil, errors.New("its lists have more elements than one Arrow array holds")
		}
		if offsets[i+1] = offsets[i] + int32(to-from); from < to && first < 0 {
			first = from
		}
		consecutive = consecutive && (from == to || from == first+int(offsets[i]))
	}
	if first = max(first, 0); consecutive {
		return offsets, lists.Children[0].Slice(first, first+int(offsets[lists.Len])), nil
	}
	return offsets, gather.Concat(lists.Type, lists).Children[0], nil
}

// CheckUTF8 refuses a schema from Record in which untyped text had to be binary, which that of other rows might not be.
func CheckUTF8(schema *arrow.Schema) error {
	var isBinary func(arrow.Field) bool
	isBinary = func(field arrow.Field) bool {
		nested, ok := field.Type.(arrow.NestedType)
		return ok && slices.ContainsFunc(nested.Fields(), isBinary) || field.Type.ID() == arrow.BINARY_VIEW && field.HasMetadata()
	}
	if at := slices.IndexFunc(schema.Fields(), isBinary); at >= 0 {
		return &diag.Error{Kind: diag.DataError, Column: schema.Field(at).Name, Problem: "a cell is not UTF-8 text", Hint: "declare the column as binary"}
	}
	return nil
}
