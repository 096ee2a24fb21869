package column

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
)

// This file reads back what AppendJSON writes. Its functions are given only valid JSON, without outer space.

const jsonSpace = " \t\r\n"

func noMember(name string) error { return fmt.Errorf("the type has no place for the member %q", name) }

// readJSON returns text as values of the shape of c.To, in which all that is flat, but binary, is still text.
func (c *Caster) readJSON(src *Vector) (*Vector, *CellError) {
	shape := c.To.Replace(func(flat Type) Type {
		if flat.Kind == Binary {
			return Of(Binary)
		}
		return Of(Text)
	})
	rows, row := emptied(c.nested.rows, shape), emptied(c.nested.row, shape)
	c.nested.rows, c.nested.row = rows, row
	for i := range src.Len {
		var err error
		row.Reset()
		switch c.text = AppendText(c.text[:0], src, i); {
		case len(c.text) == 0:
			row.Null()
		case !json.Valid(c.text) || !utf8.Valid(c.text):
			err = errors.New("it is not JSON")
		default:
			err = row.json(bytes.Trim(c.text, jsonSpace))
		}
		switch {
		case err == nil:
			rows.Row(row.Finish(), 0)
		case c.NullOnFailure:
			rows.Null()
		default:
			return nil, c.misfit(src, i, diag.MessageOf(err))
		}
	}
	return rows.Finish(), nil
}

// json appends a value. A failure may leave a part of it.
func (a *Appender) json(value []byte) error {
	switch kind := a.vector.Type.Kind; {
	case value[0] == 'n':
		a.Null()
		return nil
	case !kind.IsNested():
		return a.jsonText(value)
	case kind == List && value[0] != '[':
		return errors.New("a list is written in [ ]")
	case kind != List && value[0] != '{':
		return errors.New("a struct or a map is written in { }")
	case kind == Struct:
		return a.jsonStruct(value)
	}
	for name, item := range JSONItems(value) {
		if err := a.children[0].jsonElement(name, item); err != nil {
			return err
		}
	}
	a.Close()
	return nil
}

// jsonElement appends an element of a list or, with a key, an entry of a map.
func (a *Appender) jsonElement(key, value []byte) error {
	if key == nil {
		return a.json(value)
	}
	if err := a.children[0].json(key); err != nil {
		return err
	}
	a.Close()
	return a.children[1].json(value)
}

func (a *Appender) jsonStruct(object []byte) error {
	taken := make([]bool, len(a.children))
	for quoted, item := range JSONItems(object) {
		name, err := unquoteJSON(quoted)
		if err != nil {
			return err
		}
		if at := takeMember(a.vector.Type.Fields, taken, string(name)); at >= 0 {
			err = a.children[at].json(item)
		} else if item[0] != 'n' {
			err = noMember(string(name))
		}
		if err != nil {
			return err
		}
	}
	for i, member := range a.children {
		if !taken[i] {
			member.Null()
		}
	}
	a.Close()
	return nil
}

func (a *Appender) jsonText(value []byte) error {
	text, err := unquoteJSON(value)
	if err == nil && a.vector.Type.Kind == Binary {
		text, err = base64.StdEncoding.AppendDecode(nil, text)
	}
	a.Bytes(text)
	return err
}

// unquoteJSON returns the text of a string, and any other value as it is.
func unquoteJSON(value []byte) ([]byte, error) {
	if value[0] != '"' {
		return value, nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1], nil
	}
	text := AppendUnquotedJSON(nil, value)
	if !utf8.Valid(text) {
		return text, errors.New("a string has half of a surrogate pair")
	}
	return text, nil
}
