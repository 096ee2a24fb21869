package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

// These are the parts of a footer that reading needs. parquet-go's own types would decode all of it, and refuse a
// key-value pair without a value, which the format allows.

type footer struct {
	Schema    []meta.SchemaElement `thrift:"2,required"`
	RowGroups []rowGroup           `thrift:"4,required"`
	Metadata  []keyValue           `thrift:"5,optional"`
	CreatedBy string               `thrift:"6,optional"`
	Orders    []columnOrder        `thrift:"7,optional"`
}

// columnOrder says by what order a leaf's bounds were found. That of its type is the only one that Tenon knows.
type columnOrder struct {
	OfType *struct{} `thrift:"1,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,optional"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns        []columnChunk        `thrift:"1,required"`
	NumRows        int64                `thrift:"3,required"`
	TotalByteSize  int64                `thrift:"2,required"`
	SortingColumns []meta.SortingColumn `thrift:"4,optional"`
}

type columnChunk struct {
	FilePath string        `thrift:"1,optional"`
	MetaData chunkMetaData `thrift:"3,optional"`
}

type chunkMetaData struct {
	Type                  meta.Type             `thrift:"1,required"`
	Codec                 meta.CompressionCodec `thrift:"4,required"`
	NumValues             int64                 `thrift:"5,required"`
	TotalUncompressedSize int64                 `thrift:"6,optional"`
	DataPageOffset        int64                 `thrift:"9,required"`
	DictionaryPageOffset  int64                 `thrift:"11,optional"`
	Statistics            chunkStatistics       `thrift:"12,optional"`
}

type chunkStatistics struct {
	NullCount     thrift.Null[int64] `thrift:"3,optional"`
	DistinctCount int64              `thrift:"4,optional"`
	MaxValue      []byte             `thrift:"5,optional"`
	MinValue      []byte             `thrift:"6,optional"`
}
