package lake

import (
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// This file makes a Parquet file read as the table: with its columns, in their present names and types, and less the deleted rows.

// shaped is a file that has the table's columns.
type shaped struct {
	format.Table
	table  *Table
	file   *File
	shapes []shape
}

// shape says where a field's values come from.
type shape struct {
	*field
	from     int // among the columns or the members that are stored, or exec.Absent
	constant *column.Vector
	shapes   []shape // of its type's fields
}

// Shape takes a file that has been opened.
func (t *Table) Shape(file *File, stored format.Table) (format.Table, error) {
	identified, ok := stored.(format.Identified)
	if !ok {
		return nil, t.lacks("a file that is not Parquet, at %s", file.Path)
	}
	ids := identified.FieldIDs()
	byIDs := t.byIDs && slices.ContainsFunc(ids, func(id format.FieldID) bool { return id.ID != 0 })
	if !byIDs && !slices.ContainsFunc(t.fields, func(f field) bool { return f.names != nil }) {
		return nil, t.lacks("a file whose columns have neither numbers nor a mapping of names, at %s", file.Path)
	}
	shapes, err := matcher{byIDs, file.Path}.members(t.fields, stored.Schema(), ids)
	for i := 0; i < len(shapes) && err == nil; i++ {
		value, isGiven := file.constants[i]
		if !isGiven && shapes[i].from == exec.Absent {
			value, isGiven = file.fallbacks[i]
		}
		if isGiven {
			err = shapes[i].setConstant(value, file.Path)
		}
	}
	return &shaped{stored, t, file, shapes}, err
}

func (s *shape) setConstant(text *string, path string) (err error) {
	if s.from, s.constant = exec.Absent, nil; text == nil {
		return nil
	} else if s.constant, err = valueOf(*text, s.Type); err != nil || s.Type.Kind.IsNested() || s.Type.Kind == column.Binary {
		return diag.Errorf(diag.DataError, "the table's log gives the column %q the value %q, which Tenon cannot read as %s", s.Name, *text, s.Type).In(path)
	}
	return nil
}

// matcher finds a table's fields in a file.
type matcher struct {
	byIDs bool
	path  string
}

func (m matcher) members(fields []field, stored column.Schema, ids []format.FieldID) ([]shape, error) {
	shapes := make([]shape, len(fields))
	for i := range fields {
		f := &fields[i]
		at := slices.IndexFunc(ids, func(id format.FieldID) bool { return id.ID == f.id })
		if !m.byIDs {
			if at = slices.IndexFunc(stored, func(own column.Field) bool { return slices.Contains(f.names, own.Name) }); at < 0 && len(f.names) == 1 {
				at = slices.IndexFunc(stored, func(own column.Field) bool { return strings.EqualFold(own.Name, f.names[0]) })
			}
		}
		var err error
		if shapes[i].field = f; at < 0 {
			err = shapes[i].setConstant(f.initial, m.path)
		} else {
			shapes[i], err = m.shapeOf(f, at, stored[at].Type, ids[at].Fields)
		}
		if err != nil {
			return nil, err
		}
	}
	return shapes, nil
}

func (m matcher) shapeOf(f *field, at int, stored column.Type, ids []format.FieldID) (s shape, err error) {
	s = shape{field: f, from: at}
	switch kind := f.Type.Kind; {
	case kind != stored.Kind && (kind.IsNested() || stored.Kind.IsNested()):
		return s, diag.Errorf(diag.DataError, "the column %q is %s, and the table's log says %s", f.Name, stored, f.Type).In(m.path)
	case kind == column.Struct && (len(f.fields) == 0 || f.fields[0].id != 0 || f.fields[0].names != nil):
		s.shapes, err = m.members(f.fields, stored.Fields, ids)
	default: // the element of a list, the entries of a map, and their keys and values, go by their places
		s.shapes = make([]shape, len(f.fields))
		for i := 0; i < len(f.fields) && err == nil; i++ {
			s.shapes[i], err = m.shapeOf(&f.fields[i], i, stored.Fields[i].Type, ids[i].Fields)
		}
	}
	return s, err
}

func (s *shaped) Schema() column.Schema { return s.table.Schema() }

func (s *shaped) Properties() format.Properties {
	own := s.Table.Properties()
	return format.Properties{Rows: own.Rows, RowBytes: own.RowBytes}
}

func (s *shaped) Scan(request format.Request) (_ format.Source, err error) {
	source := &shapedSource{shaped: s, wanted: request.Columns, columns: request.Columns}
	filters := request.Filters
	if s.file.deletes != nil {
		if source.sifter, err = s.table.sifterOf(s.file); err != nil {
			return nil, err
		}
		for _, d := range source.sifter.byValues {
			source.columns = column.Ascending(slices.Concat(source.columns, d.columns))
		}
		filters = nil // which would count the deleted rows that they drop
	}
	for _, c := range source.columns {
		if from := s.shapes[c].from; from != exec.Absent {
			source.stored = append(source.stored, from)
		}
	}
	// Without a column, a batch has any number of rows and no place.
	if source.stored = column.Ascending(source.stored); source.stored == nil && (len(source.columns) > 0 || source.sifter != nil) {
		source.stored = []int{0}
	}
	source.inner, err = s.Table.Scan(request.With(source.stored, filters.Moved(func(c int) int {
		if from := s.shapes[c].from; from != exec.Absent && s.Table.Schema()[from].Type.Equal(s.shapes[c].Type) && !s.shapes[c].Type.Kind.IsNested() {
			return from
		}
		return exec.Absent
	})...))
	return source, err
}

type shapedSource struct {
	*shaped
	inner  format.Source
	sifter *sifter
	// columns are the wanted ones, and those by which rows are deleted. stored are those that are read.
	wanted, columns, stored []int
}

// Abandon implements format.Holder.
func (s *shapedSource) Abandon() {
	if holder, ok := s.inner.(format.Holder); ok {
		holder.Abandon()
	}
}

func (s *shapedSource) Reader() format.Reader {
	return &shapedReader{Reader: s.inner.Reader(), source: s, makers: make([]maker, len(s.columns))}
}

type shapedReader struct {
	format.Reader
	source *shapedSource
	makers []maker
	kept   []uint32
	taker  gather.Taker
}

func (r *shapedReader) Read(push func(*column.Batch) error) error {
	s := r.source
	return r.Reader.Read(func(stored *column.Batch) (err error) {
		batch := &column.Batch{Len: stored.Len, Columns: make([]*column.Vector, len(s.columns)), Origin: stored.Origin}
		for i, c := range s.columns {
			var v *column.Vector
			if at, isStored := slices.BinarySearch(s.stored, s.shapes[c].from); isStored {
				v = stored.Columns[at]
			}
			if batch.Columns[i], err = r.makers[i].make(&s.shapes[c], v, stored.Len); err != nil {
				if cell, ok := errors.AsType[*column.CellError](err); ok {
					return column.BadCell(stored, s.shapes[c].Name, cell)
				}
				return err
			}
		}
		if s.sifter == nil {
			return push(batch)
		}
		if r.kept = s.sifter.appendKept(r.kept[:0], batch, s.columns, stored.Locate(0).Row-1); len(r.kept) == 0 {
			return nil
		}
		batch.Columns = column.Pick(nil, batch.Columns, column.Within(s.columns, s.wanted))
		return push(r.taker.Take(batch, r.kept))
	})
}

// maker is one worker's memory for a shape.
type maker struct {
	builder column.Builder
	caster  column.Caster
	makers  []maker
}

// make takes the stored vector, or nil.
func (m *maker) make(s *shape, stored *column.Vector, rows int) (_ *column.Vector, err error) {
	switch {
	case s.constant != nil:
		return gather.Take(&m.builder, s.constant, make([]uint32, rows), nil), nil
	case stored == nil:
		return m.builder.Nulls(s.Type, rows), nil
	case stored.Type.Kind == column.Timestamp && stored.Type.Zoned != s.Type.Zoned: // old files do not say, and the log does
		stored = new(*gather.Flatten(&m.builder, stored))
		stored.Type.Zoned = s.Type.Zoned
	case stored.Type.Kind == column.Float32 && s.Type.Kind == column.Float64: // which keeps its value, and not its digits
		wide := m.builder.Start(s.Type, rows)
		for row := range rows {
			if values, at := stored.Entry(row); !stored.IsNull(row) {
				column.Values[float64](wide)[row] = values.Float(at)
			}
		}
		wide.Valid = stored.Valid
		return wide, nil
	case s.Type.Kind.IsNested():
		v := *stored
		v.Type, v.Children, m.makers = s.Type, make([]*column.Vector, len(s.shapes)), column.Resize(m.makers, len(s.shapes))
		for i := 0; i < len(s.shapes) && err == nil; i++ {
			if from := s.shapes[i].from; from == exec.Absent {
				v.Children[i], err = m.makers[i].make(&s.shapes[i], nil, rows)
			} else {
				v.Children[i], err = m.makers[i].make(&s.shapes[i], stored.Children[from], stored.Children[from].Len)
			}
		}
		return &v, err
	}
	m.caster.To = s.Type
	return m.caster.Cast(stored)
}
