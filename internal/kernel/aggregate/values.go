package aggregate

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/rows"
)

// valueType is the type of one field, or a struct of several.
func valueType(fields column.Schema) column.Type {
	if len(fields) == 1 {
		return fields[0].Type
	}
	return column.StructOf(fields...)
}

// values turns the values of some columns into records, and records back into a vector of their valueType.
type values struct {
	fields   column.Schema
	packer   rows.Packer
	packed   column.Builder
	unpacker *rows.Unpacker
	views    []column.View // of the records to unpack
}

func (v *values) pack(columns []*column.Vector, n int) (*column.Vector, error) {
	return v.packer.Records(&v.packed, columns, n)
}

// unpack returns the records that views point at in buffer.
func (v *values) unpack(buffer []byte) *column.Vector {
	if v.unpacker == nil {
		v.unpacker = rows.NewUnpacker(v.fields)
	}
	columns := v.unpacker.UnpackRecords(v.views, buffer)
	if len(columns) == 1 {
		return columns[0]
	}
	return column.Zip(valueType(v.fields), columns, len(v.views))
}
