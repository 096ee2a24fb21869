package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/verb"
)

// This file says what a mistaken command line may have meant.

// synonyms lists, for a flag or a value that other tools or other verbs have, what to try in its place.
var synonyms = map[string][]string{
	"on": {"by"}, "by": {"on"}, "key": {"on", "by"}, "keys": {"on", "by"}, "out": {"output"}, "format": {"to"}, "limit": {"rows"},
	"sep": {"delimiter"}, "separator": {"delimiter"}, "type": {"how"}, "kind": {"how"}, "outer": {"full"}, "ndjson": {"jsonl"}, "excel": {"xlsx"},
}

// likely returns the choice that a word most likely means, or nothing if none is near.
func likely(word string, choices []string) string {
	for _, synonym := range synonyms[strings.ToLower(word)] {
		if slices.Contains(choices, synonym) {
			return synonym
		}
	}
	if nearest, near := diag.MostAlike(word, choices); near {
		return nearest
	}
	return ""
}

// refuseUnknown refuses a word that does not begin a command or, in a chain, a verb.
func refuseUnknown(root *cobra.Command, args []string, chained bool) error {
	if len(args) > 1 && args[0] == "help" && !chained {
		args = args[1:]
	}
	if len(args) == 0 && chained {
		return diag.Errorf(diag.UsageError, "a verb must follow \"then\"")
	}
	if len(args) == 0 || !chained && slices.Contains([]string{"help", "--help", "-h", "--version"}, args[0]) {
		return nil
	}
	word, meant := args[0], ""
	var names []string
	for _, command := range root.Commands() {
		switch allowed := !chained || isVerb(command); {
		case command.Name() == word && allowed:
			return checkDashes(command, args[1:])
		case command.Name() == word:
			return diag.Errorf(diag.UsageError, "%s cannot follow \"then\"", word).Hintf("run it as a command of its own")
		case slices.Contains(command.SuggestFor, strings.ToLower(word)):
			meant = command.Name()
		case allowed:
			names = append(names, command.Name())
		}
	}
	if meant == "" {
		meant = likely(word, names)
	}
	err := diag.Errorf(diag.UsageError, "%q is not a verb", word)
	switch _, missing := os.Stat(word); {
	case word == "-v" || word == "-V" || likely(strings.TrimLeft(word, "-"), []string{"version"}) != "":
		return err.Hintf("did you mean --version?")
	case strings.HasPrefix(word, "-"):
		return err.Hintf("flags go after the verb")
	case meant != "":
		return err.Hintf("did you mean %s?", meant)
	case missing == nil && !chained:
		return err.Hintf("the verb comes first, as in tenon head %s", word)
	}
	return err.Hintf("tenon --help lists them")
}

// checkDashes refuses a long flag with one dash, since the parser would take -on for an output file named n.
func checkDashes(command *cobra.Command, args []string) error {
	for i, word := range args {
		name, _, _ := strings.Cut(strings.TrimPrefix(word, "-"), "=")
		if word == "--" {
			break
		}
		if strings.HasPrefix(word, "-") && command.Flags().Lookup(name) != nil && (i == 0 || !takesValue(command, args[i-1])) {
			return diag.Errorf(diag.UsageError, "%s has no flag -%s", command.Name(), name).Hintf("did you mean --%s?", name)
		}
	}
	return nil
}

// explainFlag puts an error of the flag parser into Tenon's words.
func explainFlag(command *cobra.Command, err error) error {
	if explained, ok := errors.AsType[*diag.Error](err); ok {
		return explained
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return unknownFlag(command, unknown.GetSpecifiedName(), unknown.GetSpecifiedShortnames())
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return diag.Errorf(diag.UsageError, "--%s needs a value, as in --%[1]s %s", bare.GetFlag().Name, verb.Placeholder(bare.GetFlag()))
	}
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		kind := bad.GetFlag().Value.Type()
		for part, wanted := range map[string]string{"int": "a whole number", "float": "a number", "bool": "true or false"} {
			if strings.Contains(kind, part) {
				return diag.Errorf(diag.UsageError, "--%s takes %s, and not %q", bad.GetFlag().Name, wanted, bad.GetValue())
			}
		}
	}
	return err
}

