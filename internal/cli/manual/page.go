// Package manual says what there is to tell of each command, for its help, its man page and the reference alike.
package manual

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/verb"
)

// Page describes a command.
type Page struct {
	Path       string // as in "tenon join"
	Purpose    string
	Usage      string
	Examples   []string // lines: commands, and comments that begin with #
	Paragraphs []Paragraph
	Commands   []List
	Flags      []List
}

// Paragraph is prose, or lines that must stay as they are.
type Paragraph struct {
	Prose string
	Lines []string
}

// List is commands or flags that belong together.
type List struct {
	Title string
	// Shared lists are the same wherever they appear, so a document need give them only once.
	Shared  bool
	Entries []Entry
	Note    string
}

// Entry is a command or a flag, and what it does.
type Entry struct {
	Name    string // as in "join" or "--output"
	Term    string // as in "-o, --output FILE"
	Meaning string
}

// Group is flags that many commands take.
type Group struct {
	Title string
	Flags *pflag.FlagSet
}

// Of returns a command's page. Its flags are listed under the group that defines them, if any does.
func Of(command *cobra.Command, groups []Group) Page {
	page := Page{
		Path: command.CommandPath(), Purpose: command.Short, Usage: command.UseLine(), Examples: lines(command.Example),
		Commands: commandLists(command), Flags: flagLists(command, groups),
	}
	for text := range strings.SplitSeq(strings.Trim(command.Long, "\n"), "\n\n") {
		if strings.HasPrefix(text, " ") || strings.HasPrefix(text, "\t") {
			page.Paragraphs = append(page.Paragraphs, Paragraph{Lines: lines(text)})
		} else if prose := strings.Join(strings.Fields(text), " "); prose != "" {
			page.Paragraphs = append(page.Paragraphs, Paragraph{Prose: prose})
		}
	}
	return page
}

func lines(text string) (lines []string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func commandLists(parent *cobra.Command) (lists []List) {
	for _, group := range append(slices.Clone(parent.Groups()), &cobra.Group{Title: "Other commands"}) {
		list := List{Title: group.Title}
		for _, command := range parent.Commands() {
			if command.GroupID == group.ID && command.IsAvailableCommand() {
				list.Entries = append(list.Entries, Entry{command.Name(), command.Name(), command.Short})
			}
		}
		lists = append(lists, list)
	}
	return slices.DeleteFunc(lists, isEmpty)
}

func isEmpty(list List) bool { return len(list.Entries) == 0 }

// flagLists leaves out --help, which the reader has found.
func flagLists(command *cobra.Command, groups []Group) []List {
	flags, lists := command.Flags(), []List{{Title: "Flags"}}
	for _, group := range groups {
		lists = append(lists, List{Title: group.Title})
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		at := slices.IndexFunc(groups, func(group Group) bool {
			theirs := group.Flags.Lookup(flag.Name)
			return theirs != nil && theirs.Usage == flag.Usage
		})
		list := &lists[at+1]
		if list.Entries = append(list.Entries, entryOf(flag)); at < 0 {
			return
		}
		list.Shared = len(list.Entries) == count(groups[at].Flags)
		if flags.Lookup("left-"+flag.Name) != nil {
			list.Note = "Each also comes as --left-... for the first input alone, and as --right-... for the others."
		}
	})
	return slices.DeleteFunc(lists, isEmpty)
}

func count(flags *pflag.FlagSet) (n int) {
	flags.VisitAll(func(*pflag.Flag) { n++ })
	return n
}

func entryOf(flag *pflag.Flag) Entry {
	entry := Entry{Name: "--" + flag.Name, Term: "--" + flag.Name}
	if value := verb.Placeholder(flag); value != "" && flag.NoOptDefVal != "" {
		entry.Term += "[=" + value + "]"
	} else if value != "" {
		entry.Term += " " + value
	}
	if flag.Shorthand != "" {
		entry.Term = "-" + flag.Shorthand + ", " + entry.Term
	}
	if _, entry.Meaning = pflag.UnquoteUsage(flag); !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
		entry.Meaning += " (default: " + flag.DefValue + ")"
	}
	return entry
}
