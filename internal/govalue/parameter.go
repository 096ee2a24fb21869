package govalue

import (
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// List returns a slice or an array that is not one value, as bytes and UUIDs are.
func List(arg any) (list reflect.Value, ok bool) {
	list = content(reflect.ValueOf(arg))
	if kind := list.Kind(); kind != reflect.Slice && kind != reflect.Array {
		return list, false
	}
	t := list.Type()
	return list, !t.ConvertibleTo(reflect.TypeFor[[]byte]()) && !isUUID(t) && !methodsOf(t).exports()
}

// Parameter gives a value that it cannot take a description as its type, which binding then refuses.
func Parameter(arg any) spec.Parameter {
	value := content(reflect.ValueOf(arg))
	if !value.IsValid() {
		return spec.Parameter{}
	}
	if m := methodsOf(value.Type()); m.exports() {
		var err error
		if value, err = m.export(value); err != nil {
			return spec.Parameter{Type: fmt.Sprintf("a Go %T that fails (%v)", arg, err)}
		} else if !value.IsValid() {
			return spec.Parameter{}
		} else if m.numeric && value.Kind() == reflect.String {
			if ratio, ok := new(big.Rat).SetString(value.String()); ok {
				value = reflect.ValueOf(*ratio)
			}
		}
	}
	switch t := value.Type(); {
	case isBytes(t) && value.IsNil():
		return spec.Parameter{}
	case isBytes(t):
		return spec.Parameter{Type: "binary", Text: string(value.Bytes())}
	case isUUID(t):
		id, _ := Vector(reflect.ValueOf([]any{value.Interface()}), nil, column.Of(column.UUID))
		return spec.Parameter{Type: "uuid", Text: string(column.AppendText(nil, id, 0))}
	case t == durationType:
		return spec.Parameter{Type: "interval", Text: fmt.Sprintf("%ds %dns", value.Int()/1e9, value.Int()%1e9)}
	case t == timeType:
		instant, _ := reflect.TypeAssert[time.Time](value)
		unit := "us"
		if instant.Nanosecond()%1000 != 0 {
			unit = "ns"
		}
		return spec.Parameter{Type: "timestamp(" + unit + ",utc)", Text: instant.UTC().Format(time.RFC3339Nano), WallClock: instant.Format("2006-01-02T15:04:05.999999999")}
	case t == ratType:
		ratio, _ := reflect.TypeAssert[big.Rat](value)
		if places, exact := ratio.FloatPrec(); exact {
			return spec.Parameter{Type: fmt.Sprintf("decimal(%d,%d)", column.MaxPrecision, places), Text: ratio.FloatString(places)}
		}
	case value.Kind() == reflect.String:
		return spec.Parameter{Type: "text", Text: value.String()}
	case value.Kind() == reflect.Bool:
		return spec.Parameter{Type: "bool", Text: strconv.FormatBool(value.Bool())}
	case value.CanInt():
		return spec.Parameter{Type: "int64", Text: strconv.FormatInt(value.Int(), 10)}
	case value.CanUint():
		return spec.Parameter{Type: "uint64", Text: strconv.FormatUint(value.Uint(), 10)}
	case value.CanFloat():
		return spec.Parameter{Type: "float64", Text: strconv.FormatFloat(value.Float(), 'e', -1, t.Bits())}
	}
	return spec.Parameter{Type: fmt.Sprintf("a Go %T", arg)}
}