// unknownFlag takes the name of a long flag; or a letter, and the letters from there to the end of its word.
func unknownFlag(command *cobra.Command, name, letters string) error {
	typed := "--" + name
	if letters != "" {
		typed, name = "-"+letters, letters
	}
	var names, owners []string // the command's flags, and the verbs that have this one
	var alone string           // a command that has it, and is no verb
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, other := range Commands().Commands() {
		if other.Flags().Lookup(name) != nil && isVerb(other) {
			owners = append(owners, other.Name())
		} else if other.Flags().Lookup(name) != nil {
			alone = other.Name()
		}
	}
	err := diag.Errorf(diag.UsageError, "%s has no flag %s", command.Name(), typed)
	given, meant := command.Flags().Args(), likely(name, names)
	switch at := slices.IndexFunc(given, func(word string) bool { return slices.Contains(owners, word) }); {
	case at >= 0 && isVerb(command):
		return err.Hintf("%s", forgotThen(given[at]))
	case meant != "":
		return err.Hintf("did you mean --%s?", meant)
	case strings.Trim(name, "0123456789") == "" && slices.Contains(names, "rows"):
		return err.Hintf("did you mean --rows %s?", name)
	case owners != nil && isVerb(command):
		return err.Hintf("it is for %s; verbs chain with \"then\"", strings.Join(owners, ", "))
	case owners == nil && alone != "":
		return err.Hintf("it is for %s", alone)
	}
	return err.Hintf("see %s --help", command.CommandPath())
}

// suggest adds to an error that names a word of the command line what that word may have meant.
func suggest(failure *diag.Error, commands []*cobra.Command) {
	for _, command := range commands {
		command.Flags().Visit(func(flag *pflag.Flag) {
			value, choices := flag.Value.String(), verb.Choices(flag)
			if failure.Kind != diag.UsageError || slices.Contains(choices, strings.ToLower(value)) || !strings.Contains(failure.Problem.String(), diag.Quote(value)) {
				return
			}
			if meant := likely(value, choices); meant != "" && !strings.HasPrefix(failure.Hint.String(), "did you mean") {
				failure.Hint = diag.Text(strings.TrimSpace("did you mean " + meant + "? " + string(failure.Hint)))
			}
		})
		if path := failure.Place.Path; errors.Is(failure, os.ErrNotExist) && slices.Contains(command.Flags().Args(), path) {
			failure.Hint = cmp.Or(failure.Hint, diag.Plain(missingInput(command, path)))
		}
	}
}

// missingInput says what may have been meant by an input that does not exist, or nothing.
func missingInput(command *cobra.Command, path string) string {
	if other, _, err := Commands().Find([]string{path}); err == nil && isVerb(other) && isVerb(command) {
		return forgotThen(path)
	}
	folder, name := filepath.Split(path)
	entries, _ := os.ReadDir(folder + ".") // one that cannot be listed has nothing to suggest
	var stems []string
	files := map[string]string{}
	for _, entry := range entries {
		if diag.SameLetters(entry.Name(), name) && entry.Name() != name { // as when the extension is mistyped
			return "did you mean " + folder + entry.Name() + "?"
		}
		if stem, ok := strings.CutSuffix(entry.Name(), filepath.Ext(name)); ok {
			stems, files[strings.ToLower(stem)] = append(stems, strings.ToLower(stem)), entry.Name()
		}
	}
	if meant := likely(strings.TrimSuffix(name, filepath.Ext(name)), stems); meant != "" && files[meant] != name {
		return "did you mean " + folder + files[meant] + "?"
	}
	if folder == "" && filepath.Ext(name) == "" {
		return "a word that follows no flag is an input; see " + command.CommandPath() + " -h"
	}
	return ""
}

func forgotThen(verb string) string { return "to go on to " + verb + `, put "then" before it` }
