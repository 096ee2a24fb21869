// Package pipeline turns pipeline files, which are Tessellate's and more, into jobs, and command lines into pipeline files.
package pipeline

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/verb"
)

// File is a pipeline, with the command line's values laid over it and its templates expanded.
type File struct {
	root   *node
	folder string
	// mainName is the first input as it was written, by which a verb may refer to the source.
	mainName string
	asked    map[spec.Query]*node
}

// Override is a value from the command line.
type Override struct {
	Flag   string
	Keys   []string // the way to it from the top of the file
	Values []string
	IsList bool
}

// Load reads a file's content. Its source's inputs and manifest, and its sink's output, start from the folder.
func Load(name, folder string, content []byte, overrides []Override) (*File, error) {
	root, err := parseDocument(name, content)
	if err != nil {
		return nil, err
	}
	f, shape := &File{root: root, folder: folder, asked: map[spec.Query]*node{}}, fileShape()
	if err := checkVersion(root.get("version")); err != nil {
		return nil, err
	}
	if err := shape.check(root, "the file", false); err != nil {
		return nil, err
	}
	t := newTemplates(root, folder)
	for _, path := range slices.Concat(root.get("source", "inputs").each(), []*node{root.get("source", "manifest"), root.get("sink", "output")}) {
		if path != nil {
			t.paths[path] = true
		}
	}
	if inputs := root.get("source", "inputs").each(); len(inputs) > 0 {
		f.mainName = inputs[0].text
	}
	for _, o := range overrides {
		delete(t.paths, o.layOver(root))
	}
	if lot := root.get("source", "manifestLot"); lot != nil && root.get("sink", "manifestLot") == nil && root.get("sink", "manifestTemplate") != nil {
		root.get("sink").set("manifestLot", &node{kind: text, text: "@{source.manifestLot}", at: lot.at})
	}
	for _, owner := range slices.Concat(root.get("sources").each(), []*node{root.get("source"), root.get("sink")}) {
		if err := layNamedSchema(owner.get("schema"), t); err != nil {
			return nil, err
		}
	}
	if err := root.walk(t.expand); err != nil {
		return nil, err
	}
	return f, shape.check(root, "the file", true)
}

func checkVersion(version *node) error {
	if n, err := strconv.Atoi(version.or("1")); err != nil || n < 1 {
		return version.errorf("the version must be a whole number from 1")
	} else if n > Version {
		return version.errorf("the file is of version %d, and this Tenon reads up to %d", n, Version).Hintf("install a later Tenon")
	}
	return nil
}

func (o Override) layOver(root *node) *node {
	at := diag.Place{Path: "--" + o.Flag}
	value := listNode(o.Values, at)
	if !o.IsList {
		value = value.items[0]
	}
	for _, key := range o.Keys[:len(o.Keys)-1] {
		root = root.within(key)
	}
	return root.set(o.Keys[len(o.Keys)-1], value)
}

// Print writes a file that does the same, with every default spelt out if all.
func (f *File) Print(out io.Writer, all bool) error {
	if shape := fileShape(); all {
		shape.addDefaults(f.root)
	}
	return printEscaped(out, f.root)
}

// printEscaped keeps whatever looks like a template from being taken for one.
func printEscaped(out io.Writer, root *node) error {
	_ = root.walk(func(n *node) error {
		n.text = strings.ReplaceAll(n.text, templateStart, "@{'@'}{")
		return nil
	})
	return root.print(out)
}

// SetRunning sets the flags for running that the file gives, and that are not set yet.
func (f *File) SetRunning(running *verb.Running) error {
	options := &node{items: slices.DeleteFunc(slices.Clone(f.root.get("options").each()), func(n *node) bool { return running.Flags.Changed(n.key) })}
	if err := setFlags(running.Flags, options); err != nil {
		return err
	}
	_, err := running.Settings()
	return err
}

// setFlags sets a flag for each member of an object. Text is read as on the command line, and a list's items as they are.
func setFlags(flags *pflag.FlagSet, options *node) (err error) {
	for _, n := range options.each() {
		if n.key == withKey {
			continue
		}
		if n.kind == list {
			err = verb.Setting{Flag: n.key, Values: texts(n)}.Apply(flags)
		} else {
			err = flags.Set(n.key, n.text)
		}
		if err != nil {
			return n.errorf("%q cannot be %s", n.key, n.appendFlat(nil))
		}
	}
	return nil
}

// texts returns the items of a list, or the one text that stands for it.
func texts(n *node) (all []string) {
	if n != nil && n.kind != list {
		return []string{n.text}
	}
	for _, item := range n.each() {
		all = append(all, item.text)
	}
	return all
}

// Show writes, as JSON, the formats, the protocols or the compressions that Tessellate's rules have for a source or a sink.
func Show(out io.Writer, what string, ofSink bool) error {
	topics := map[string][]string{"formats": formats, "protocols": protocols, "compression": compressions}
	shown, ok := topics[what]
	if !ok {
		return diag.Errorf(diag.UsageError, "there are formats, protocols and compression to show, and not %q", what)
	}
	shown = slices.DeleteFunc(slices.Clone(shown), func(name string) bool {
		return ofSink && slices.Contains([]string{"regex", "https", "http", "bzip2"}, name)
	})
	_, err := fmt.Fprintf(out, "%s\n", listNode(shown, diag.Place{}).appendFlat(nil))
	return err
}
