package format

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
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
				Hintf("to leave them out, list the others in: %v", opt.ThenSelect)
		} else if earlier > 0 {
			return diag.Errorf(diag.DataError, "two columns are named %q, numbers %d and %d, which %s does not allow", field.Name, earlier, i+1, title).
				Hintf("rename one in the input, or number the columns of a text file with %v", opt.SkipHeader)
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
	return diag.Errorf(diag.UsageError, "%q is not a compression for %s", compression, title).Hintf("%v takes %s", opt.Compression, strings.Join(names, ", "))
}

// CheckOptions refuses any writing option that is set, but for compression and those that are listed.
func CheckOptions(title string, options spec.Write, taken ...diag.Option) error {
	for _, option := range []struct {
		name diag.Option
		set  bool
	}{
		{opt.OutDelimiter, options.Delimiter != 0}, {opt.OutNoHeader, options.NoHeader}, {opt.OutNull, options.Null != ""},
		{opt.EscapeFormulas, options.EscapeFormulas}, {opt.RowGroupRows, options.RowGroupRows != 0}, {opt.Metadata, len(options.Metadata) > 0},
		{opt.OutQuote, options.Quoting >= spec.QuoteAll}, {opt.OutBOM, options.ByteOrderMark},
	} {
		if option.set && !slices.Contains(taken, option.name) {
			return diag.Errorf(diag.UsageError, "%s does not apply to %s", option.name, title)
		}
	}
	return nil
}

// MayBeUTF16 reports whether text begins as both byte-order marks of UTF-16 do, and as no UTF-8 does.
func MayBeUTF16(head []byte) bool { return len(head) > 0 && head[0] >= 0xfe }
