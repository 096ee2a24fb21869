package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/diag"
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
	at    diag.Place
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

func listNode(values []string, at diag.Place) *node {
	n := &node{kind: list, at: at}
	for _, value := range values {
		n.items = append(n.items, &node{kind: text, text: value, at: at})
	}
	return n
}

func (n *node) errorf(format string, args ...any) *diag.Error {
	err := diag.Errorf(diag.UsageError, format, args...)
	err.Asked = n.at
	return err
}

// blame gives an error the node's place, unless it has one.
func (n *node) blame(err error) error {
	if failure, ok := errors.AsType[*diag.Error](err); ok && failure.Asked == (diag.Place{}) {
		failure.Asked = n.at
	}
	return err
}

// walk visits the node and all that it holds, until visit fails.
func (n *node) walk(visit func(*node) error) error {
	err := visit(n)
	for i := 0; i < len(n.items) && err == nil; i++ {
		err = n.items[i].walk(visit)
	}
	return err
}
