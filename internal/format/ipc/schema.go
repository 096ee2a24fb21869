package ipc

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tenon/tenon/internal/column"
)

// The numbers of fields and of types here are those of Arrow's Schema.fbs.

// stored is a field as a file lays it out.
type stored struct {
	arrow.Field
	children []*stored
	buffers  int // its own, apart from those of a view's text
	// values, if not nil, is the field of the dictionary with the given id, and this one is of its indices.
	values *stored
	id     int64
}

func readSchema(schema object) ([]*stored, error) {
	if schema.flatbuffer == nil {
		return nil, errMetadata
	}
	if schema.scalar(0, 2, 0) != 0 {
		return nil, errors.New("it is big-endian")
	}
	fields, err := readFields(schema.objects(1), 0)
	return fields, cmp.Or(schema.err, err)
}

func readFields(objects []object, depth int) (fields []*stored, err error) {
	if depth > column.MaxDepth {
		return nil, fmt.Errorf("a type nests more than %d deep", column.MaxDepth)
	}
	for _, o := range objects {
		f := &stored{Field: arrow.Field{Name: o.text(0), Nullable: true}}
		var keys, values []string
		for _, pair := range o.objects(6) {
			keys, values = append(keys, pair.text(0)), append(values, pair.text(1))
		}
		if f.children, err = readFields(o.objects(5), depth+1); err != nil {
			return nil, err
		}
		if f.Metadata = arrow.NewMetadata(keys, values); !f.readType(o.scalar(2, 1, 0), o.object(3)) {
			return nil, fmt.Errorf("the type of %q is not one of Arrow's", f.Name)
		}
		if encoding := o.object(4); encoding.flatbuffer != nil {
			index := cmp.Or(integerType(encoding.object(1)), arrow.PrimitiveTypes.Int32)
			f = &stored{Field: f.Field, buffers: 2, values: f, id: encoding.scalar(0, 8, 0)}
			f.Type = &arrow.DictionaryType{IndexType: index, ValueType: f.Type}
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func integerType(o object) arrow.DataType {
	for kind, t := range plainTypes {
		if kind.IsInteger() && int64(8*kind.Width()) == o.scalar(0, 4, 0) && kind.IsSigned() == (o.scalar(1, 1, 0) != 0) {
			return t
		}
	}
	return nil
}

// foreign is a type that Tenon lacks. Its columns can still be passed over.
type foreign struct {
	*arrow.NullType
	name string
}

var union = foreign{name: "union"}

func (foreign) ID() arrow.Type   { return arrow.EXTENSION }
func (f foreign) String() string { return f.name }

func (f *stored) readType(number int64, o object) bool {
	if f.Type = flatType(number, o); f.Type != nil {
		f.buffers = map[int64]int{1: -2, 4: 1, 5: 1, 19: 1, 20: 1}[number] + 2
		return len(f.children) == 0
	}
	members := make([]arrow.Field, len(f.children))
	for i, child := range f.children {
		members[i] = child.Field
	}
	switch size := o.scalar(0, 4, 0); {
	case number == 13:
		f.Type, f.buffers = arrow.StructOf(members...), 1
	case number == 14:
		f.Type, f.buffers = union, 1+int(o.scalar(0, 2, 0)&1)
	case number == 22:
		f.Type = foreign{name: "run-end encoding"}
	case len(members) != 1:
	case number == 12:
		f.Type, f.buffers = arrow.ListOfField(members[0]), 2
	case number == 21:
		f.Type, f.buffers = arrow.LargeListOfField(members[0]), 2
	case number == 25:
		f.Type, f.buffers = arrow.ListViewOfField(members[0]), 3
	case number == 26:
		f.Type, f.buffers = arrow.LargeListViewOfField(members[0]), 3
	case number == 16 && size >= 0:
		f.Type, f.buffers = arrow.FixedSizeListOfField(int32(size), members[0]), 1
	case number == 17 && members[0].Type.ID() == arrow.STRUCT && len(f.children[0].children) == 2:
		key, value := f.children[0].children[0].Field, f.children[0].children[1].Field
		key.Nullable = false
		f.Type, f.buffers = arrow.MapOfFields(key, value), 2
	}
	return f.Type != nil
}

func flatType(number int64, o object) arrow.DataType {
	unit := func(usual int64) arrow.TimeUnit { return arrow.TimeUnit(o.scalar(0, 2, usual) & 3) }
	switch number {
	case 2:
		return integerType(o)
	case 3:
		return map[int64]arrow.DataType{0: arrow.FixedWidthTypes.Float16, 1: arrow.PrimitiveTypes.Float32, 2: arrow.PrimitiveTypes.Float64}[o.scalar(0, 2, 0)]
	case 7:
		precision, scale := int32(o.scalar(0, 4, 0)), int32(o.scalar(1, 4, 0))
		return map[int64]arrow.DataType{
			32: &arrow.Decimal32Type{Precision: precision, Scale: scale}, 64: &arrow.Decimal64Type{Precision: precision, Scale: scale},
			128: &arrow.Decimal128Type{Precision: precision, Scale: scale}, 256: &arrow.Decimal256Type{Precision: precision, Scale: scale},
		}[o.scalar(2, 4, 128)]
	case 8:
		return map[int64]arrow.DataType{0: arrow.FixedWidthTypes.Date32, 1: arrow.FixedWidthTypes.Date64}[o.scalar(0, 2, 1)]
	case 9:
		return map[int64]arrow.DataType{32: &arrow.Time32Type{Unit: unit(1)}, 64: &arrow.Time64Type{Unit: unit(1)}}[o.scalar(1, 4, 32)]
	case 10:
		return &arrow.TimestampType{Unit: unit(0), TimeZone: o.text(1)}
	case 15:
		return &arrow.FixedSizeBinaryType{ByteWidth: int(max(o.scalar(0, 4, 0), 0))}
	case 18:
		return &arrow.DurationType{Unit: unit(1)}
	}
	return map[int64]arrow.DataType{
		1: arrow.Null, 4: arrow.BinaryTypes.Binary, 5: arrow.BinaryTypes.String, 6: arrow.FixedWidthTypes.Boolean, 11: foreign{name: "interval"},
		19: arrow.BinaryTypes.LargeBinary, 20: arrow.BinaryTypes.LargeString, 23: arrow.BinaryTypes.BinaryView, 24: arrow.BinaryTypes.StringView,
	}[number]
}
