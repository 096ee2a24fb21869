package pipeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// kind is a kind of JSON value, by its name in JSON Schema.
type kind string

const (
	text     kind = "string"
	number   kind = "number"
	boolean  kind = "boolean"
	list     kind = "array"
	object   kind = "object"
	anything kind = ""
)

// node is a JSON value that knows where it was written. A nil node is one that is absent, and has no members.
type node struct {
	kind  kind
	key   string  // if it is a member of an object
	text  string  // of a value that has no items
	items []*node // of a list or an object
	at    column.Place
}

func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		at := slices.IndexFunc(n.each(), func(member *node) bool { return member.key == key })
		if at < 0 {
			return nil
		}
		n = n.items[at]
	}
	return n
}

func (n *node) each() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

func (n *node) keys() (keys []string) {
	for _, member := range n.each() {
		keys = append(keys, member.key)
	}
	return keys
}

// or returns the node's text, or the usual one if it is absent.
func (n *node) or(usual string) string {
	if n == nil {
		return usual
	}
	return n.text
}

func (n *node) is(usual bool) bool { return n.or(fmt.Sprint(usual)) == "true" }

// set gives an object a member, or replaces the one that has its key.
func (n *node) set(key string, member *node) *node {
	member.key = key
	if old := n.get(key); old != nil {
		*old = *member
		return old
	}
	n.items = append(n.items, member)
	return member
}

// within returns an object's member that is an object too, which it adds if need be.
func (n *node) within(key string) *node {
	if member := n.get(key); member != nil {
		return member
	}
	return n.set(key, &node{kind: object, at: n.at})
}

func (n *node) remove(key string) {
	n.items = slices.DeleteFunc(n.items, func(member *node) bool { return member.key == key })
}

func textNode(value string) *node { return &node{kind: text, text: value} }

func listNode(values []string, at column.Place) *node {
	n := &node{kind: list, at: at}
	for _, value := range values {
		n.items = append(n.items, &node{kind: text, text: value, at: at})
	}
	return n
}

func (n *node) errorf(format string, args ...any) *spec.Error {
	err := spec.Errorf(spec.UsageError, format, args...)
	err.Asked = n.at
	return err
}

// blame gives an error the node's place, unless it has one.
func (n *node) blame(err error) error {
	if failure, ok := errors.AsType[*spec.Error](err); ok && failure.Asked == (column.Place{}) {
		failure.Asked = n.at
	}
	return err
}

// blankComments returns a copy of text with spaces for its comments, so that every offset and line stays as it was.
func blankComments(text []byte) []byte {
	text = bytes.Clone(text)
	for at, inString := 0, false; at < len(text); at++ {
		rest, size := text[at:], 0
		switch {
		case inString && rest[0] == '\\':
			at++
		case inString || rest[0] == '"':
			inString = inString != (rest[0] == '"')
		case rest[0] == '#' || bytes.HasPrefix(rest, []byte("//")):
			line, _, _ := bytes.Cut(rest, []byte{'\n'})
			size = len(line)
		case bytes.HasPrefix(rest, []byte("/*")) && bytes.Contains(rest[2:], []byte("*/")):
			size = bytes.Index(rest[2:], []byte("*/")) + len("/**/")
		}
		for i := range size {
			if rest[i] != '\n' {
				rest[i] = ' '
			}
		}
	}
	return text
}

// parser reads JSON that is known to be well formed.
type parser struct {
	*json.Decoder
	text    []byte
	place   column.Place
	counted int // the bytes whose lines are in place
}

func (p *parser) placeOf(offset int64) column.Place {
	p.place.Line += int64(bytes.Count(p.text[p.counted:offset], []byte{'\n'}))
	p.counted = int(offset)
	return p.place
}

// parseDocument reads one JSON value, which may have comments. A member that is null is left out.
func parseDocument(name string, content []byte) (*node, error) {
	content = blankComments(bytes.TrimPrefix(content, []byte("\ufeff")))
	p := &parser{Decoder: json.NewDecoder(bytes.NewReader(content)), text: content, place: column.Place{Path: name, Line: 1}}
	if name == "" { // there is no file to point into
		p.place.Line = 0
	}
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); ok {
		return nil, (&node{at: p.placeOf(max(fault.Offset-1, 0))}).errorf("this is not JSON: %v", fault)
	}
	if !utf8.Valid(content) { // which the decoder would replace
		return nil, (&node{at: p.placeOf(int64(firstNotUTF8(content)))}).errorf("this is not UTF-8").Hintf("save the file as UTF-8")
	}
	p.UseNumber()
	return p.value()
}

func firstNotUTF8(text []byte) (at int) {
	for {
		c, size := utf8.DecodeRune(text[at:])
		if c == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func (p *parser) value() (*node, error) {
	token, err := p.Token()
	n := &node{text: fmt.Sprint(token), at: p.placeOf(p.InputOffset())}
	switch token.(type) {
	case string:
		n.kind = text
	case json.Number:
		n.kind = number
	case bool:
		n.kind = boolean
	case json.Delim:
		n.kind, n.text = map[string]kind{"[": list, "{": object}[n.text], ""
		err = p.items(n)
	}
	return n, err
}

func (p *parser) items(n *node) error {
	seen := map[string]bool{}
	for p.More() {
		item, err := p.value()
		if key := item; err == nil && n.kind == object {
			if seen[key.text] {
				return key.errorf("the key %q is given twice", key.text)
			}
			if item, err = p.value(); err == nil {
				seen[key.text], item.key, item.at = true, key.text, key.at
			}
		}
		if err != nil {
			return err
		}
		if item.kind != anything || n.kind == list {
			n.items = append(n.items, item)
		}
	}
	_, err := p.Token()
	return err
}

// print writes the node as JSON. What fits a line takes one.
func (n *node) print(out io.Writer) error {
	_, err := out.Write(append(n.appendJSON(nil, ""), '\n'))
	return err
}

func (n *node) appendJSON(dst []byte, indent string) []byte {
	const lineWidth = 100
	if flat := n.appendFlat(nil); len(n.items) == 0 || indent != "" && len(indent)+len(n.key)+len(flat) <= lineWidth {
		return append(dst, flat...)
	}
	return n.appendItems(dst, "\n"+indent+"  ", "\n"+indent, func(dst []byte, item *node) []byte { return item.appendJSON(dst, indent+"  ") })
}

func (n *node) appendFlat(dst []byte) []byte {
	switch n.kind {
	case text:
		return column.AppendJSONString(dst, []byte(n.text))
	case list, object:
		return n.appendItems(dst, "", "", func(dst []byte, item *node) []byte { return item.appendFlat(dst) })
	case anything:
		return append(dst, "null"...)
	}
	return append(dst, n.text...)
}

func (n *node) appendItems(dst []byte, beforeEach, beforeEnd string, appendItem func([]byte, *node) []byte) []byte {
	brackets := map[kind]string{list: "[]", object: "{}"}[n.kind]
	dst = append(dst, brackets[0])
	for i, item := range n.items {
		if i > 0 {
			dst = append(append(dst, ','), cmp.Or(beforeEach, " ")...)
		} else {
			dst = append(dst, beforeEach...)
		}
		if n.kind == object {
			dst = append(column.AppendJSONString(dst, []byte(item.key)), ": "...)
		}
		dst = appendItem(dst, item)
	}
	return append(append(dst, beforeEnd...), brackets[1])
}

// walk visits the node and all that it holds, until visit fails.
func (n *node) walk(visit func(*node) error) error {
	err := visit(n)
	for i := 0; i < len(n.items) && err == nil; i++ {
		err = n.items[i].walk(visit)
	}
	return err
}
