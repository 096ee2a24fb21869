package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/verb"
)

// This file spells a command's inputs and flags again, for another command that is suggested.

// words returns the paths, and the flags that read them in the same way.
func (f *inputFlags) words(paths []string) (words []string) {
	for _, path := range paths {
		words = append(words, pathWord(path))
	}
	words = append(words, flagWords("--", f.all.Flags)...)
	words = append(words, flagWords("--left-", f.sides[0].Flags)...)
	return append(words, flagWords("--right-", f.sides[1].Flags)...)
}

// pathWord leaves out a URL's secrets, since reports and logs are passed around.
func pathWord(path string) string {
	if path == "then" || strings.HasPrefix(path, "-") && path != verb.StandardStream {
		return "./" + path
	}
	return storage.Shown(path)
}

// flagWords returns the flags that were given, with the prefix before each name.
func flagWords(prefix string, flags *pflag.FlagSet) (words []string) {
	for _, setting := range verb.Given(flags) {
		name := prefix + setting.Flag
		for _, value := range setting.Values {
			switch flags.Lookup(setting.Flag).NoOptDefVal {
			case "":
				words = append(words, name, value)
			case value:
				words = append(words, name)
			default:
				words = append(words, name+"="+value)
			}
		}
	}
	return words
}
