package parquet

import (
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/format"
)

func TestRowGroupsAreSkippedOnlyOnSoundBounds(t *testing.T) {
	price := primitive(meta.Optional, "a", meta.FixedLenByteArray)
	price.TypeLength, price.ConvertedType, price.Precision = thrift.New[int32](4), thrift.New(deprecated.Decimal), thrift.New[int32](9)
	small := price
	small.Type = thrift.New(meta.Int32)
	sound := chunkStatistics{NullCount: thrift.New[int64](0), MinValue: ints(1), MaxValue: ints(2)}
	inverted, uncounted := sound, sound
	inverted.MinValue, uncounted.NullCount = ints(3), thrift.Null[int64]{}
	for name, c := range map[string]struct {
		element    meta.SchemaElement
		writer     string
		statistics []chunkStatistics
		skipped    bool
	}{
		"sound":                 {optionalInt, "", []chunkStatistics{sound, sound}, true},
		"inverted":              {optionalInt, "", []chunkStatistics{inverted}, false},
		"another is inverted":   {optionalInt, "", []chunkStatistics{sound, inverted}, false},
		"no null count":         {optionalInt, "", []chunkStatistics{uncounted, sound}, false},
		"bytes of Arrow 3":      {price, "parquet-cpp version 1.5.1-SNAPSHOT", []chunkStatistics{sound}, false},
		"bytes of Polars":       {price, "Polars", []chunkStatistics{sound}, false},
		"bytes of Arrow 4":      {price, "parquet-cpp-arrow version 4.0.0", []chunkStatistics{sound}, true},
		"bytes of Tenon":        {price, "tenon", []chunkStatistics{sound}, true},
		"an integer of Polars'": {small, "Polars", []chunkStatistics{sound}, true},
	} {
		file := footer{Schema: elements{groupElement("schema", 1), c.element}, CreatedBy: c.writer, Orders: []columnOrder{{OfType: &struct{}{}}}}
		for _, s := range c.statistics {
			chunk := columnChunk{MetaData: chunkMetaData{Type: c.element.Type.V, NumValues: 3, Statistics: s}}
			file.RowGroups = append(file.RowGroups, rowGroup{NumRows: 3, Columns: []columnChunk{chunk}, SortingColumns: []meta.SortingColumn{{}}})
		}
		opened := withFooter(t, &file)
		above := &source{table: opened, request: format.Request{}.With(nil, format.Bound{Low: []byte{0xff, 0xff}}.Filter())}
		if skipped := above.excluder(&opened.groups[0]) != nil; skipped != c.skipped {
			t.Errorf("%s: skipped is %v", name, skipped)
		}
		if properties := opened.Properties(); !c.skipped && (properties.Span.Low != nil || len(c.statistics) > 1 && properties.Order != nil) {
			t.Errorf("%s: got %+v", name, properties)
		}
	}
}

func TestInt96IsAnInstantIfSparkWroteIt(t *testing.T) {
	schema := elements{groupElement("schema", 1), primitive(meta.Repeated, "a", meta.Int96)}
	for key, want := range map[string]string{
		"org.apache.spark.version": "list(timestamp(us,utc))", "org.apache.spark.sql.parquet.row.metadata": "list(timestamp(us,utc))",
		"writer.time.zone": "list(timestamp(ns))",
	} {
		file := meta.FileMetaData{Schema: schema, RowGroups: []meta.RowGroup{}, KeyValueMetadata: []meta.KeyValue{{Key: key, Value: "4.1.2"}}}
		if got := withFooter(t, &file).schema[0].Type.String(); got != want {
			t.Errorf("with %s: got %s, want %s", key, got, want)
		}
	}
}
