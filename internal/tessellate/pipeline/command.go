package pipeline

import (
	"io"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/verb"
)

// Command is a command line.
type Command struct {
	Steps   []Step
	Output  string
	Writing *verb.Writing
	Running *verb.Running
}

// Step is a verb of a command line, and the paths that it names.
type Step struct {
	Call   *verb.Call
	Inputs []verb.Input
}

// Print writes the pipeline file that does the same. Each further input is a source that is named by its path.
func (c *Command) Print(out io.Writer) error {
	root := &node{kind: object}
	root.set("version", &node{kind: number, text: strconv.Itoa(Version)})
	transform := &node{kind: list}
	for _, s := range c.Steps {
		var with []string
		for _, input := range s.Inputs {
			source := &node{kind: object}
			source.set("inputs", listNode([]string{input.Name}, source.at))
			source.set("options", flagsNode(input.Reading.Flags))
			if root.get("source") == nil {
				root.set("source", source)
				continue
			}
			name := storage.WithoutPasswords(input.Name)
			for n := 2; root.get("sources", name) != nil; n++ {
				name = storage.WithoutPasswords(input.Name) + " " + strconv.Itoa(n)
			}
			root.within("sources").set(name, source)
			with = append(with, name)
		}
		flags := &node{kind: object}
		if with != nil {
			flags.set(withKey, listNode(with, flags.at))
		}
		if flags.items = append(flags.items, flagsNode(s.Call.Flags).items...); s.Call.Name() != "convert" || with != nil {
			entry := &node{kind: object}
			entry.set(s.Call.Name(), flags)
			transform.items = append(transform.items, entry)
		}
	}
	if transform.items != nil {
		root.set("transform", transform)
	}
	if c.Output != "" {
		root.within("sink").set("output", textNode(c.Output))
	}
	root.within("sink").set("options", flagsNode(c.Writing.Flags))
	if options := flagsNode(c.Running.Flags); options.items != nil {
		root.set("options", options)
	}
	return printEscaped(out, root)
}

// flagsNode returns the object of the flags that were given.
func flagsNode(flags *pflag.FlagSet) *node {
	n := &node{kind: object}
	for _, setting := range verb.Given(flags) {
		value, flag := listNode(setting.Values, n.at), flags.Lookup(setting.Flag)
		if _, isList := flag.Value.(pflag.SliceValue); !isList {
			if value = value.items[0]; kindOf(flag) != list {
				value.kind = kindOf(flag)
			}
		}
		n.set(setting.Flag, value)
	}
	return n
}
