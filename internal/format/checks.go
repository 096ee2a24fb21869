package format

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Limits on what a file may hold, which are far above what people bring. Types nest at most column.MaxDepth deep.
const (
	MaxColumns   = 1 << 20
	MaxCellBytes = 512 << 20
)

// CheckNames refuses columns whose names are not UTF-8 or are repeated, which the named format does not allow.
func CheckNames(title string, schema column.Schema) error {
	numbers := map[string]int{}
	for i, field := range schema {
		if earlier := numbers[field.Name]; earlier > 0 && field.Name == "" {
			return diag.Errorf(diag.DataError, "columns %d and %d both have no name, which %s does not allow", earlier, i+1, title).
				Hintf("to leave them out, list the others in: then select --columns")
		} else if earlier > 0 {
			return diag.Errorf(diag.DataError, "two columns are named %q, numbers %d and %d, which %s does not allow", field.Name, earlier, i+1, title).
				Hintf("rename one in the input, or number the columns of a text file with --no-header --skip-lines 1")
		}
		if !utf8.ValidString(field.Name) {
			return diag.Errorf(diag.DataError, "the column name %q is not UTF-8, which %s requires", field.Name, title).Hintf("save the input as UTF-8")
		}
		numbers[field.Name] = i + 1
	}
	return nil
}

// CheckCompression refuses a compression that is not among those of the named format. The key "" stands for its usual one.
func CheckCompression[T any](title string, codecs map[string]T, compression string) error {
	if _, ok := codecs[compression]; ok {
		return nil
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(codecs)), func(name string) bool { return name == "" })
	return diag.Errorf(diag.UsageError, "%q is not a compression for %s", compression, title).Hintf("--compression takes %s", strings.Join(names, ", "))
}

// CheckOptions refuses any writing option that is set, but for compression and those whose flags are listed.
func CheckOptions(title string, options spec.Write, taken ...string) error {
	for _, option := range []struct {
		flag string
		set  bool
	}{
		{"--out-delimiter", options.Delimiter != 0}, {"--out-no-header", options.NoHeader}, {"--out-null", options.Null != ""},
		{"--escape-formulas", options.EscapeFormulas}, {"--row-group-rows", options.RowGroupRows != 0}, {"--metadata", len(options.Metadata) > 0},
	} {
		if option.set && !slices.Contains(taken, option.flag) {
			return diag.Errorf(diag.UsageError, "%s does not apply to %s", option.flag, title)
		}
	}
	return nil
}

// MayBeUTF16 reports whether text begins as both byte-order marks of UTF-16 do, and as no UTF-8 does.
func MayBeUTF16(head []byte) bool { return len(head) > 0 && head[0] >= 0xfe }
