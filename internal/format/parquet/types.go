package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
)

var plainTypes = map[meta.Type]column.Type{
	meta.Boolean: {Kind: column.Bool}, meta.Int32: {Kind: column.Int32}, meta.Int64: {Kind: column.Int64},
	meta.Float: {Kind: column.Float32}, meta.Double: {Kind: column.Float64}, meta.ByteArray: {Kind: column.Binary},
	meta.FixedLenByteArray: {Kind: column.Binary}, meta.Int96: {Kind: column.Timestamp, Unit: column.Nano},
}

// convertedTypes are the annotations that came before logical types. Older readers know only these.
var convertedTypes = map[deprecated.ConvertedType]column.Type{
	deprecated.UTF8: {Kind: column.String}, deprecated.Date: {Kind: column.Date},
	deprecated.Int8: {Kind: column.Int8}, deprecated.Int16: {Kind: column.Int16},
	deprecated.Int32: {Kind: column.Int32}, deprecated.Int64: {Kind: column.Int64},
	deprecated.Uint8: {Kind: column.Uint8}, deprecated.Uint16: {Kind: column.Uint16},
	deprecated.Uint32: {Kind: column.Uint32}, deprecated.Uint64: {Kind: column.Uint64},
	deprecated.TimeMillis:      {Kind: column.Time, Unit: column.Milli, Zoned: true},
	deprecated.TimeMicros:      {Kind: column.Time, Unit: column.Micro, Zoned: true},
	deprecated.TimestampMillis: {Kind: column.Timestamp, Unit: column.Milli, Zoned: true},
	deprecated.TimestampMicros: {Kind: column.Timestamp, Unit: column.Micro, Zoned: true},
}

var integerKinds = map[meta.IntType]column.Kind{
	{BitWidth: 8, IsSigned: true}: column.Int8, {BitWidth: 16, IsSigned: true}: column.Int16,
	{BitWidth: 32, IsSigned: true}: column.Int32, {BitWidth: 64, IsSigned: true}: column.Int64,
	{BitWidth: 8}: column.Uint8, {BitWidth: 16}: column.Uint16, {BitWidth: 32}: column.Uint32, {BitWidth: 64}: column.Uint64,
}

func flatType(e *meta.SchemaElement) (column.Type, error) {
	plain, known := plainTypes[e.Type.V]
	if e.Type.V == meta.FixedLenByteArray {
		plain.Size, known = e.TypeLength.V, e.TypeLength.V > 0
	}
	if !known || !e.Type.Valid {
		return plain, errors.New("its type is not one of Parquet's")
	}
	t, err := annotatedType(e, plain)
	if err != nil || t.Equal(plain) && e.Type.V != meta.Int64 || t.Kind == column.Null {
		return t, err
	}
	physical, size := physicalType(t)
	switch {
	case t.Kind == column.Float32 && plain.Size == 2:
	case t.Kind == column.Decimal && (plain.Kind.IsInteger() || plain.Kind == column.Binary):
	case physical != e.Type.V || size != int(plain.Size):
		return t, fmt.Errorf("%s cannot be stored as %s", t, e.Type.V)
	}
	return t, nil
}

func annotatedType(e *meta.SchemaElement, plain column.Type) (column.Type, error) {
	switch logical := e.LogicalType.Value.(type) {
	case *meta.StringType, *meta.EnumType, *meta.JsonType:
		return column.Of(column.String), nil
	case *meta.DateType:
		return column.Of(column.Date), nil
	case *meta.UUIDType:
		return column.Of(column.UUID), nil
	case *meta.NullType:
		return column.Of(column.Null), nil
	case *meta.DecimalType:
		return decimalType(logical.Precision, logical.Scale)
	case *meta.TimeType:
		return column.Type{Kind: column.Time, Unit: unitOf(logical.Unit), Zoned: logical.IsAdjustedToUTC}, nil
	case *meta.TimestampType:
		return column.Type{Kind: column.Timestamp, Unit: unitOf(logical.Unit), Zoned: logical.IsAdjustedToUTC}, nil
	case *meta.IntType:
		if kind, ok := integerKinds[*logical]; ok {
			return column.Of(kind), nil
		}
		return plain, fmt.Errorf("no integer has %d bits", logical.BitWidth)
	case *meta.Float16Type:
		return column.Of(column.Float32), nil
	}
	converted, annotated := e.ConvertedType.Get()
	switch t, known := convertedTypes[converted]; {
	case !annotated:
	case known:
		return t, nil
	case converted == deprecated.Enum || converted == deprecated.Json:
		return column.Of(column.String), nil
	case converted == deprecated.Decimal:
		return decimalType(e.Precision.V, e.Scale.V)
	case converted == deprecated.Interval:
		return plain, errors.New("Tenon has no type for Parquet's intervals") //nolint:staticcheck // a name
	}
	return plain, nil
}

