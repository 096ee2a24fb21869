package postgres

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/database"
)

// storedType is one of PostgreSQL's.
type storedType struct {
	oid  uint32
	name string
}

// The numbers of the types that are not simply one of Tenon's.
const (
	textOID    = 25
	jsonOID    = 114
	moneyOID   = 790
	inetOID    = 869
	bpcharOID  = 1042
	varcharOID = 1043
	numericOID = 1700
)

// plainTypes are those whose binary form is read as it is.
var plainTypes = map[uint32]column.Type{
	16: {Kind: column.Bool}, 17: {Kind: column.Binary}, 20: {Kind: column.Int64}, 21: {Kind: column.Int16}, 23: {Kind: column.Int32},
	700: {Kind: column.Float32}, 701: {Kind: column.Float64}, 1082: {Kind: column.Date}, 1083: {Kind: column.Time, Unit: column.Micro}, 2950: {Kind: column.UUID},
	1114: {Kind: column.Timestamp, Unit: column.Micro}, 1184: {Kind: column.Timestamp, Unit: column.Micro, Zoned: true},
	textOID: {Kind: column.String}, bpcharOID: {Kind: column.String}, varcharOID: {Kind: column.String},
}

// columnOf takes its name, the number of its type or its elements', whether it is an array, the type's details, and the type's name without and with those.
// Any type that Tenon lacks is read as its text.
func columnOf(own []string) database.Column {
	oid, _ := strconv.ParseUint(own[1], 10, 32)
	details, _ := strconv.Atoi(own[3])
	c, as := database.Column{Field: column.Field{Name: own[0]}, Quoted: quote(own[0]), Selected: quote(own[0])}, ""
	precision, scale := (details-4)>>16, (details-4)&0xffff
	switch c.Type, c.Compares = plainTypes[uint32(oid)]; {
	case c.Compares:
	case oid == numericOID && details > 0 && precision <= column.MaxPrecision && scale <= precision:
		c.Type, c.Compares = column.Type{Kind: column.Decimal, Precision: uint8(precision), Scale: uint8(scale)}, true
	case (oid == numericOID || oid == moneyOID) && own[2] == "f":
		c.Type, as = column.Numbers, "::numeric::text"
	default:
		c.Type, as = column.Of(column.String), "::text"
	}
	if own[2] == "t" {
		if c.Type, c.Compares = column.ListOf(c.Type), false; as != "" {
			as += "[]"
		}
	}
	if c.Selected += as; oid == inetOID && own[2] == "f" { // whose cast to text adds a mask that it is not printed with
		c.Selected = "nullif(format('%s', " + c.Quoted + "), '')"
	}
	loose, isMoney := own[4], oid == moneyOID && own[2] == "f"
	if isMoney {
		loose = "numeric"
	}
	if as != "" {
		c.Cast = loose
	}
	if isMoney || details >= 0 && (as != "" || c.Type.Contains(func(k column.Kind) bool { return k == column.Timestamp || k == column.Time })) {
		c.Changes = "{}::" + loose + " <> {}::" + loose + "::" + own[5] + "::" + loose
	}
	return c
}

var storedTypes = map[column.Kind]storedType{
	column.Bool: {16, "boolean"}, column.Binary: {17, "bytea"}, column.Int8: {21, "smallint"}, column.Uint8: {21, "smallint"}, column.Int16: {21, "smallint"},
	column.Uint16: {23, "integer"}, column.Int32: {23, "integer"}, column.Uint32: {20, "bigint"}, column.Int64: {20, "bigint"}, column.Uint64: {numericOID, "numeric(20)"},
	column.Float32: {700, "real"}, column.Float64: {701, "double precision"}, column.Date: {1082, "date"}, column.Time: {1083, "time"}, column.Timestamp: {1114, "timestamp"},
	column.Duration: {1186, "interval"}, column.UUID: {2950, "uuid"},
}

func isArray(t column.Type) bool { return t.Kind == column.List && !t.Element().Kind.IsNested() }

// storedAs gives an array the number of its elements' type.
func storedAs(t column.Type) storedType {
	switch {
	case isArray(t):
		element := storedAs(t.Element())
		return storedType{element.oid, element.name + "[]"}
	case t.Kind.IsNested():
		return storedType{jsonOID, "json"}
	case t.Kind == column.Decimal:
		return storedType{numericOID, fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)}
	case t.Kind == column.Timestamp && t.Zoned:
		return storedType{1184, "timestamptz"}
	}
	return cmp.Or(storedTypes[t.Kind], storedType{textOID, "text"})
}

// PostgreSQL counts from the start of 2000.
const (
	epochDays   = 10957
	epochMicros = epochDays * column.SecondsPerDay * 1e6
)

// A numeric is a count of digits, the weight of the first, a sign and a scale, and then those digits, in base 10,000.
const negative = 0x4000

// copyHeader has the signature, no flags and no extension.
const copyHeader = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00"
