package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/verb"
)

// promises returns what a script may rely on, for api/flags.txt. Each line is a fact, a tab, and the commands that it holds for.
func promises(root *cobra.Command) string {
	holders := map[string][]string{}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		if command.Hidden {
			continue
		}
		holders["is a command"] = append(holders["is a command"], command.Name())
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			for _, fact := range factsOf(flag) {
				holders[fact] = append(holders[fact], command.Name())
			}
		})
	}
	var text strings.Builder
	for _, fact := range slices.Sorted(maps.Keys(holders)) {
		fmt.Fprintf(&text, "%s\t%s\n", fact, strings.Join(slices.Sorted(slices.Values(holders[fact])), " "))
	}
	return text.String()
}

func factsOf(flag *pflag.Flag) (facts []string) {
	add := func(holds bool, fact string) {
		if holds {
			facts = append(facts, "--"+flag.Name+" "+fact)
		}
	}
	add(true, fmt.Sprintf("is of type %s, by default %q", flag.Value.Type(), flag.DefValue))
	add(flag.Shorthand != "", "is also -"+flag.Shorthand)
	add(flag.NoOptDefVal != "" && flag.Value.Type() != "bool", fmt.Sprintf("alone is %q", flag.NoOptDefVal))
	add(verb.Repeats(flag), "may be repeated")
	for _, choice := range verb.Choices(flag) {
		add(true, "may be "+choice)
	}
	return facts
}
