package column

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// Each value comes at each distance from the end of its text, where whole words can no longer be loaded.
func TestSkipJSONFindsTheEndOfEveryValue(t *testing.T) {
	values := []string{`""`, `"\\"`, `"\"}"`, `"1234567\"é\\"`, `0`, `-12345678901234567.5e+10`, `12345678`, `null`, `[]`, `{"a]": [1, {"\"": "["}]}`}
	for _, value := range values {
		for n := range 10 {
			for _, after := range []string{" ", ",", "]", "}"} {
				if text := " " + value + strings.Repeat(after, n); SkipJSON([]byte(text), 1) != 1+len(value) {
					t.Errorf("in %s, the value ends at %d", text, SkipJSON([]byte(text), 1))
				}
			}
		}
	}
	array := []byte("[ " + strings.Join(values, " ,\n") + "]")
	var want []json.RawMessage
	if err := json.Unmarshal(array, &want); err != nil {
		t.Fatal(err)
	}
	for name, item := range JSONItems(array) {
		if name != nil || !bytes.Equal(item, want[0]) {
			t.Errorf("got %q and %s, want %s", name, item, want[0])
		}
		want = want[1:]
	}
	if len(want) > 0 {
		t.Errorf("%s were not found", want)
	}
}
