package storage

import (
	"strings"
	"testing"
)

func FuzzKeys(f *testing.F) {
	for _, value := range []string{"", ".", "..", "../x", "a=b", "%2F", "%", nullValue, "NULL", "\x00\xff", "é 東京", `a\b`} {
		f.Add("k", value)
		f.Add(value, "v")
	}
	f.Fuzz(func(t *testing.T, column, value string) {
		_, _ = keysOf("", strings.Split(value, "/"))
		if glob, err := parseGlob("*" + column); err == nil {
			glob.offer(value)
		}
		if column == "" {
			return
		}
		name := string(AppendKeyValue(AppendKeyName(nil, column), []byte(value), false))
		if strings.ContainsAny(name, "/\\\x00*?[:") || name[0] == '.' || strings.Count(name, "=") != 1 {
			t.Fatalf("%q is not a safe name", name)
		}
		if keys, err := keysOf("", []string{name}); err != nil || len(keys) != 1 || keys[0] != (Key{Column: column, Value: value}) {
			t.Fatalf("%q reads as %v, %v", name, keys, err)
		}
	})
}
