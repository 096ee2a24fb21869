package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// This file builds files by hand, in the ways of other writers, and reads them.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func group(repetition meta.FieldRepetitionType, name string, children int, annotation ...deprecated.ConvertedType) meta.SchemaElement {
	e := groupElement(name, children)
	if e.RepetitionType = thrift.New(repetition); annotation != nil {
		e.ConvertedType = thrift.New(annotation[0])
	}
	return e
}

func primitive(repetition meta.FieldRepetitionType, name string, physical meta.Type) meta.SchemaElement {
	return meta.SchemaElement{Name: name, Type: thrift.New(physical), RepetitionType: thrift.New(repetition)}
}

// runs encodes levels of up to eight bits, given as digits.
func runs(digits string) []byte {
	encoded := binary.LittleEndian.AppendUint32(nil, uint32(2*len(digits)))
	for _, digit := range digits {
		encoded = appendRepeat(encoded, uint32(digit-'0'), 1, 8)
	}
	return encoded
}

func ints(values ...int32) []byte { return column.AsBytes(values) }

type page struct {
	entries        int
	levels, values meta.Encoding
	body           []byte
}

// listPage has both kinds of level, and plain values.
func listPage(repetition, definition string, values ...int32) page {
	return page{len(definition), meta.RLE, meta.Plain, bytes.Join([][]byte{runs(repetition), runs(definition), ints(values...)}, nil)}
}

// craft returns a file of one row group, with the given pages for each leaf.
func craft(rows int64, elements []meta.SchemaElement, chunks ...[]page) []byte {
	file, g := []byte(magic), meta.RowGroup{NumRows: rows, Columns: []meta.ColumnChunk{}}
	for _, e := range elements {
		if !e.Type.Valid {
			continue
		}
		chunk := meta.ColumnMetaData{Type: e.Type.V, DataPageOffset: int64(len(file))}
		for _, p := range chunks[len(g.Columns)] {
			size := int32(len(p.body))
			header := meta.PageHeader{UncompressedPageSize: size, CompressedPageSize: size, DataPageHeader: thrift.New(meta.DataPageHeader{
				NumValues: int32(p.entries), Encoding: p.values, RepetitionLevelEncoding: p.levels, DefinitionLevelEncoding: p.levels,
			})}
			file, chunk.NumValues = append(append(file, must(encodeStruct(&header))...), p.body...), chunk.NumValues+int64(p.entries)
		}
		g.Columns = append(g.Columns, meta.ColumnChunk{MetaData: chunk})
	}
	end := must(encodeStruct(&meta.FileMetaData{Schema: append([]meta.SchemaElement{groupElement("schema", 1)}, elements...), RowGroups: []meta.RowGroup{g}}))
	return append(binary.LittleEndian.AppendUint32(append(file, end...), uint32(len(end))), magic...)
}

func newEnv(batchRows, morselRows int) format.Env {
	return format.Env{
		Pool: memory.NewPool(memory.NewBudget(64 << 20)), Store: &storage.Store{FS: storage.OS{}},
		Settings: spec.Settings{BatchRows: batchRows, RowGroupRows: morselRows},
	}
}

// dump returns the types of a file's columns, or of those given, and its first cells as JSON. Two readers take turns, so
// that each must skip the morsels of the other.
func dump(env format.Env, file []byte, columns ...int) (string, error) {
	const enough = 1 << 16
	defer env.Pool.Close()
	in := must(storage.Stream("in", bytes.NewReader(file)))
	defer in.Close()
	table, err := open(context.Background(), env, in, spec.Read{})
	if err != nil {
		return "", err
	}
	if table.Properties(); columns == nil {
		columns = table.Schema().Positions()
	}
	source, err := table.Scan(format.Request{Columns: columns})
	if err != nil {
		return "", err
	}
	var out []byte
	for _, f := range table.Schema().Select(columns) {
		out = append(out, f.Type.String()+" "...)
	}
	readers := [2]format.Reader{source.Reader(), source.Reader()}
	for turn := 0; err == nil && len(out) < enough && must(readers[turn%2].Claim(context.Background())); turn++ {
		err = readers[turn%2].Read(func(batch *column.Batch) error {
			for row := range batch.Len {
				for _, v := range batch.Columns {
					out = append(column.AppendJSON(out, v, row), ' ')
				}
			}
			return nil
		})
	}
	readers[0].Close()
	readers[1].Close()
	env.Pool.AssertIdle()
	return strings.TrimSpace(string(out)), err
}
