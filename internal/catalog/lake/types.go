package lake

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/internal/column"
)

// logType is a type in either kind of log: a name, or a struct, a list or a map.
type logType struct {
	name   string
	Type   string
	Fields []logField
	// These are Delta Lake's,
	ElementType, KeyType, ValueType *logType
	// and these Iceberg's.
	Element, Key, Value *logType
	SchemaID            int `json:"schema-id"`
}

type logField struct {
	ID       int32
	Name     string
	Type     logType
	Initial  json.RawMessage `json:"initial-default"`
	Metadata struct {
		ID   int32  `json:"delta.columnMapping.id"`
		Name string `json:"delta.columnMapping.physicalName"`
	}
}

func (t *logType) UnmarshalJSON(text []byte) error {
	type plain logType
	if text[0] == '"' {
		return json.Unmarshal(text, &t.name)
	}
	return json.Unmarshal(text, (*plain)(t))
}

var commonTypes = map[string]string{
	"boolean": "bool", "long": "int64", "float": "float32", "double": "float64", "string": "text", "binary": "binary", "date": "date",
}

var deltaTypes = map[string]string{
	"byte": "int8", "short": "int16", "integer": "int32", "timestamp": "timestamp(us,utc)", "timestamp_ntz": "timestamp(us)", "void": "null",
}

var icebergTypes = map[string]string{
	"int": "int32", "time": "time(us)", "timestamp": "timestamp(us)", "timestamptz": "timestamp(us,utc)", "uuid": "uuid", "fixed": "binary",
	"timestamp_ns": "timestamp(ns)", "timestamptz_ns": "timestamp(ns,utc)", "unknown": "null",
}

// describer turns a log's types into fields.
type describer struct {
	reader
	types map[string]string
	// mapped says that the names in files are Delta Lake's physical ones.
	mapped bool
}

func (d describer) fieldsOf(list []logField) (fields []field, _ error) {
	for _, member := range list {
		f, err := d.fieldOf(member.Name, &member.Type)
		if err != nil {
			return nil, err
		}
		if f.id, f.names, f.initial = member.ID, []string{member.Name}, textOf(member.Initial); d.mapped {
			f.id, f.names[0] = member.Metadata.ID, cmp.Or(member.Metadata.Name, member.Name)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func (d describer) fieldOf(name string, t *logType) (f field, err error) {
	if f.Name = name; t == nil {
		return f, d.damaged(d.root, "a type is missing")
	}
	switch t.Type {
	case "struct":
		f.fields, err = d.fieldsOf(t.Fields)
		f.Type = column.StructOf(schemaOf(f.fields)...)
	case "array", "list":
		element, err := d.fieldOf(name, cmp.Or(t.ElementType, t.Element))
		f.fields, f.Type = []field{element}, column.ListOf(element.Type)
		return f, err
	case "map":
		keys, keyErr := d.fieldOf(name, cmp.Or(t.KeyType, t.Key))
		values, err := d.fieldOf(name, cmp.Or(t.ValueType, t.Value))
		f.Type = column.MapOf(keys.Type, values.Type)
		f.fields = []field{{Field: f.Type.Fields[0], fields: []field{keys, values}}}
		return f, cmp.Or(keyErr, err)
	default:
		own, _, _ := strings.Cut(t.name, "[")
		if own = cmp.Or(commonTypes[own], d.types[own]); strings.HasPrefix(t.name, "decimal(") {
			own = strings.ReplaceAll(t.name, " ", "")
		}
		if f.Type, err = column.ParseType(own); own == "null" {
			return f, nil
		} else if err != nil {
			return f, d.lacks("the type %s, in the column %q", cmp.Or(t.name, t.Type), name)
		}
	}
	return f, err
}
