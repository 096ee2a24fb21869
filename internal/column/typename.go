package column

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var kindNames = [...]string{
	Null: "null", Bool: "bool", Int8: "int8", Int16: "int16", Int32: "int32", Int64: "int64",
	Uint8: "uint8", Uint16: "uint16", Uint32: "uint32", Uint64: "uint64", Float32: "float32", Float64: "float64",
	Decimal: "decimal", Date: "date", Time: "time", Timestamp: "timestamp", Duration: "duration", UUID: "uuid",
	Text: "text", String: "text", Binary: "binary", List: "list", Struct: "struct", Map: "map",
}

var kindAliases = map[string]Kind{
	"text": String, "string": String, "varchar": String, "bigint": Int64,
	"boolean": Bool, "int": Int64, "integer": Int64, "float": Float64, "double": Float64,
}

var unitNames = map[Unit]string{Second: "s", Milli: "ms", Micro: "us", Nano: "ns"}

// String returns the type's name. ParseType reads it back.
func (t Type) String() string {
	var parameters []string
	switch {
	case t.Kind == Decimal:
		parameters = []string{strconv.Itoa(int(t.Precision)), strconv.Itoa(int(t.Scale))}
	case t.Kind == Time || t.Kind == Timestamp || t.Kind == Duration:
		parameters = []string{unitNames[t.Unit]}
		if t.Zoned {
			parameters = append(parameters, "utc")
		}
	case t.Kind.IsNested():
		parameters = t.nestedParameters()
	}
	if parameters == nil {
		return kindNames[t.Kind]
	}
	return kindNames[t.Kind] + "(" + strings.Join(parameters, ",") + ")"
}

// ParseType reads the name of a type, such as "int64", "decimal(12,2)", "timestamp(ms,utc)" or "list(struct(id:int64))".
func ParseType(text string) (Type, error) { return parseType(text, 0) }

func parseType(text string, depth int) (Type, error) {
	outer, inner, _ := strings.Cut(strings.TrimSpace(text), "(")
	if nested := slices.Index(kindNames[List:], strings.ToLower(strings.TrimSpace(outer))); nested >= 0 && strings.HasSuffix(inner, ")") {
		return parseNested(List+Kind(nested), inner[:len(inner)-1], depth)
	}
	name, rest, hasParameters := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), "(")
	kind, ok := kindAliases[name]
	if !ok {
		index := slices.Index(kindNames[:List], name)
		if index <= int(Null) {
			return Type{}, fmt.Errorf("%q is not a type; the types are text, bool, int8 to int64, uint8 to uint64, "+
				"float32, float64, decimal(P,S), date, time, timestamp, timestamp(utc), duration, uuid, binary, "+
				"list(T), struct(name:T) and map(K,V)", text)
		}
		kind = Kind(index)
	}
	var parameters []string
	if hasParameters {
		if rest, ok = strings.CutSuffix(rest, ")"); !ok {
			return Type{}, fmt.Errorf("type %q lacks its closing bracket", text)
		}
		parameters = strings.Split(rest, ",")
	}
	switch {
	case kind == Decimal:
		return decimalType(text, parameters)
	case kind == Time || kind == Timestamp || kind == Duration:
		return clockType(text, kind, parameters)
	case hasParameters:
		return Type{}, fmt.Errorf("type %q takes nothing in brackets", name)
	}
	return Of(kind), nil
}

func decimalType(text string, parameters []string) (Type, error) {
	if len(parameters) == 1 {
		parameters = append(parameters, "0")
	}
	if len(parameters) == 2 {
		precision, precisionErr := strconv.ParseUint(parameters[0], 10, 8)
		scale, scaleErr := strconv.ParseUint(parameters[1], 10, 8)
		if precisionErr == nil && scaleErr == nil && precision >= 1 && precision <= MaxPrecision && scale <= precision {
			return Type{Kind: Decimal, Precision: uint8(precision), Scale: uint8(scale)}, nil
		}
	}
	return Type{}, fmt.Errorf("type %q needs its digits (1 to %d) and how many of them follow the point, as in decimal(12,2)",
		text, MaxPrecision)
}

func clockType(text string, kind Kind, parameters []string) (Type, error) {
	t := Type{Kind: kind, Unit: Micro}
	for _, parameter := range parameters {
		switch parameter {
		case "s":
			if t.Unit = Second; kind != Duration {
				return Type{}, fmt.Errorf("type %q cannot count whole seconds; use ms", text)
			}
		case "ms":
			t.Unit = Milli
		case "us":
			t.Unit = Micro
		case "ns":
			t.Unit = Nano
		case "utc":
			if t.Zoned = true; kind == Duration {
				return Type{}, fmt.Errorf("type %q cannot have a zone", text)
			}
		default:
			return Type{}, fmt.Errorf("type %q may have only ms, us or ns, and utc, in its brackets", text)
		}
	}
	return t, nil
}
