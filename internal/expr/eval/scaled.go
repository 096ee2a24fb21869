package eval

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
)

// This file is the narrow form of exact numbers: an Int64 vector of their digits, whose type's Scale is the places that all have.

func isScaled(v *column.Vector) bool { return v.Type.Kind == column.Int64 }

func isWhole(v *column.Vector) bool { return isScaled(v) && v.Type.Scale == 0 }

func startScaled(b *column.Builder, places uint8, n int) (*column.Vector, []int64) {
	v := b.Start(column.Type{Kind: column.Int64, Scale: places}, n)
	return v, column.Values[int64](v)
}

// narrow returns exact values in the narrow form, if they all fit it.
func narrow(b *column.Builder, v *column.Vector) *column.Vector {
	values, places := column.Values[Exact](v), int32(0)
	for i := range values {
		if !v.IsNull(i) {
			places = values[i].Places
			break
		}
	}
	out, digits := startScaled(b, uint8(places), v.Len)
	for i, x := range values {
		if digits[i] = x.Digits; (x.Places^places)|x.large != 0 && !v.IsNull(i) {
			return v
		}
	}
	if out.Valid = v.Valid; places > column.MaxPrecision {
		return v
	}
	return out
}

// loadScaled returns a flat column of integers or decimals in the narrow form, or nil if a value does not fit.
func loadScaled(b *column.Builder, v *column.Vector) *column.Vector {
	out, digits := startScaled(b, v.Type.Scale, v.Len)
	var beyond int64
	switch out.Valid = v.Valid; v.Type.Kind {
	case column.Decimal:
		for i, x := range column.Values[column.Int128](v)[:len(digits)] {
			digits[i], beyond = int64(x.Lo), beyond|(x.Hi^int64(x.Lo)>>63)
		}
	case column.Int32:
		for i, value := range column.Values[int32](v)[:len(digits)] {
			digits[i] = int64(value)
		}
	default:
		for i := range digits {
			digits[i] = v.Int(i)
		}
		if v.Type.Kind == column.Uint64 && slices.ContainsFunc(digits, func(value int64) bool { return value < 0 }) {
			return nil
		}
	}
	if beyond != 0 {
		return nil
	}
	return out
}

// atPlaces returns the digits of a narrow vector at some places, or false if that would lose any.
func atPlaces(b *column.Builder, v *column.Vector, places uint8) ([]int64, bool) {
	digits, shift := column.Values[int64](v), int(places)-int(v.Type.Scale)
	if shift <= 0 || shift > mostPlaces {
		return digits, shift == 0
	}
	_, scaled := startScaled(b, places, v.Len)
	factor, magnitude := int64(column.PowersOfTen[shift]), int64(0)
	for i, value := range digits[:len(scaled)] {
		scaled[i], magnitude = value*factor, magnitude|(value^value>>63)
	}
	return scaled, magnitude < math.MaxInt64/factor
}

// aligned returns the digits of two vectors at the same places, if both are narrow and stay so. It may use b's first child.
func aligned(b *column.Builder, args []*column.Vector) (x, y []int64, places uint8, ok bool) {
	if !isScaled(args[0]) || !isScaled(args[1]) {
		return nil, nil, 0, false
	}
	places = max(args[0].Type.Scale, args[1].Type.Scale)
	x, xFits := atPlaces(b.Child(0), args[0], places)
	y, yFits := atPlaces(b.Child(0), args[1], places)
	return x, y, places, xFits && yFits
}
