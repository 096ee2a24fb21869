package column

import (
	"encoding/base64"
	"math"
)

// AppendJSON appends row i of v as JSON. Numbers and bools are bare; binary is base64; a map is an object; and every other
// flat value, NaN and the infinities included, is a string of its text.
func AppendJSON(dst []byte, v *Vector, i int) []byte {
	if v.IsNull(i) {
		return append(dst, "null"...)
	}
	v, i = v.Entry(i)
	switch kind := v.Type.Kind; {
	case kind == Struct:
		dst = append(dst, '{')
		for c, member := range v.Children {
			dst = AppendJSON(append(AppendJSONString(separated(dst, c), []byte(v.Type.Fields[c].Name)), ':'), member, i)
		}
		return append(dst, '}')
	case kind == List:
		dst = append(dst, '[')
		from, to := v.Elements(i)
		for e := from; e < to; e++ {
			dst = AppendJSON(separated(dst, e-from), v.Children[0], e)
		}
		return append(dst, ']')
	case kind == Map:
		dst = append(dst, '{')
		from, to := v.Elements(i)
		for e, entries := from, v.Children[0].Children; e < to; e++ {
			dst = AppendJSON(append(appendJSONKey(separated(dst, e-from), entries[0], e), ':'), entries[1], e)
		}
		return append(dst, '}')
	case kind == Binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(i)), '"')
	case kind.HasViews():
		return AppendJSONString(dst, v.Bytes(i))
	case kind == Bool || kind.IsNumber() && (!kind.IsFloat() || math.Abs(v.Float(i)) <= math.MaxFloat64):
		return AppendText(dst, v, i)
	}
	return append(AppendText(append(dst, '"'), v, i), '"')
}

func separated(dst []byte, position int) []byte {
	if position > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendJSONKey(dst []byte, keys *Vector, i int) []byte {
	start := len(dst)
	if dst = AppendJSON(dst, keys, i); dst[start] == '"' {
		return dst
	}
	return AppendJSONString(dst[:start], []byte(string(dst[start:])))
}

// AppendJSONString appends text in quotes. Bytes that are not UTF-8 pass as they are, so that none is lost.
func AppendJSONString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c >= ' ':
			dst = append(dst, c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(dst, '"')
}