func decimalType(precision, scale int32) (column.Type, error) {
	if precision < 1 || precision > column.MaxPrecision || scale < 0 || scale > precision {
		return column.Type{}, fmt.Errorf("decimal(%d,%d) is beyond Tenon's decimals, which have up to %d digits",
			precision, scale, column.MaxPrecision)
	}
	return column.Type{Kind: column.Decimal, Precision: uint8(precision), Scale: uint8(scale)}, nil
}

func unitOf(unit meta.TimeUnit) column.Unit {
	switch unit.Value.(type) {
	case *meta.MilliSeconds:
		return column.Milli
	case *meta.MicroSeconds:
		return column.Micro
	}
	return column.Nano
}

func timeUnit(unit column.Unit) meta.TimeUnit {
	switch unit {
	case column.Milli:
		return meta.TimeUnit{Value: &meta.MilliSeconds{}}
	case column.Micro:
		return meta.TimeUnit{Value: &meta.MicroSeconds{}}
	}
	return meta.TimeUnit{Value: &meta.NanoSeconds{}}
}

// physicalType returns how Tenon stores a flat type, and the size of a fixed-length byte array.
func physicalType(t column.Type) (meta.Type, int) {
	switch kind := t.Kind; {
	case kind == column.Bool:
		return meta.Boolean, 0
	case kind == column.Float32:
		return meta.Float, 0
	case kind == column.Float64:
		return meta.Double, 0
	case kind == column.Binary && t.Size > 0:
		return meta.FixedLenByteArray, int(t.Size)
	case kind.HasViews():
		return meta.ByteArray, 0
	case kind == column.UUID, kind == column.Decimal && t.Precision > 18:
		return meta.FixedLenByteArray, 16
	case kind.Width() <= 4, kind == column.Decimal && t.Precision <= 9, kind == column.Time && t.Unit == column.Milli:
		return meta.Int32, 0
	}
	return meta.Int64, 0
}

// leafElement describes an optional flat field. A duration is a bare int64.
func leafElement(name string, t column.Type) meta.SchemaElement {
	physical, size := physicalType(t)
	e := meta.SchemaElement{Name: name, Type: thrift.New(physical), RepetitionType: thrift.New(meta.Optional)}
	if size > 0 {
		e.TypeLength = thrift.New(int32(size))
	}
	for converted, its := range convertedTypes {
		if its.Equal(t) {
			e.ConvertedType = thrift.New(converted)
		}
	}
	switch t.Kind {
	case column.Null:
		e.LogicalType.Value = &meta.NullType{}
	case column.String:
		e.LogicalType.Value = &meta.StringType{}
	case column.Date:
		e.LogicalType.Value = &meta.DateType{}
	case column.UUID:
		e.LogicalType.Value = &meta.UUIDType{}
	case column.Time:
		e.LogicalType.Value = &meta.TimeType{IsAdjustedToUTC: t.Zoned, Unit: timeUnit(t.Unit)}
	case column.Timestamp:
		e.LogicalType.Value = &meta.TimestampType{IsAdjustedToUTC: t.Zoned, Unit: timeUnit(t.Unit)}
	case column.Decimal:
		e.LogicalType.Value = &meta.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		e.ConvertedType, e.Precision, e.Scale = thrift.New(deprecated.Decimal), thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
	default:
		if t.Kind.IsInteger() {
			e.LogicalType.Value = &meta.IntType{BitWidth: int8(8 * t.Kind.Width()), IsSigned: t.Kind.IsSigned()}
		}
	}
	return e
}
