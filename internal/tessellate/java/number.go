// Package java reads and prints numbers, dates and regular expressions as Java does, which pipeline files rely on.
package java

import (
	"bytes"
	"math"
	"strconv"
	"unsafe"
)

// AppendFloat appends a float of 32 or 64 bits as Double.toString would: 3.0, 0.001, 1.0E7.
func AppendFloat(dst []byte, value float64, bits int) []byte {
	switch magnitude := math.Abs(value); {
	case math.IsNaN(value):
		return append(dst, "NaN"...)
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case magnitude == 0 || magnitude >= 1e-3 && magnitude < 1e7:
		if dst = strconv.AppendFloat(dst, value, 'f', -1, bits); value == math.Trunc(value) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buffer [32]byte
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], value, 'E', -1, bits), []byte{'E'})
	if dst = append(dst, digits...); bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if dst = append(dst, 'E'); exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// ParseFloat reads what Double.parseDouble does, but refuses a number that is too large for the float.
func ParseFloat(text []byte, bits int) (float64, bool) {
	if text = bytes.TrimSpace(text); len(text) == 0 || bytes.IndexByte(text, '_') >= 0 {
		return 0, false
	}
	if last := text[len(text)-1]; last > '9' {
		switch unsigned := string(bytes.TrimLeft(text, "+-")); {
		case unsigned == "NaN" || unsigned == "Infinity":
		case len(text) > 1 && text[len(text)-2] <= '9' && (last|0x20 == 'd' || last|0x20 == 'f'):
			text = text[:len(text)-1]
		default:
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(unsafe.String(unsafe.SliceData(text), len(text)), bits)
	return value, err == nil
}
