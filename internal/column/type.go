// Package column defines types, vectors and batches, and converts between text and values.
package column

import "slices"

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Text is a cell of a text file, whose type nobody has decided yet; String is text by declaration.
const (
	Null Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Decimal
	Date
	Time
	Timestamp
	Duration
	UUID
	Text
	String
	Binary
	List
	Struct
	Map
)

// Unit is the resolution of a time, timestamp or duration, as the number of digits after the second.
type Unit uint8

// The units.
const (
	Second Unit = 0 // of durations only, which Arrow lets reach further than milliseconds do
	Milli  Unit = 3
	Micro  Unit = 6
	Nano   Unit = 9
)

// PerSecond returns how many of the unit make a second.
func (u Unit) PerSecond() int64 { return int64(PowersOfTen[u]) }

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// Type describes the values of a column.
type Type struct {
	Kind      Kind
	Precision uint8   // Decimal: digits in all
	Scale     uint8   // Decimal: digits after the point
	Unit      Unit    // Time, Timestamp, Duration
	Zoned     bool    // Time, Timestamp: the value is in UTC, not on a wall clock
	Size      int32   // Binary: the length of every value, or 0 if lengths vary
	Fields    []Field // List: the element. Struct: the members. Map: one struct of key and value
	// Numeric says, in a schema, that Text holds numbers which were worked out, each with its own places. They are equal by value.
	Numeric bool
	// Spelling, in a schema, is how the cells of an Untyped column are read. It is no parameter. A vector has
	// one only if its maker copied the schema's type, as a finished table does.
	Spelling *Spelling
	// Notation, likewise, is the field type that a pipeline gave the column, which says how that prints its values.
	Notation string
}

// Of returns the type of a kind that takes no parameters.
func Of(kind Kind) Type { return Type{Kind: kind} }

// Numbers is the type of exact numbers that have no one scale.
var Numbers = Type{Kind: Text, Numeric: true}

// HoldsNumbers reports whether every value is a number.
func (t Type) HoldsNumbers() bool { return t.Kind.IsNumber() || t.Numeric }

// Untyped reports whether operations read values from the column's text. A String that has a Spelling, as JSON's have, is
// read as Text is, but is never given another type.
func (t Type) Untyped() bool { return t.Kind == Text || t.Kind == String && t.Spelling != nil }

// Field is a named column, or a member of a nested type.
type Field struct {
	Name string
	Type Type
}

// Equal reports whether the types are the same in every parameter.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.Unit == u.Unit &&
		t.Zoned == u.Zoned && t.Size == u.Size &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

var widths = [...]uint8{
	Null: 1, Bool: 1, Int8: 1, Int16: 2, Int32: 4, Int64: 8, Uint8: 1, Uint16: 2, Uint32: 4, Uint64: 8,
	Float32: 4, Float64: 8, Decimal: 16, Date: 4, Time: 8, Timestamp: 8, Duration: 8, UUID: 16,
	Text: 16, String: 16, Binary: 16, List: 8, Struct: 0, Map: 8,
}

// Width returns the bytes that one row takes in Vector.Data.
func (k Kind) Width() int { return int(widths[k]) }

// IsSigned reports whether the kind is a signed integer.
func (k Kind) IsSigned() bool { return k >= Int8 && k <= Int64 }

// IsUnsigned reports whether the kind is an unsigned integer.
func (k Kind) IsUnsigned() bool { return k >= Uint8 && k <= Uint64 }

// IsInteger reports whether the kind is an integer.
func (k Kind) IsInteger() bool { return k >= Int8 && k <= Uint64 }

// IsFloat reports whether the kind is a binary floating-point number.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// IsNumber reports whether the kind is an integer, a float or a decimal.
func (k Kind) IsNumber() bool { return k >= Int8 && k <= Decimal }

// IsDateTime reports whether the kind is a date or a timestamp.
func (k Kind) IsDateTime() bool { return k == Date || k == Timestamp }

// HasViews reports whether values are byte strings, held as views.
func (k Kind) HasViews() bool { return k >= Text && k <= Binary }

// IsNested reports whether values live in child vectors.
func (k Kind) IsNested() bool { return k >= List }
