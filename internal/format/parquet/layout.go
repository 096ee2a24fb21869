package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// checkFields refuses the columns that have no layout.
func checkFields(schema column.Schema) error {
	for _, f := range schema {
		if problem := structProblem(f.Type); problem != "" {
			return &diag.Error{Kind: diag.DataError, Column: f.Name, Problem: diag.Textf("%s, which Parquet does not allow", problem), Hint: "leave the column out, or cast it with ::text"}
		}
	}
	return format.CheckNames(title, schema)
}

func structProblem(t column.Type) string {
	switch {
	case t.Kind != column.Struct:
	case len(t.Fields) == 0:
		return "it has a struct without members"
	case format.CheckNames(title, t.Fields) != nil:
		return "it has a struct whose members' names are repeated or are not UTF-8"
	}
	for _, f := range t.Fields {
		if problem := structProblem(f.Type); problem != "" {
			return problem
		}
	}
	return ""
}

// leafPath leads from a column's vector to one of the flat vectors within it.
type leafPath struct {
	Type   column.Type
	column int
	steps  []int    // which child to take, at each depth
	names  []string // of the elements on the way
}

// layout is how columns are written: lists and maps in three levels, and everything optional but the keys of maps.
type layout struct {
	elements []meta.SchemaElement
	leaves   []leafPath
}

func layOut(schema column.Schema) *layout {
	l := &layout{elements: []meta.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(schema)))}}}
	for i, f := range schema {
		l.add(f.Name, f.Type.Declared(), meta.Optional, leafPath{column: i})
	}
	return l
}

func (p leafPath) child(i int) leafPath {
	p.steps = append(slices.Clip(p.steps), i)
	return p
}

func (l *layout) add(name string, t column.Type, repetition meta.FieldRepetitionType, path leafPath) {
	path.names = append(slices.Clip(path.names), name)
	e := groupElement(name, len(t.Fields))
	switch t.Kind {
	case column.Struct:
	case column.List:
		e.ConvertedType, e.LogicalType.Value = thrift.New(deprecated.List), &meta.ListType{}
	case column.Map:
		e.ConvertedType, e.LogicalType.Value = thrift.New(deprecated.Map), &meta.MapType{}
	default:
		e, path.Type = leafElement(name, t), t
		l.leaves = append(l.leaves, path)
	}
	e.RepetitionType = thrift.New(repetition)
	l.elements = append(l.elements, e)
	switch t.Kind {
	case column.Struct:
		for i, member := range t.Fields {
			l.add(member.Name, member.Type, meta.Optional, path.child(i))
		}
	case column.List:
		l.elements, path.names = append(l.elements, groupElement("list", 1)), append(path.names, "list")
		l.add("element", t.Element(), meta.Optional, path.child(0))
	case column.Map:
		l.elements, path.names = append(l.elements, groupElement("key_value", 2)), append(path.names, "key_value")
		l.add("key", t.Element().Fields[0].Type, meta.Required, path.child(0).child(0))
		l.add("value", t.Element().Fields[1].Type, meta.Optional, path.child(0).child(1))
	}
}

// groupElement describes a repeated group.
func groupElement(name string, children int) meta.SchemaElement {
	return meta.SchemaElement{Name: name, NumChildren: thrift.New(int32(children)), RepetitionType: thrift.New(meta.Repeated)}
}
