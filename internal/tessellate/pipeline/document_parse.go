package pipeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon/internal/diag"
)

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
	place   diag.Place
	counted int // the bytes whose lines are in place
}

func (p *parser) placeOf(offset int64) diag.Place {
	p.place.Line += int64(bytes.Count(p.text[p.counted:offset], []byte{'\n'}))
	p.counted = int(offset)
	return p.place
}

// parseDocument reads one JSON value, which may have comments. A member that is null is left out.
func parseDocument(name string, content []byte) (*node, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	content = blankComments(content)
	p := &parser{Decoder: json.NewDecoder(bytes.NewReader(content)), text: content, place: diag.Place{Path: name, Line: 1}}
	if name == "" { // there is no file to point into
		p.place.Line = 0
	}
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); ok {
		return nil, (&node{at: p.placeOf(max(fault.Offset-1, 0))}).errorf("this is not JSON: %v", fault)
	}
	if _, at, err := transform.Bytes(encoding.UTF8Validator, content); err != nil { // which the decoder would replace
		return nil, (&node{at: p.placeOf(int64(at))}).errorf("this is not UTF-8").Hintf("save the file as UTF-8")
	}
	p.UseNumber()
	return p.value()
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
