package pipeline

import (
	"cmp"
	"io"
)

//go:generate sh -c "go run ../../../cmd/tenon run --print-json-schema > ../../../docs/pipeline.schema.json"

// WriteSchema writes the JSON Schema of pipeline files.
func WriteSchema(out io.Writer) error {
	file, schema := fileShape(), &node{kind: object}
	schema.set("$schema", textNode("https://json-schema.org/draft/2020-12/schema"))
	schema.set("title", textNode("Tenon pipeline"))
	schema.items = append(schema.items, file.schema().items...)
	schema.get("properties", "sources").set("additionalProperties", &node{kind: object}).set("$ref", textNode("#/properties/source"))
	return schema.print(out)
}

func (s *shape) schema() *node {
	n := &node{kind: object}
	if s.help != "" {
		n.set("description", textNode(s.help))
	}
	if s.orText {
		n.set("type", listNode([]string{string(text), string(s.kind)}, n.at))
	} else if s.kind != anything {
		n.set("type", textNode(string(s.kind)))
	}
	if s.choices != nil {
		n.set("enum", listNode(s.choices, n.at))
	}
	if s.usual != "" {
		n.set("default", s.usualNode())
	}
	for _, member := range s.members {
		n.within("properties").set(member.key, member.schema())
	}
	if s.single {
		n.set("minProperties", &node{kind: number, text: "1"})
		n.set("maxProperties", &node{kind: number, text: "1"})
	}
	if s.each != nil {
		n.set(cmp.Or(map[kind]string{list: "items"}[s.kind], "additionalProperties"), s.each.schema())
	} else if s.kind == object {
		n.set("additionalProperties", &node{kind: boolean, text: "false"})
	}
	return n
}
