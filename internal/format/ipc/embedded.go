package ipc

import (
	"bytes"
	"cmp"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tenon/tenon/internal/column"
)

// Parquet files embed a schema message, with its length before it, to keep the types that Parquet lacks.

// EmbeddedSchema returns such a message. Text is not described as views, which readers would then produce. They
// also take the table's metadata from it, rather than from the file.
func EmbeddedSchema(schema column.Schema, metadata map[string]string) ([]byte, error) {
	const endOfStream = 8
	fields, err := embeddedFields(schema)
	if err != nil {
		return nil, err
	}
	pairs := arrow.MetadataFrom(metadata)
	var stream bytes.Buffer
	if err := arrowipc.NewWriter(&stream, arrowipc.WithSchema(arrow.NewSchema(fields, &pairs))).Close(); err != nil {
		return nil, err
	}
	return stream.Bytes()[:stream.Len()-endOfStream], nil
}

func embeddedFields(source []column.Field) ([]arrow.Field, error) {
	fields := make([]arrow.Field, len(source))
	for i, from := range source {
		members, err := embeddedFields(from.Type.Fields)
		switch f, t := &fields[i], from.Type; {
		case err != nil:
		case t.Kind == column.Struct:
			f.Type = arrow.StructOf(members...)
		case t.Kind == column.List:
			f.Type = arrow.ListOfField(members[0])
		case t.Kind == column.Map:
			entry := members[0].Type.(*arrow.StructType)
			f.Type = arrow.MapOf(entry.Field(0).Type, entry.Field(1).Type)
		case t.Kind == column.Text || t.Kind == column.String:
			f.Type = arrow.BinaryTypes.String
		case t.Kind == column.Binary && t.Size == 0:
			f.Type = arrow.BinaryTypes.Binary
		default:
			*f, _, err = export(from.Name, new(column.Builder).Start(t, 0), Plain)
		}
		if fields[i].Name, fields[i].Nullable = from.Name, true; err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// EmbeddedDurations reads such a message. For each column it returns a number for each flat type within it, depth first:
// the ticks in a second of a duration, and otherwise 0.
func EmbeddedDurations(message []byte) (map[string][]int64, error) {
	message = bytes.TrimPrefix(message, []byte{0xff, 0xff, 0xff, 0xff})
	m, err := readMessage(message[min(4, len(message)):])
	if err != nil || m.kind != schemaMessage {
		return nil, errMetadata
	}
	fields, err := readSchema(m.header)
	if err != nil {
		return nil, err
	}
	durations := map[string][]int64{}
	for _, f := range fields {
		durations[f.Name] = appendTicks(nil, f)
	}
	return durations, nil
}

func appendTicks(ticks []int64, f *stored) []int64 {
	f = cmp.Or(f.values, f)
	if t, ok := f.Type.(*arrow.DurationType); ok {
		return append(ticks, int64(time.Second/t.Unit.Multiplier()))
	}
	if len(f.children) == 0 {
		return append(ticks, 0)
	}
	for _, child := range f.children {
		ticks = appendTicks(ticks, child)
	}
	return ticks
}
