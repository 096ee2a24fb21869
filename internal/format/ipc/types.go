// Package ipc converts between vectors and Arrow's arrays, and reads and writes Arrow's IPC format.
package ipc

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tenon/tenon/internal/column"
)

// A field's metadata says what Arrow's types cannot.
const (
	// variantKey has one of the values below.
	variantKey = "tenon:type"
	untyped    = "untyped" // text whose type has not been decided
	zoned      = "utc"     // a time of day in UTC

	extensionKey  = "ARROW:extension:name"
	uuidExtension = "arrow.uuid"
)

var plainTypes = map[column.Kind]arrow.DataType{
	column.Null: arrow.Null, column.Bool: arrow.FixedWidthTypes.Boolean, column.Date: arrow.FixedWidthTypes.Date32,
	column.Int8: arrow.PrimitiveTypes.Int8, column.Int16: arrow.PrimitiveTypes.Int16,
	column.Int32: arrow.PrimitiveTypes.Int32, column.Int64: arrow.PrimitiveTypes.Int64,
	column.Uint8: arrow.PrimitiveTypes.Uint8, column.Uint16: arrow.PrimitiveTypes.Uint16,
	column.Uint32: arrow.PrimitiveTypes.Uint32, column.Uint64: arrow.PrimitiveTypes.Uint64,
	column.Float32: arrow.PrimitiveTypes.Float32, column.Float64: arrow.PrimitiveTypes.Float64,
	column.String: arrow.BinaryTypes.StringView, column.Binary: arrow.BinaryTypes.BinaryView,
}

var nearestKinds = map[arrow.Type]column.Kind{
	arrow.STRING: column.String, arrow.LARGE_STRING: column.String, arrow.BINARY: column.Binary, arrow.LARGE_BINARY: column.Binary,
	arrow.DATE64: column.Date, arrow.FLOAT16: column.Float32,
}

// units makes seconds milliseconds, as Parquet has them.
var units = map[arrow.TimeUnit]column.Unit{
	arrow.Second: column.Milli, arrow.Millisecond: column.Milli, arrow.Microsecond: column.Micro, arrow.Nanosecond: column.Nano,
}

// typeOf returns the type that is nearest to a field's.
func typeOf(field arrow.Field, depth int) (column.Type, error) {
	variant, _ := field.Metadata.GetValue(variantKey)
	switch t := field.Type.(type) {
	case arrow.ExtensionType:
		field.Type, field.Metadata = t.StorageType(), arrow.NewMetadata([]string{extensionKey}, []string{t.ExtensionName()})
		return typeOf(field, depth)
	case *arrow.DictionaryType:
		field.Type = t.ValueType
		return typeOf(field, depth)
	case *arrow.FixedSizeBinaryType:
		if name, _ := field.Metadata.GetValue(extensionKey); name == uuidExtension && t.ByteWidth == 16 {
			return column.Of(column.UUID), nil
		}
		return column.Type{Kind: column.Binary, Size: int32(t.ByteWidth)}, nil
	case arrow.DecimalType:
		if t.BitWidth() <= 128 && t.GetPrecision() > 0 && t.GetPrecision() <= column.MaxPrecision && t.GetScale() >= 0 && t.GetScale() <= t.GetPrecision() {
			return column.Type{Kind: column.Decimal, Precision: uint8(t.GetPrecision()), Scale: uint8(t.GetScale())}, nil
		}
	case *arrow.TimestampType:
		return column.Type{Kind: column.Timestamp, Unit: units[t.Unit], Zoned: t.TimeZone != ""}, nil
	case *arrow.DurationType:
		if t.Unit == arrow.Second {
			return column.Type{Kind: column.Duration, Unit: column.Second}, nil
		}
		return column.Type{Kind: column.Duration, Unit: units[t.Unit]}, nil
	case arrow.TemporalWithUnit:
		return column.Type{Kind: column.Time, Unit: units[t.TimeUnit()], Zoned: variant == zoned}, nil
	case arrow.ListLikeType, *arrow.StructType:
		return nestedTypeOf(field.Type.(arrow.NestedType), depth+1)
	}
	kind, ok := nearestKinds[field.Type.ID()]
	for own, plain := range plainTypes {
		if plain.ID() == field.Type.ID() {
			kind, ok = own, true
		}
	}
	switch {
	case !ok:
		return column.Type{}, fmt.Errorf("Tenon has no type for Arrow's %s", field.Type) //nolint:staticcheck // a name
	case kind.HasViews() && variant == untyped:
		return column.Of(column.Text), nil
	}
	return column.Of(kind), nil
}

func nestedTypeOf(t arrow.NestedType, depth int) (column.Type, error) {
	if depth > column.MaxDepth {
		return column.Type{}, fmt.Errorf("its type nests more than %d deep", column.MaxDepth)
	}
	members := make([]column.Field, t.NumFields())
	for i, field := range t.Fields() {
		member, err := typeOf(field, depth)
		if members[i] = (column.Field{Name: field.Name, Type: member}); err != nil {
			return member, err
		}
	}
	switch t.ID() {
	case arrow.STRUCT:
		return column.StructOf(members...), nil
	case arrow.MAP:
		return column.MapOf(members[0].Type.Fields[0].Type, members[0].Type.Fields[1].Type), nil
	}
	return column.ListOf(members[0].Type), nil
}
