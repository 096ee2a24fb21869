package verb

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
)

func newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	return flags
}

// Setting is a flag that was given, with its value or, if it takes a list, the items of that.
type Setting struct {
	Flag   string
	Values []string
}

// Given returns the flags that were set, in the order of their definitions.
func Given(flags *pflag.FlagSet) (settings []Setting) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok && flag.Changed {
			settings = append(settings, Setting{flag.Name, list.GetSlice()})
		} else if flag.Changed {
			settings = append(settings, Setting{flag.Name, []string{flag.Value.String()}})
		}
	})
	return settings
}

// Apply sets the flag, which flags must have. It adds to a list, and takes each item as it is, commas and all.
func (s Setting) Apply(flags *pflag.FlagSet) error {
	flag := flags.Lookup(s.Flag)
	set := flag.Value.Set
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		set = list.Append
	}
	flag.Changed = true
	for _, value := range s.Values {
		if err := set(value); err != nil {
			return err
		}
	}
	return nil
}

// Repeats reports whether a flag adds to its value each time that it is given.
func Repeats(flag *pflag.Flag) bool {
	switch value := flag.Value.(type) {
	case pflag.SliceValue, *listFlag:
		return true
	case interface{ Repeats() bool }: // one that stands for another
		return value.Repeats()
	}
	return false
}

// listFlag is text that may be given several times. Each is put in the format, and they are joined by the separator.
type listFlag struct {
	text              *string
	format, separator string
	given             []string
}

func (f *listFlag) String() string { return *f.text }
func (f *listFlag) Type() string   { return "string" }

func (f *listFlag) Set(value string) error {
	f.given, *f.text = append(f.given, fmt.Sprintf(f.format, value)), value
	if len(f.given) > 1 {
		*f.text = strings.Join(f.given, f.separator)
	}
	return nil
}

// whereFlag defines --where. Given several times, it asks for all.
func whereFlag(flags *pflag.FlagSet, where *string, usage string) *string {
	flags.Var(&listFlag{text: where, format: "(%s)", separator: " and "}, "where", usage)
	return where
}

func character(flag, text string) (rune, error) {
	if text == "tab" || text == `\t` {
		return '\t', nil
	}
	if c, size := utf8.DecodeRuneInString(text); size > 0 && size == len(text) {
		return c, nil
	}
	return 0, diag.Errorf(diag.UsageError, "%s takes one character, not %q", flag, text)
}
