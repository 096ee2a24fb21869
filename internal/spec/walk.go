package spec

import "reflect"

// Inputs returns the queries that one takes its rows from.
func Inputs(query Query) (inputs []Query) {
	walk(reflect.ValueOf(query).Elem(), func(v reflect.Value) bool {
		input, ok := v.Interface().(Query)
		if ok {
			inputs = append(inputs, input)
		}
		return !ok
	})
	return inputs
}

// All returns every T in a query, such as its scans or its side outputs. Equal queries give them in the same order.
func All[T any](query Query) (found []*T) {
	walk(reflect.ValueOf(query), func(v reflect.Value) bool {
		if item, ok := v.Interface().(*T); ok {
			found = append(found, item)
		}
		return true
	})
	return found
}

// walk passes each pointer within v to visit, and follows it if that reports true.
func walk(v reflect.Value, visit func(reflect.Value) bool) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && visit(v) && v.Type() != reflect.TypeFor[*Values]() {
			walk(v.Elem(), visit)
		}
	case reflect.Interface:
		if v.Type() == reflect.TypeFor[Query]() {
			walk(v.Elem(), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			walk(v.Field(i), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	}
}
