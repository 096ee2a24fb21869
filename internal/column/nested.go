package column

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// MaxDepth is how deeply types may nest.
const MaxDepth = 64

// ListOf returns the type of lists of element.
func ListOf(element Type) Type { return Type{Kind: List, Fields: []Field{{"element", element}}} }

// StructOf returns the type of structs of members.
func StructOf(members ...Field) Type { return Type{Kind: Struct, Fields: members} }

// MapOf returns the type of maps.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{"entries", StructOf(Field{"key", key}, Field{"value", value})}}}
}

// Element returns the type of a list's elements, or of a map's entries.
func (t Type) Element() Type { return t.Fields[0].Type }

// Contains reports whether the type, or any within it, is of a kind that passes the test.
func (t Type) Contains(test func(Kind) bool) bool {
	return test(t.Kind) || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Contains(test) })
}

// Replace returns the type with each flat type in it replaced.
func (t Type) Replace(flat func(Type) Type) Type {
	if !t.Kind.IsNested() {
		return flat(t)
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = t.Fields[i].Type.Replace(flat)
	}
	return t
}

// Declared returns the type with untyped text as text by declaration.
func (t Type) Declared() Type {
	return t.Replace(func(flat Type) Type {
		if flat.Kind == Text {
			return Of(String)
		}
		return flat
	})
}

// Zip returns a struct of type t whose members are the given vectors, of n rows.
func Zip(t Type, members []*Vector, n int) *Vector {
	return &Vector{Type: t, Len: n, Children: members}
}

// Elements returns the rows of Children[0] that row i of a list or a map holds.
func (v *Vector) Elements(i int) (from, to int) {
	if v.IsNull(i) {
		return 0, 0
	}
	span := Values[Span](v)[i]
	return int(span.Start), int(span.Start + span.Len)
}

func (t Type) nestedParameters() (parameters []string) {
	if t.Kind == Map {
		return []string{t.Element().Fields[0].Type.String(), t.Element().Fields[1].Type.String()}
	}
	if t.Kind == List {
		return []string{t.Element().String()}
	}
	for _, member := range t.Fields {
		name := member.Name
		if name == "" || strings.ContainsFunc(name, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
			name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		parameters = append(parameters, name+":"+member.Type.String())
	}
	return parameters
}

// SplitOutside splits text at each separator that is outside brackets and double quotes.
func SplitOutside(text string, separator rune) (items []string) {
	depth, start, quoted := 0, 0, false
	for i, c := range text {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth <= 0:
			items, start = append(items, text[start:i]), i+1
		}
	}
	return append(items, text[start:])
}

// parseNested reads what is in the brackets of a list, a struct or a map.
func parseNested(kind Kind, inner string, depth int) (Type, error) {
	if depth == MaxDepth {
		return Type{}, fmt.Errorf("a type may nest at most %d deep", MaxDepth)
	}
	var fields []Field
	for _, item := range SplitOutside(inner, ',') {
		var name string
		if parts := SplitOutside(item, ':'); kind == Struct && len(parts) == 2 {
			if name, item = strings.TrimSpace(parts[0]), parts[1]; len(name) > 1 && name[0] == '"' {
				name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
			}
		} else if kind == Struct {
			return Type{}, errors.New("a struct's members have names and types, as in struct(id:int64,name:text)")
		}
		t, err := parseType(item, depth+1)
		if err != nil {
			return t, err
		}
		fields = append(fields, Field{name, t})
	}
	switch {
	case kind == Struct:
		return StructOf(fields...), nil
	case kind == List && len(fields) == 1:
		return ListOf(fields[0].Type), nil
	case kind == Map && len(fields) == 2:
		return MapOf(fields[0].Type, fields[1].Type), nil
	}
	return Type{}, errors.New("a list has one type and a map two, as in list(int64) and map(text,int64)")
}

// Flats returns the types within the schema that are not nested, in order, for the caller to read or change.
func (s Schema) Flats() (flats []*Type) {
	for i := range s {
		if t := &s[i].Type; t.Kind.IsNested() {
			flats = append(flats, Schema(t.Fields).Flats()...)
		} else {
			flats = append(flats, t)
		}
	}
	return flats
}
