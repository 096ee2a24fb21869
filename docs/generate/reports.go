package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spec"
)

// reportKeys returns what a script may rely on in Tenon's JSON, for api/reports.txt.
func reportKeys() string {
	facts := slices.Concat(keysOf("report", reflect.TypeFor[spec.Report](), nil), keysOf("check", reflect.TypeFor[spec.CheckReport](), nil))
	return strings.Join(slices.Sorted(slices.Values(facts)), "\n") + "\n"
}

// keysOf describes a value that lies within those of some struct types.
func keysOf(path string, t reflect.Type, within []reflect.Type) (facts []string) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return keysOf(path, t.Elem(), within)
	case kind == reflect.Slice:
		return keysOf(path+"[]", t.Elem(), within)
	case slices.Contains(within, t):
		return []string{path + " is like its parent"}
	case kind != reflect.Struct:
		return []string{fmt.Sprintf("%s is %s", path, kind)}
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous {
			facts = append(facts, keysOf(path, field.Type, within)...)
		} else if name != "-" {
			facts = append(facts, keysOf(path+"."+name, field.Type, append(within, t))...)
		}
	}
	return facts
}
