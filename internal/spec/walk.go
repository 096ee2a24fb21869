package spec

import "reflect"

// Inputs returns the queries that one takes its rows from. Any that was left out is nil.
func Inputs(query Query) (inputs []Query) {
	for _, field := range reflect.ValueOf(query).Elem().Fields() {
		switch input := field.Addr().Interface().(type) {
		case *Query:
			inputs = append(inputs, *input)
		case *[]Query:
			inputs = append(inputs, *input...)
		}
	}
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
