package column

import "slices"

// Common returns the plainest type that holds every value of two types. Where no typed one does, that is Text.
// Two lists, structs or maps give another, which has the members of both.
func Common(a, b Type) Type {
	if a.Kind == b.Kind && a.Kind.IsNested() {
		return commonNested(a, b)
	}
	t := commonType(a, b)
	if isDeclared := func(t Type) bool { return t.Kind == String && !t.Untyped() }; isDeclared(a) || isDeclared(b) {
		t.Spelling = nil
	} else if t.Kind == Text || t.Kind == String {
		t.Spelling = commonSpelling(a, b)
	}
	if a.Numeric || b.Numeric {
		t.Numeric = (a.HoldsNumbers() || a.Kind == Null) && (b.HoldsNumbers() || b.Kind == Null)
	}
	if a.Notation != b.Notation && a.Kind != Null && b.Kind != Null {
		t.Notation = ""
	}
	return t
}

func commonType(a, b Type) Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Equal(b), a.Kind == Null:
		return b
	case b.Kind.IsNested():
	case a.Kind.HasViews():
		return Of(b.Kind)
	case b.Kind == String || b.Kind == Binary:
		return Of(b.Kind)
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return commonNumber(a, b)
	case b.Kind == Timestamp && max(a.Unit, b.Unit) == Nano: // nanoseconds reach only from 1677 to 2262
	case a.Kind == Date && b.Kind == Timestamp && !b.Zoned:
		return b
	case a.Kind == b.Kind && a.Zoned == b.Zoned:
		b.Unit = max(a.Unit, b.Unit)
		return b
	}
	return Of(Text)
}

func commonNested(a, b Type) Type {
	fields, taken := slices.Clone(a.Fields), make([]bool, len(a.Fields))
	for _, field := range b.Fields {
		at := 0
		if a.Kind == Struct {
			at = takeMember(a.Fields, taken, field.Name)
		}
		if at < 0 {
			fields = append(fields, field)
		} else {
			fields[at].Type = commonWithin(fields[at].Type, field.Type)
		}
	}
	b.Fields = fields
	return b
}

// commonWithin is Common inside a nested type. Text there is never given a type later, so integers that meet floats
// become floats, and a Caster refuses the rare one that this would change.
func commonWithin(a, b Type) Type {
	if a.Kind.IsInteger() && b.Kind.IsFloat() || a.Kind.IsFloat() && b.Kind.IsInteger() {
		return Of(Float64)
	}
	return Common(a, b)
}

var integerDigits = [...]uint8{Int8: 3, Int16: 5, Int32: 10, Int64: 19, Uint8: 3, Uint16: 5, Uint32: 10, Uint64: 20}

// commonNumber is Common for numbers, where a's kind is not after b's.
func commonNumber(a, b Type) Type {
	switch {
	case a.Kind.IsSigned() && b.Kind.IsSigned(), a.Kind.IsUnsigned() && b.Kind.IsUnsigned():
		return b
	case b.Kind.IsUnsigned() && b.Kind != Uint64:
		return Of(Int64)
	case b.Kind.IsFloat() && a.Kind.Width() <= 4:
		return Of(Float64)
	case a.Kind.IsFloat() || b.Kind.IsFloat():
		return Of(Text)
	}
	scale := max(a.Scale, b.Scale)
	if precision := max(wholeDigits(a), wholeDigits(b)) + scale; precision <= MaxPrecision {
		return Type{Kind: Decimal, Precision: precision, Scale: scale}
	}
	return Of(Text)
}

func wholeDigits(t Type) uint8 {
	if t.Kind == Decimal {
		return t.Precision - t.Scale
	}
	return integerDigits[t.Kind]
}
