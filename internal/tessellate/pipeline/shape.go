package pipeline

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// shape is what a value of a pipeline file may be.
type shape struct {
	key, help string
	kind      kind
	usual     string   // the default, as JSON
	choices   []string // if not nil, all that text may be
	members   []shape  // of an object whose keys are fixed
	each      *shape   // of a list, or an object with any keys
	orText    bool     // text will do in place of the list or the object
	single    bool     // the object has exactly one of its members
}

func (s *shape) member(key string) *shape {
	if at := slices.IndexFunc(s.members, func(member shape) bool { return member.key == key }); at >= 0 {
		return &s.members[at]
	}
	return s.each
}

var kindNames = map[kind]string{text: "text", number: "a number", boolean: "true or false", list: "a list", object: "an object", anything: "null"}

// check refuses a value of another shape. Text may spell a number or a boolean, since only text can hold a template,
// and until that is expanded it is not looked into.
func (s *shape) check(n *node, name string, expanded bool) error {
	isScalar := n.kind == text || n.kind == number || n.kind == boolean
	switch {
	case s.kind == anything, s.orText && n.kind == text, isScalar && (s.kind == text && s.choices == nil || s.kind == list && s.orText):
		return nil
	case n.kind == text && !expanded && s.kind != list && s.kind != object:
		return nil
	case n.kind == text && s.kind == text:
		return s.checkChoice(n)
	case n.kind == text && (s.kind == boolean && (n.text == "true" || n.text == "false") || s.kind == number && json.Valid([]byte(n.text))):
		return nil
	case n.kind != s.kind:
		return n.errorf("%s must be %s, and not %s", name, kindNames[s.kind], strings.TrimSpace(kindNames[n.kind]+" "+quoted(n)))
	case s.single && len(n.items) != 1:
		return n.errorf("%s must name one verb, and names %d", name, len(n.items)).Hintf(`write each as an entry of its own, such as {"sort": {"by": "day"}}`)
	}
	for _, item := range n.items {
		of := s.member(item.key)
		if of == nil {
			return s.unknownKey(item, name)
		}
		itemName := "an entry of " + name
		if n.kind == object {
			itemName = diag.Quote(item.key)
		}
		if err := of.check(item, itemName, expanded); err != nil {
			return err
		}
	}
	return nil
}

func quoted(n *node) string {
	if n.kind == text {
		return diag.Quote(n.text)
	}
	return ""
}

func (s *shape) checkChoice(n *node) error {
	if slices.Contains(s.choices, n.text) {
		return nil
	}
	return n.errorf("%q takes %s, and not %q", s.key, diag.List(s.choices), n.text).Hintf("%s", diag.Closest(n.text, s.choices))
}

func (s *shape) unknownKey(n *node, owner string) error {
	var keys []string
	for _, member := range s.members {
		keys = append(keys, member.key)
	}
	if s.single {
		return n.errorf("%q is not a verb", n.key).Hintf("%s", diag.Closest(n.key, keys))
	}
	return n.errorf("%q is not a key of %s", n.key, owner).Hintf("%s", diag.Closest(n.key, keys))
}

// addDefaults gives a node every member that it lacks and that has a default, but for those that its options rule out.
func (s *shape) addDefaults(n *node) {
	for _, member := range s.members {
		switch ruledOut := n.get("options") != nil && slices.Contains(tessellateKeys, member.key); {
		case ruledOut || n.get(member.key) != nil:
		case member.usual != "":
			n.set(member.key, member.usualNode())
		case slices.Contains([]string{"sink", "schema", "filename"}, member.key) && !s.single:
			n.within(member.key)
		}
	}
	for _, item := range n.items {
		if of := s.member(item.key); of != nil && item.kind == of.kind {
			of.addDefaults(item)
		}
	}
}

func (s *shape) usualNode() *node {
	n, _ := parseDocument("", []byte(s.usual)) // the JSON Schema's test sees to that
	return n
}
