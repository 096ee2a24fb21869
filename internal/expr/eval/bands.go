package eval

import (
	"errors"
	"math"
)

// These kernels turn a limit on a difference into one on a value.

// Finite gives a number of a class as it is, and fails unless it is finite.
func Finite(c Class) Kernel {
	return mapNumbers(c, func(*Row, float64) error { return errors.New("the number is not finite") })
}

// NaNFirst gives a number of a class as it is, but NaN as the least of all. To subtract either gives the greatest results.
func NaNFirst(c Class) Kernel {
	return mapNumbers(c, func(r *Row, value float64) error {
		if math.IsNaN(value) {
			value = math.Inf(-1)
		}
		if c == FloatClass {
			return r.SetFloat(value)
		}
		return r.SetExact(ofFloat(value), nil)
	})
}

// mapNumbers leaves finite numbers alone.
func mapNumbers(c Class, other func(*Row, float64) error) Kernel {
	return Kernel{Each: func(r *Row) error {
		switch {
		case c == FloatClass && IsFinite(r.Float(0)):
			return r.SetFloat(r.Float(0))
		case c == FloatClass:
			return other(r, r.Float(0))
		case r.Exact(0).large == notFinite:
			return other(r, r.ToFloat(r.Exact(0)))
		}
		return r.SetExact(r.Exact(0), nil)
	}}
}

// FloatLimit returns the kernel of v and k that gives a float which no u passes whose rounded u - v is within sign × k.
// The limit is an upper one if direction is 1, and a lower one if it is -1.
func FloatLimit(sign, direction float64, strict bool) Kernel {
	return Kernel{Each: func(r *Row) error {
		v, k := direction*r.Float(0), direction*sign*r.Float(1)
		limit := v + k
		if !strict { // a difference that is a little greater may round to k
			limit = v + math.Nextafter(k, math.Inf(1))
		}
		if difference := limit - v; IsFinite(v) && (difference > k || strict && difference == k) {
			limit = math.Nextafter(limit, math.Inf(-1))
		} else if !IsFinite(v) {
			limit = v
		}
		return r.SetFloat(direction * limit)
	}}
}

// DateTimeLimit returns the kernel that adds sign times an interval without months to a datetime, which still compares with all that it did.
func DateTimeLimit(sign int64) Kernel {
	return Kernel{Each: func(r *Row) error {
		m, by := r.DateTime(0), r.Interval(1)
		if by.Seconds > math.MaxInt64/2 || by.Seconds < math.MinInt64/2 {
			return errors.New("the interval is out of range")
		}
		nanos := int64(m.Nanos) + sign*int64(by.Nanos)
		carry := FloorDivide(nanos, 1e9)
		m.Seconds, m.Nanos = m.Seconds+sign*by.Seconds+carry, int32(nanos-carry*1e9)
		return r.SetDateTime(m)
	}}
}
