package avro

import (
	"fmt"

	"github.com/tenon/tenon/internal/column"
)

// typeProperty names, in a schema, the Tenon type that was written as another because Avro lacks it.
const typeProperty = "tenon.type"

// uint64Digits is the precision of the decimal that holds a uint64.
const uint64Digits = 20

// logicalTypes are those that take no parameters, with the primitive that each annotates.
var logicalTypes = []struct {
	name, primitive string
	readAs          column.Type
}{
	{"uuid", "string", column.Type{Kind: column.UUID}},
	{"date", "int", column.Type{Kind: column.Date}},
	{"time-millis", "int", column.Type{Kind: column.Time, Unit: column.Milli}},
	{"time-micros", "long", column.Type{Kind: column.Time, Unit: column.Micro}},
	{"timestamp-millis", "long", column.Type{Kind: column.Timestamp, Unit: column.Milli, Zoned: true}},
	{"timestamp-micros", "long", column.Type{Kind: column.Timestamp, Unit: column.Micro, Zoned: true}},
	{"timestamp-nanos", "long", column.Type{Kind: column.Timestamp, Unit: column.Nano, Zoned: true}},
	{"local-timestamp-millis", "long", column.Type{Kind: column.Timestamp, Unit: column.Milli}},
	{"local-timestamp-micros", "long", column.Type{Kind: column.Timestamp, Unit: column.Micro}},
	{"local-timestamp-nanos", "long", column.Type{Kind: column.Timestamp, Unit: column.Nano}},
}

// storedAs returns the type that Avro has for the values of a flat type. That is the same, unless Avro lacks it.
func storedAs(t column.Type) column.Type {
	switch t.Kind {
	case column.Int8, column.Int16, column.Uint8, column.Uint16:
		return column.Of(column.Int32)
	case column.Uint32, column.Duration:
		return column.Of(column.Int64)
	case column.Uint64:
		return column.Type{Kind: column.Decimal, Precision: uint64Digits}
	case column.Time:
		if t.Zoned = false; t.Unit == column.Nano {
			return column.Of(column.Int64)
		}
	}
	return t
}

// annotate gives a primitive or a fixed the type that its properties ask for. As the specification says, it ignores a
// logical type that is unknown, or that does not suit what it annotates.
func (n *node) annotate(schema object) {
	const uuidSize, durationSize = 16, 12
	logical, _ := schema["logicalType"].(string)
	switch fixed := n.wire == wireFixed; {
	case logical == "decimal" && (fixed || n.wire == wireBytes):
		n.annotateDecimal(schema)
	case logical == "big-decimal" && n.wire == wireBytes:
		n.refuse("Avro's big-decimal has a scale for each value, and Tenon has no such type")
	case logical == "duration" && fixed && n.size == durationSize:
		n.refuse("Avro's duration is months, days and milliseconds, and Tenon has no such type")
	case logical == "uuid" && fixed && n.size == uuidSize:
		n.setFlat(column.Of(column.UUID))
	case !fixed:
		for _, l := range logicalTypes {
			if l.name == logical && l.primitive == n.name {
				n.setFlat(l.readAs)
			}
		}
	}
	if name, ok := schema[typeProperty].(string); ok && n.refusal == "" {
		if t, err := column.ParseType(name); err == nil && storedAs(t).Equal(n.readAs) {
			n.setFlat(t)
		}
	}
}

func (n *node) annotateDecimal(schema object) {
	precision, _ := count(schema["precision"])
	scale, ok := count(schema["scale"])
	switch {
	case precision == 0 || scale > precision || !ok && schema["scale"] != nil:
	case precision > column.MaxPrecision:
		n.refuse(fmt.Sprintf("decimal(%d,%d) is beyond Tenon's decimals, which have up to %d digits", precision, scale, column.MaxPrecision))
	default:
		n.setFlat(column.Type{Kind: column.Decimal, Precision: uint8(precision), Scale: uint8(scale)})
	}
}

// describer makes the schema of a file to be written.
type describer struct{ named int }

// name returns one that no other type of the schema has.
func (d *describer) name(kind string) string {
	d.named++
	return fmt.Sprint(kind, d.named)
}

func (d *describer) record(name string, members []column.Field) object {
	fields := make([]object, len(members))
	for i, member := range members {
		fields[i] = object{"name": member.Name, "type": d.nullable(member.Type), "default": nil}
	}
	return object{"type": "record", "name": name, "fields": fields}
}

func (d *describer) nullable(t column.Type) any {
	if t.Kind == column.Null {
		return "null"
	}
	return []any{"null", d.required(t)}
}

func (d *describer) required(t column.Type) any {
	switch {
	case t.Kind == column.Struct:
		return d.record(d.name("record"), t.Fields)
	case t.Kind == column.List:
		return object{"type": "array", "items": d.nullable(t.Element())}
	case t.Kind == column.Map:
		key, value := t.Element().Fields[0].Type, t.Element().Fields[1].Type
		if key.Kind == column.String || key.Kind == column.Text {
			return object{"type": "map", "values": d.nullable(value)}
		}
		fields := []object{{"name": "key", "type": d.required(key)}, {"name": "value", "type": d.nullable(value)}}
		return object{"type": "array", typeProperty: "map", "items": object{"type": "record", "name": d.name("entry"), "fields": fields}}
	case t.Kind == column.Binary && t.Size > 0:
		return object{"type": "fixed", "name": d.name("fixed"), "size": t.Size}
	}
	return describeFlat(t.Declared())
}

func describeFlat(t column.Type) any {
	stored, schema := storedAs(t), object{}
	for _, p := range primitives {
		if p.kind == stored.Kind {
			schema["type"] = p.name
		}
	}
	for _, l := range logicalTypes {
		if l.readAs.Equal(stored) {
			schema["type"], schema["logicalType"] = l.primitive, l.name
		}
	}
	if stored.Kind == column.Decimal {
		schema = object{"type": "bytes", "logicalType": "decimal", "precision": stored.Precision, "scale": stored.Scale}
	}
	if !stored.Equal(t) {
		schema[typeProperty] = t.String()
	}
	if len(schema) == 1 {
		return schema["type"]
	}
	return schema
}
