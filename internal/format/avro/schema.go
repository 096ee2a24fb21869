package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// object is a JSON object of a schema.
type object = map[string]any

// primitive is a type that needs no definition.
type primitive struct {
	name string
	wire wire
	size int
	kind column.Kind
}

var primitives = []primitive{
	{"null", wireNull, 0, column.Null}, {"boolean", wireBoolean, 1, column.Bool},
	{"int", wireInt, 0, column.Int32}, {"long", wireLong, 0, column.Int64},
	{"float", wireFloat, 4, column.Float32}, {"double", wireDouble, 8, column.Float64},
	{"bytes", wireBytes, 0, column.Binary}, {"string", wireString, 0, column.String},
}

// primitiveNamed returns a new node, or nil if there is no such primitive.
func primitiveNamed(name string) *node {
	for _, p := range primitives {
		if p.name == name {
			n := &node{wire: p.wire, name: name, size: p.size, empty: p.wire == wireNull}
			n.setFlat(column.Of(p.kind))
			return n
		}
	}
	return nil
}

// parseSchema returns the record that a row is. Any other type becomes the one field of such a record.
func parseSchema(text []byte) (*node, error) {
	var schema any
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	p := parser{named: map[string]*node{}, unfinished: map[*node]bool{}}
	row, err := p.parse(schema, "")
	if err != nil || row.wire == wireRecord {
		return row, err
	}
	row = &node{wire: wireRecord, children: []*node{row}, names: []string{"value"}}
	row.closeRecord()
	return row, nil
}

// parser knows the types that a schema has named so far. It ignores all that does not bear on a file's values, such as
// defaults and the spelling of names, which many writers get wrong.
type parser struct {
	named      map[string]*node // by full name
	unfinished map[*node]bool   // records whose fields are being parsed
}

func (p *parser) parse(schema any, namespace string) (*node, error) {
	switch schema := schema.(type) {
	case string:
		return p.lookUp(schema, namespace)
	case object:
		return p.parseObject(schema, namespace)
	case []any:
		branches := make([]*node, len(schema))
		for i, branch := range schema {
			var err error
			if branches[i], err = p.parse(branch, namespace); err != nil {
				return nil, err
			}
		}
		return unionOf(branches), nil
	}
	return nil, errors.New("a type is missing")
}

func (p *parser) lookUp(name, namespace string) (*node, error) {
	n := primitiveNamed(name)
	if n == nil {
		n = p.named[fullName(name, namespace)]
	}
	if n == nil {
		n = p.named[name]
	}
	if n == nil {
		return nil, fmt.Errorf("%s is not a type", diag.Quote(name))
	}
	if p.unfinished[n] {
		n = &node{wire: wireRecord, name: n.name, children: []*node{n}}
		n.refuse(fmt.Sprintf("the Avro type %s is recursive, and Tenon has no recursive types", diag.Quote(name)))
	}
	return n, nil
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func (p *parser) parseObject(schema object, namespace string) (*node, error) {
	kind, _ := schema["type"].(string)
	switch kind {
	case "record", "error":
		return p.parseRecord(schema, namespace)
	case "enum":
		return p.parseEnum(schema, namespace)
	case "fixed":
		return p.parseFixed(schema, namespace)
	case "array":
		item, err := p.parse(schema["items"], namespace)
		if err != nil {
			return nil, err
		}
		if schema[typeProperty] == "map" && len(item.names) == 2 && item.children[0].wire != wireUnion {
			return mapOf(item.children[0], item.children[1]), nil
		}
		return arrayOf(item), nil
	case "map":
		value, err := p.parse(schema["values"], namespace)
		if err != nil {
			return nil, err
		}
		return mapOf(primitiveNamed("string"), value), nil
	}
	if n := primitiveNamed(kind); n != nil {
		n.annotate(schema)
		return n, nil
	}
	return p.parse(schema["type"], namespace)
}

// define returns a new named type, and the namespace of the types within it.
func (p *parser) define(w wire, schema object, namespace string) (*node, string) {
	name, _ := schema["name"].(string)
	if own, ok := schema["namespace"].(string); ok {
		namespace = own
	}
	name = fullName(name, namespace)
	dot := strings.LastIndexByte(name, '.')
	p.named[name] = &node{wire: w, name: name[dot+1:]}
	return p.named[name], name[:max(dot, 0)]
}

func (p *parser) parseRecord(schema object, namespace string) (*node, error) {
	n, namespace := p.define(wireRecord, schema, namespace)
	fields, ok := schema["fields"].([]any)
	if !ok {
		return nil, fmt.Errorf("record %s has no list of fields", diag.Quote(n.name))
	}
	p.unfinished[n] = true
	for _, item := range fields {
		field, _ := item.(object)
		name, ok := field["name"].(string)
		if !ok {
			return nil, fmt.Errorf("a field of record %s has no name", diag.Quote(n.name))
		}
		child, err := p.parse(field["type"], namespace)
		if err != nil {
			return nil, err
		}
		n.children, n.names = append(n.children, child), append(n.names, name)
	}
	delete(p.unfinished, n)
	n.closeRecord()
	return n, nil
}

func (p *parser) parseEnum(schema object, namespace string) (*node, error) {
	n, _ := p.define(wireEnum, schema, namespace)
	items, ok := schema["symbols"].([]any)
	symbols := make([]string, len(items))
	for i := 0; i < len(items) && ok; i++ {
		symbols[i], ok = items[i].(string)
	}
	if !ok {
		return nil, fmt.Errorf("enum %s has no list of symbols", diag.Quote(n.name))
	}
	n.symbols = column.TextVector(symbols)
	n.setFlat(column.Of(column.String))
	return n, nil
}

func (p *parser) parseFixed(schema object, namespace string) (*node, error) {
	n, _ := p.define(wireFixed, schema, namespace)
	size, ok := count(schema["size"])
	if !ok || size > format.MaxCellBytes {
		return nil, fmt.Errorf("fixed %s has no size that a value may have", diag.Quote(n.name))
	}
	n.size, n.empty = size, size == 0
	n.setFlat(column.Type{Kind: column.Binary, Size: int32(size)})
	n.annotate(schema)
	return n, nil
}

// count reads a JSON number that is whole and not negative.
func count(value any) (int, bool) {
	number, ok := value.(float64)
	if !ok || number < 0 || number > math.MaxInt32 || number != math.Trunc(number) {
		return 0, false
	}
	return int(number), true
}
