package parquet

import (
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/storage"
)

// withStatistics returns a table of one column, with a row group for each of some statistics.
func withStatistics(t *testing.T, e meta.SchemaElement, orders []meta.ColumnOrder, by meta.SortingColumn, statistics ...meta.Statistics) *table {
	t.Helper()
	file := meta.FileMetaData{Schema: elements{groupElement("schema", 1), e}, ColumnOrders: orders}
	for _, s := range statistics {
		chunk := meta.ColumnChunk{MetaData: meta.ColumnMetaData{Type: e.Type.V, NumValues: 3, Statistics: s}}
		file.RowGroups = append(file.RowGroups, meta.RowGroup{NumRows: 3, Columns: []meta.ColumnChunk{chunk}, SortingColumns: []meta.SortingColumn{by}})
	}
	return withFooter(t, &file)
}

func withFooter(t *testing.T, file any) *table {
	t.Helper()
	opened := &table{in: &storage.Input{}}
	if err := opened.takeFooter(must(encodeStruct(file))); err != nil {
		t.Fatal(err)
	}
	return opened
}

func between(low, high int32, nulls int64) meta.Statistics {
	return meta.Statistics{MinValue: ints(low), MaxValue: ints(high), NullCount: nulls}
}

func TestBoundsAreBelievedOnlyInAKnownOrder(t *testing.T) {
	unsigned, byType := optionalInt, []meta.ColumnOrder{{Value: &meta.TypeDefinedOrder{}}}
	unsigned.ConvertedType = thrift.New(deprecated.Uint32)
	text := primitive(meta.Optional, "a", meta.ByteArray)
	for i, c := range []struct {
		element  meta.SchemaElement
		orders   []meta.ColumnOrder
		believed bool
	}{{optionalInt, nil, true}, {unsigned, nil, false}, {text, nil, false}, {unsigned, byType, true}, {text, byType, true}} {
		if span := withStatistics(t, c.element, c.orders, meta.SortingColumn{}, between(1, 2, 0)).Properties().Span; (span.Low != nil) != c.believed {
			t.Errorf("case %d: got the span %v", i, span)
		}
	}
}

func TestAFileIsInOrderOnlyIfItsNullsAre(t *testing.T) {
	for _, c := range []struct {
		nullsFirst  bool
		first, last int64
		inOrder     bool
	}{{false, 0, 1, true}, {false, 1, 0, false}, {true, 1, 0, true}, {true, 0, 1, false}} {
		file := withStatistics(t, optionalInt, nil, meta.SortingColumn{NullsFirst: c.nullsFirst}, between(1, 2, c.first), between(3, 4, c.last))
		if order := file.Properties().Order; (order != nil) != c.inOrder {
			t.Errorf("%+v: got %v", c, order)
		}
	}
}
