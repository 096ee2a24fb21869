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

func TestKeysAreEscapedAsSparkDoes(t *testing.T) {
	for value, want := range map[string]string{
		"O’Brien": "O’Brien", "5 €": "5 €", "a,b+(c)": "a,b+(c)", "\u00a0\ufffd": "\u00a0\ufffd", "it's 10:30": "it%27s 10%3A30", "\xff\n": "%FF%0A",
	} {
		if got := string(AppendKeyValue(nil, []byte(value), false)); got != want {
			t.Errorf("%q is spelt %q, want %q", value, got, want)
		}
	}
	if keys, err := keysOf("", []string{"a%20b=5%20%E2%82%AC"}); err != nil || keys[0] != (Key{Column: "a b", Value: "5 €"}) {
		t.Errorf("a name with more escapes than it needs reads as %v, %v", keys, err)
	}
}
