package ipc

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// Schema returns the nearest type to each of Arrow's.
func Schema(source []arrow.Field) (column.Schema, error) {
	fields := make(column.Schema, len(source))
	for i, field := range source {
		t, err := typeOf(field, 0)
		if fields[i] = (column.Field{Name: field.Name, Type: t}); err != nil {
			return nil, &diag.Error{Kind: diag.DataError, Column: field.Name, Problem: diag.MessageOf(err)}
		}
	}
	return fields, nil
}

// Table returns a record batch's rows, which share its memory where the layouts agree and that memory outlasts the record's
// release. It trusts no offset or length.
func Table(record arrow.RecordBatch) (*spec.Values, error) {
	schema, err := Schema(record.Schema().Fields())
	if err != nil {
		return nil, err
	}
	rows := &column.Batch{Len: int(record.NumRows()), Columns: make([]*column.Vector, len(schema))}
	for i, field := range schema {
		array, err := nodeOf(record.Column(i).Data(), field.Type)
		if err == nil {
			rows.Columns[i], err = array.rows(field.Type, 0, rows.Len)
		}
		if err == nil && isFreedOnRelease(record.Column(i).Data()) {
			rows.Columns[i], err = owned(rows.Columns[i])
		}
		if err != nil {
			return nil, &diag.Error{Kind: diag.DataError, Column: field.Name, Problem: diag.MessageOf(err)}
		}
	}
	return &spec.Values{Schema: schema, Rows: rows}, nil
}

var errDamaged = errors.New("an offset or a length lies beyond the data")

// node is an array, from a file or from a program.
type node struct {
	stored      arrow.DataType
	offset, len int
	hasNulls    bool
	buffers     [][]byte
	children    []*node
	entries     *column.Vector // of a dictionary
}

func nodeOf(data arrow.ArrayData, t column.Type) (_ *node, err error) {
	n := &node{stored: data.DataType(), offset: data.Offset(), len: data.Len(), hasNulls: data.NullN() != 0}
	if extension, ok := n.stored.(arrow.ExtensionType); ok {
		n.stored = extension.StorageType()
	}
	for i, buffer := range data.Buffers() {
		if n.buffers = append(n.buffers, nil); buffer != nil {
			n.buffers[i] = buffer.Bytes()
		}
	}
	if n.stored.ID() == arrow.DICTIONARY {
		entries, err := nodeOf(data.Dictionary(), t)
		if err == nil {
			n.entries, err = entries.rows(t, 0, entries.len)
		}
		return n, err
	}
	n.children = make([]*node, min(len(data.Children()), len(t.Fields)))
	for i := 0; i < len(n.children) && err == nil; i++ {
		n.children[i], err = nodeOf(data.Children()[i], t.Fields[i].Type)
	}
	return n, err
}

// source is some rows of an array.
type source struct {
	*node
	first, n int // within its buffers
}

func (s source) buffer(i int) []byte {
	if i < len(s.buffers) {
		return s.buffers[i]
	}
	return nil
}

// values returns the given number of values of a buffer, from the first row's on.
func (s source) values(buffer, width, n int) ([]byte, error) {
	data := s.buffer(buffer)
	if s.n == 0 {
		return make([]byte, n*width), nil
	}
	if width < 0 || width > 0 && s.first+n > len(data)/width {
		return nil, errDamaged
	}
	return data[s.first*width:][: n*width : n*width], nil
}

// ints returns values of a buffer of signed integers.
func (s source) ints(buffer, width, n int) ([]int64, error) {
	data, err := s.values(buffer, width, n)
	switch width {
	case 1:
		return converted[int64](column.As[int8](data)), err
	case 2:
		return converted[int64](column.As[int16](data)), err
	case 4:
		return converted[int64](column.As[int32](data)), err
	}
	return column.As[int64](data), err
}

func (s source) bits(buffer int) (column.Bitmap, error) {
	bytes := source{s.node, s.first / 8, s.n}
	data, err := bytes.values(buffer, 1, (s.first%8+s.n+7)/8)
	if err != nil {
		return nil, err
	}
	words := make(column.Bitmap, len(data)/8+1)
	copy(column.AsBytes(words), data)
	return words.Slice(s.first%8, s.first%8+s.n), nil
}

// mostWeightless bounds rows that take no bytes, such as those of the null type, whose number nothing else bears out.
const mostWeightless = 1 << 26

// rows returns some of the array's rows as type t.
func (a *node) rows(t column.Type, from, n int) (v *column.Vector, err error) {
	if from < 0 || n < 0 || a.offset < 0 || a.len < 0 || a.len > 1<<40 || n > math.MaxInt32 || from > a.len-n {
		return nil, errDamaged
	}
	s := source{a, a.offset + from, n}
	if a.stored.ID() == arrow.NULL {
		if n > mostWeightless {
			return nil, errDamaged
		}
		return new(column.Builder).Nulls(t, n), nil
	}
	v = &column.Vector{Type: t, Len: n}
	if a.hasNulls && len(s.buffer(0)) > 0 {
		if v.Valid, err = s.bits(0); err != nil {
			return nil, err
		}
	}
	switch dictionary, coded := a.stored.(*arrow.DictionaryType); {
	case coded:
		return s.decode(v, dictionary)
	case t.Kind.IsNested():
		return v, s.nested(v)
	case t.Kind.HasViews():
		if err = s.text(v); err == nil && t.Kind == column.String && !column.IsUTF8(v) {
			err = errors.New("a value is not UTF-8 text; make the array binary")
		}
		return v, err
	}
	if err = s.fixed(v); err != nil {
		return nil, err
	}
	return v, format.CheckRange(v, n, v.Valid)
}
