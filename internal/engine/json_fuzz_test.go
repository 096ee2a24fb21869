package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// FuzzJSON checks that what is read is JSON, that where it is cut makes no difference, and that it is written as JSON.
func FuzzJSON(f *testing.F) {
	for _, content := range []string{awkwardJSON(3), jsonLinesOf(`1e3 | 0.30000000000000005 | null`), jsonLinesOf(`[1,"\ud83d\ude00",{}]`)} {
		f.Add(encodeAs(f, spec.Settings{}, scanJSON(content), "json"), uint8(7))
		f.Add(encodeAs(f, spec.Settings{}, scanJSON(content), "jsonl"), uint8(30))
		f.Add(content, uint8(1))
	}
	f.Fuzz(func(t *testing.T, content string, morsel uint8) {
		whole, _, wholeErr := tryEncodeAs(spec.Settings{Threads: 1, MorselBytes: 1 << 14}, scanJSON(content), "json")
		cut, _, cutErr := tryEncodeAs(spec.Settings{Threads: 2, BatchRows: 3, MorselBytes: 1 + int(morsel)}, scanJSON(content), "json")
		if wholeErr != nil || cutErr != nil {
			_ = failure(t, wholeErr, diag.DataError)
			_ = failure(t, cutErr, diag.DataError)
			return
		}
		equal(t, "result", cut, whole)
		if !json.Valid([]byte(whole)) {
			t.Fatalf("wrote %q", whole)
		}
		strict := strings.NewReplacer("NaN", "0", "Infinity", "0").Replace(strings.TrimPrefix(content, "\ufeff"))
		for decoder := json.NewDecoder(bytes.NewBufferString(strict)); ; {
			if err := decoder.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("accepted what is not JSON: %v", err)
			}
		}
	})
}
