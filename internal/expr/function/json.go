package function

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

func jsons() []Function {
	return []Function{
		{Usage: "json_extract(x, path)", Takes: of(Text), Gives: TextOrEmpty, Prepare: extractJSON(false),
			Doc: "The JSON at a path such as `'$.items[0].\"unit price\"'`, `'$[-1]'`, `'/items/0'` or `'name'`; null if there is none"},
		{Usage: "json_extract_string(x, path)", Takes: of(Text), Gives: TextOrEmpty, Prepare: extractJSON(true), Doc: "The same, with a string out of its quotes, and null for `null`"},
	}
}

// step leads into an object by a name, or into an array by an index, which counts from the end if it is negative.
type step struct {
	name              string
	index             int
	hasName, hasIndex bool
}

var pathStep = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\."([^"]*)"|\.([^."\[*]+)|\[#?(-?[0-9]{1,9})\])`)
})

// parsePath reads JSONPath without wildcards, a JSON Pointer, or one name.
func parsePath(path string) (steps []step, ok bool) {
	if pointer, ok := strings.CutPrefix(path, "/"); ok {
		for name := range strings.SplitSeq(pointer, "/") {
			index, err := strconv.Atoi(name)
			steps = append(steps, step{strings.NewReplacer("~1", "/", "~0", "~").Replace(name), index, true, err == nil && index >= 0})
		}
		return steps, true
	}
	rest, ok := strings.CutPrefix(path, "$")
	if !ok {
		return []step{{name: path, hasName: true}}, true
	}
	for rest != "" {
		parts := pathStep().FindStringSubmatch(rest)
		if parts == nil {
			return nil, false
		}
		index, err := strconv.Atoi(parts[3])
		steps, rest = append(steps, step{cmp.Or(parts[1], parts[2]), index, err != nil, err == nil}), rest[len(parts[0]):]
	}
	return steps, true
}

// into returns a part of a valid value, or nil.
func (s step) into(value []byte, scratch *[]byte) []byte {
	switch index := s.index; {
	case value[0] == '{' && s.hasName:
		for name, item := range column.JSONItems(value) {
			if *scratch = column.AppendUnquotedJSON((*scratch)[:0], name); string(*scratch) == s.name {
				return item
			}
		}
	case value[0] == '[' && s.hasIndex:
		if index < 0 {
			for range column.JSONItems(value) {
				index++
			}
		}
		for _, item := range column.JSONItems(value) {
			if index == 0 {
				return item
			}
			index--
		}
	}
	return nil
}

func extractJSON(unquoted bool) func(*Call) error {
	return func(c *Call) error {
		steps, ok := parsePath(string(c.Args[1].Constant))
		if !ok || c.Args[1].Constant == nil || c.Args[1].Type.Kind.IsNumber() {
			return c.Args[1].Errorf("expected a path such as '$.items[0].name', with no wildcard, and the same for every row")
		}
		c.Each = func(r *eval.Row) error {
			value := bytes.TrimSpace(r.Text(0))
			if !json.Valid(value) {
				if column.MarkOf(value) != 0 {
					return r.SetNull()
				}
				return eval.BadText{Problem: "is not JSON"}
			}
			for i := 0; i < len(steps) && value != nil; i++ {
				value = steps[i].into(value, &r.Scratch)
			}
			switch {
			case value == nil, unquoted && string(value) == "null":
				return r.SetNull()
			case unquoted && value[0] == '"':
				return r.SetAppended(column.AppendUnquotedJSON(r.Buffer(), value))
			}
			compact := bytes.NewBuffer(r.Buffer())
			if err := json.Compact(compact, value); err != nil {
				return err
			}
			return r.SetAppended(compact.Bytes())
		}
		return nil
	}
}
