package parquet

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/calendar"
)

// element is a node of a file's schema.
type element struct {
	*meta.SchemaElement
	children      []*element
	chunk, chunks int // the position of its first leaf among a row group's column chunks; for a column, how many it has
}

// readElements returns the top-level columns, and the number of chunks in a row group.
func readElements(list []meta.SchemaElement) (columns []*element, chunks int, err error) {
	if len(list) < 2 {
		return nil, 0, errors.New("it has no columns")
	}
	var open []*element // groups that still lack children
	for i := 1; i < len(list); i++ {
		e := &element{SchemaElement: &list[i], chunk: chunks}
		if len(open) == 0 {
			columns = append(columns, e)
		} else {
			parent := open[len(open)-1]
			if parent.children = append(parent.children, e); len(parent.children) == int(parent.NumChildren.V) {
				open = open[:len(open)-1]
			}
		}
		if e.NumChildren.V > 0 {
			open = append(open, e)
		} else if e.Type.Valid {
			chunks++
			columns[len(columns)-1].chunks++
		}
	}
	if len(open) > 0 {
		return nil, 0, errors.New("its schema ends too soon")
	}
	return columns, chunks, nil
}

func (e *element) isRepeated() bool { return e.RepetitionType.V == meta.Repeated }

// annotation returns List or Map for a group that says it is one, and has the one repeated child that both need.
func (e *element) annotation() column.Kind {
	if len(e.children) != 1 || !e.children[0].isRepeated() {
		return column.Struct
	}
	converted, annotated := e.ConvertedType.Get()
	_, isList := e.LogicalType.Value.(*meta.ListType)
	_, isMap := e.LogicalType.Value.(*meta.MapType)
	switch {
	case isList || annotated && converted == deprecated.List:
		return column.List
	case isMap || annotated && (converted == deprecated.Map || converted == deprecated.MapKeyValue):
		return column.Map
	}
	return column.Struct
}

// levels tell a field's rows from the entries of any leaf within it, each of which has a repetition and a definition level.
type levels struct {
	// An entry starts a row if its repetition is at most repeated and its definition at least present.
	repeated, present uint32
	// That row is not null if the definition is at least defined.
	defined uint32
}

// within returns the levels of the elements of a list.
func (l levels) within() levels { return levels{l.repeated + 1, l.defined + 1, l.defined + 1} }

// field is a column of a file, or a part of a nested one.
type field struct {
	column.Field
	levels
	id       int32
	children []*field // as in a vector
	refusal  string   // why a column cannot be read, if it cannot

	// Of a leaf:
	physical meta.Type
	size     int              // of a fixed-length byte array
	chunk    int              // its position among a row group's column chunks
	rebase   *calendar.Rebase // nil unless it is in Spark's old calendar

	// hasBounds reports whether the least and greatest values in a column's statistics can be believed.
	hasBounds func() bool
}

func (f *field) isLeaf() bool { return f.children == nil && f.refusal == "" }

// FieldIDs implements format.Identified.
func (t *table) FieldIDs() []format.FieldID { return idsOf(t.fields) }

func idsOf(fields []*field) (ids []format.FieldID) {
	for _, f := range fields {
		ids = append(ids, format.FieldID{ID: f.id, Fields: idsOf(f.children)})
	}
	return ids
}

// columnDescriber turns the elements of one column into fields.
type columnDescriber struct {
	column    *element
	durations []int64
	spark     spark
	err       error // the first reason to refuse it
}

// readColumn describes a column. durations has the ticks in a second for each of its leaves, or 0 for one that is no duration.
func readColumn(e *element, durations []int64, bySpark spark) *field {
	d := columnDescriber{column: e, spark: bySpark}
	if len(durations) == e.chunks {
		d.durations = durations
	}
	f := d.member(e, levels{}, 0)
	if d.err != nil {
		f.refusal = d.err.Error()
	}
	return f
}

// member describes an element as its own repetition has it. One that is repeated is a list, which cannot be null.
func (d *columnDescriber) member(e *element, l levels, depth int) (f *field) {
	defer func() { f.id = e.FieldID }()
	switch e.RepetitionType.V {
	case meta.Repeated:
		return listField(e.Name, l, d.value(e, l.within(), depth+1))
	case meta.Optional:
		l.defined++
	}
	return d.value(e, l, depth)
}

func listField(name string, l levels, element *field) *field {
	return &field{Field: column.Field{Name: name, Type: column.ListOf(element.Type)}, levels: l, children: []*field{element}}
}

// value describes an element, whose own repetition l already counts.
func (d *columnDescriber) value(e *element, l levels, depth int) *field {
	switch {
	case depth > column.MaxDepth:
		return d.refuse(e, fmt.Errorf("its type nests more than %d deep", column.MaxDepth))
	case e.children == nil:
		return d.leaf(e, l)
	}
	switch kind, inner := e.annotation(), e.children[0]; {
	case kind == column.Map && len(inner.children) == 2:
		entries := d.structure(inner, l.within(), depth)
		t := column.MapOf(entries.children[0].Type, entries.children[1].Type)
		entries.Type = t.Element()
		return &field{Field: column.Field{Name: e.Name, Type: t}, levels: l, children: []*field{entries}}
	case kind == column.Struct:
		return d.structure(e, l, depth)
	case len(inner.children) != 1 || inner.children[0].isRepeated() || inner.Name == "array" || inner.Name == e.Name+"_tuple":
		// These are the format's signs of an old list of two levels, in which what is repeated is the element itself.
		return listField(e.Name, l, d.value(inner, l.within(), depth+1))
	default: // a map without values is a list of its keys
		return listField(e.Name, l, d.member(inner.children[0], l.within(), depth+1))
	}
}

func (d *columnDescriber) structure(e *element, l levels, depth int) *field {
	f := &field{Field: column.Field{Name: e.Name, Type: column.StructOf()}, levels: l}
	for _, child := range e.children {
		member := d.member(child, l, depth+1)
		f.children, f.Type.Fields = append(f.children, member), append(f.Type.Fields, member.Field)
	}
	return f
}

var durationUnits = map[int64]column.Unit{1: column.Second, 1e3: column.Milli, 1e6: column.Micro, 1e9: column.Nano}

func (d *columnDescriber) leaf(e *element, l levels) *field {
	if !e.Type.Valid {
		return d.refuse(e, errors.New("it has a struct without members"))
	}
	t, err := flatType(e.SchemaElement)
	if err != nil {
		return d.refuse(e, err)
	}
	if d.spark.wrote && e.Type.V == meta.Int96 && t.Kind == column.Timestamp { // which is how Spark stores its instants
		t.Unit, t.Zoned = column.Micro, true
	}
	f := &field{Field: column.Field{Name: e.Name, Type: t}, levels: l, physical: e.Type.V, size: int(e.TypeLength.V), chunk: e.chunk}
	if calendar.Concerns(t) {
		if f.rebase = d.spark.rebase; f.physical == meta.Int96 {
			f.rebase = d.spark.rebaseInt96
		}
	}
	if d.durations != nil && t.Kind == column.Int64 {
		if ticks := d.durations[e.chunk-d.column.chunk]; ticks != 0 {
			f.Type = column.Type{Kind: column.Duration, Unit: durationUnits[ticks]}
		}
	}
	return f
}

// refuse returns a stand-in, so that the column can still be named and passed over.
func (d *columnDescriber) refuse(e *element, reason error) *field {
	d.err = cmp.Or(d.err, reason)
	return &field{Field: column.Field{Name: e.Name, Type: column.Of(column.Binary)}}
}
