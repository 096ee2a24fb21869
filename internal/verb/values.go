package verb

import (
	"strings"

	"github.com/spf13/pflag"
)

// This file says what a flag's value may be, for completion and for suggestions. What is allowed is decided where the
// value is used.

const choicesKey = "tenon choices"

// Placeholder returns the word that stands for a flag's value in its usage, such as FILE or COLUMNS. A switch has none.
func Placeholder(flag *pflag.Flag) string {
	if flag.NoOptDefVal != "" && !strings.Contains(flag.Usage, "`") {
		return ""
	}
	word, _ := pflag.UnquoteUsage(flag)
	return word
}

// Offer gives a flag, which must be defined, its usual values.
func Offer(flags *pflag.FlagSet, name string, choices ...string) {
	flags.Lookup(name).Annotations = map[string][]string{choicesKey: choices}
}

// Choices returns a flag's usual values, if they are few. Some placeholders have the same ones wherever they stand.
func Choices(flag *pflag.Flag) []string {
	if offered, ok := flag.Annotations[choicesKey]; ok {
		return offered
	}
	switch Placeholder(flag) {
	case "FORMAT":
		return strings.Split(strings.Replace(formatNames, " or ", ", ", 1), ", ")
	case "CODEC":
		return []string{"snappy", "zstd", "gzip", "lz4", "brotli", "deflate", "none"}
	case "ENCODING":
		return []string{"utf-8", "utf-16", "windows-1252"}
	case "RELATION":
		return []string{"1:1", "1:m", "m:1"}
	case "TYPE":
		return []string{"text", "number", "date", "mixed"}
	}
	return nil
}
