package cli

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/verb"
)

// lookTime bounds the wait for a table's columns, since those of JSON or of a pivot take a pass over every row.
const lookTime = time.Second

// isFar reports whether a word may lead to standard input or to the network.
func isFar(word string) bool { return word == verb.StandardStream || strings.Contains(word, "://") }

// plainFiles is the file system without its pipes and devices, which a look could block on or use up.
type plainFiles struct{ storage.OS }

func (f plainFiles) OpenFile(path string, flag int, mode fs.FileMode) (storage.File, error) {
	if info, err := f.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, fs.ErrInvalid
	}
	return f.OS.OpenFile(path, flag, mode)
}

// localScans returns a query for each path, as the command's flags would read it, or nil where it is not to be looked at.
func localScans(command *cobra.Command, paths []string, chained bool) []spec.Query {
	scans := make([]spec.Query, len(paths))
	for i, path := range paths {
		side, reading := "right-", verb.NewReading()
		if i == 0 && !chained {
			side = "left-"
		}
		reading.Flags.VisitAll(func(flag *pflag.Flag) {
			for _, name := range []string{flag.Name, side + flag.Name} {
				if given := command.Flags().Lookup(name); given != nil && given.Changed && !verb.Repeats(flag) {
					_ = reading.Flags.Set(flag.Name, given.Value.String()) // it has been parsed once
				}
			}
		})
		if options, err := reading.Options(); err == nil && !isFar(path) {
			options.BadRows = nil
			scans[i] = &spec.Scan{Path: path, Options: options}
		}
	}
	return scans
}

// columns returns the names that a flag may take, from the rows so far and the command's own inputs.
func (c *completer) columns(command *cobra.Command, flag *pflag.Flag, paths []string) []string {
	var inputs [][]string
	if c.chained {
		inputs = append(inputs, c.columnsSoFar())
	}
	for _, scan := range localScans(command, paths, c.chained) {
		inputs = append(inputs, c.look(scan))
	}
	switch first := min(len(inputs), 1); {
	case strings.HasPrefix(flag.Name, "left-"):
		inputs = inputs[:first]
	case strings.HasPrefix(flag.Name, "right-"):
		inputs = inputs[first:]
	}
	var names []string
	seen := map[string]bool{}
	for _, name := range slices.Concat(inputs...) {
		lacks := func(input []string) bool { return input != nil && !slices.Contains(input, name) }
		if !seen[name] && (flag.Name != "on" || !slices.ContainsFunc(inputs, lacks)) {
			names = append(names, name)
		}
		seen[name] = true
	}
	return names
}

// columnsSoFar falls back on the columns of the files, most of which most verbs pass on.
func (c *completer) columnsSoFar() (names []string) {
	if !c.unknown {
		names = c.look(c.chain.Rows.Query)
	}
	if names == nil {
		for _, scan := range c.earlier {
			names = append(names, c.look(scan)...)
		}
	}
	return names
}

// look returns the names of a query's columns, or nil if they are not to be had at once.
func (c *completer) look(query spec.Query) []string {
	ctx, cancel := context.WithTimeout(c.ctx, lookTime)
	defer cancel()
	schema, err := engine.New(spec.Settings{}, plainFiles{}).Schema(ctx, query)
	if err != nil {
		return nil
	}
	return schema.Names()
}

func isWordLetter(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }

// completeColumn finishes the last name in a word, which is one name, a list of them, or SQL, as its placeholder says.
func completeColumn(names []string, placeholder, word string) (words []string, directive cobra.ShellCompDirective) {
	directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	before, needsQuotes, after := "", func(string) bool { return false }, ""
	switch placeholder {
	case "TYPES":
		before, after, directive = word[:strings.LastIndexByte(word, ',')+1], ":", directive|cobra.ShellCompDirectiveNoSpace
	case "COLUMNS":
		before, needsQuotes = word[:strings.LastIndexByte(word, ',')+1], func(name string) bool { return strings.ContainsAny(name, `,"`) }
	case "CONDITION", "LIST":
		before, directive = strings.TrimRightFunc(word, isWordLetter), directive|cobra.ShellCompDirectiveNoSpace
		needsQuotes = func(name string) bool {
			return strings.TrimFunc(name, isWordLetter) != "" || unicode.IsDigit(rune(name[0]))
		}
	}
	for _, name := range names {
		// A name comes from a file, so one that a terminal or a shell might act on is not offered.
		if name == "" || name != diag.Visible(name) || strings.ContainsAny(name, "$`") || slices.Contains(strings.Split(before, ","), name) {
			continue
		}
		if needsQuotes(name) {
			name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		words = append(words, before+name+after)
	}
	return beginningWith(words, word), directive
}
