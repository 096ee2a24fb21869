// Command iceberg has Apache's Go library write the tables that PyIceberg cannot: those with files of deletes.
// Beside each table it leaves NAME.N.json, the rows that the library reads from its Nth snapshot.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/apache/iceberg-go/table"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var schema = iceberg.NewSchema(0,
	iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.PrimitiveTypes.Int64},
	iceberg.NestedField{ID: 2, Name: "shop", Type: iceberg.PrimitiveTypes.String},
)

func batchOf(columns *iceberg.Schema, rows ...string) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, must(table.SchemaToArrowSchema(columns, nil, true, false)), strings.NewReader("["+strings.Join(rows, ",")+"]"))
	return must(batch, err)
}

type writer struct {
	ctx   context.Context
	table *table.Table
	path  string
}

func (w *writer) commit(change func(*table.Transaction) error) {
	transaction := w.table.NewTransaction()
	check(change(transaction))
	w.table = must(transaction.Commit(w.ctx))
	var rows []json.RawMessage
	for batches := array.NewTableReader(must(w.table.Scan().ToArrowTable(w.ctx)), 0); batches.Next(); {
		var own []json.RawMessage
		check(json.Unmarshal(must(json.Marshal(batches.RecordBatch())), &own))
		rows = append(rows, own...)
	}
	check(os.WriteFile(fmt.Sprintf("%s.%d.json", w.path, w.table.CurrentSnapshot().SequenceNumber), must(json.Marshal(rows)), 0o600))
}

func (w *writer) add(count int) {
	var rows []string
	for id := range count {
		rows = append(rows, fmt.Sprintf(`{"id": %d, "shop": %s}`, id, []string{`"a"`, `"b"`, "null"}[id%3]))
	}
	batch := batchOf(schema, rows...)
	w.commit(func(t *table.Transaction) error {
		return t.Append(w.ctx, must(array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})), nil)
	})
}

func (w *writer) deleteIDs(ids ...int64) {
	w.commit(func(t *table.Transaction) error {
		return t.Delete(w.ctx, iceberg.IsIn(iceberg.Reference("id"), ids...), nil)
	})
}

func (w *writer) deleteEqual(ids []int, batch arrow.RecordBatch) {
	w.commit(func(t *table.Transaction) error {
		return t.CommitEqualityDeletes(w.ctx, ids, func(yield func(arrow.RecordBatch, error) bool) { yield(batch, nil) }, nil)
	})
}

func main() {
	ctx, folder := context.Background(), os.Args[1]
	warehouse := must(hadoop.NewCatalog("tests", folder, nil))
	check(warehouse.CreateNamespace(ctx, table.Identifier{"db"}, nil))
	create := func(name, version string, parts ...iceberg.PartitionField) *writer {
		properties := iceberg.Properties{table.PropertyFormatVersion: version, table.WriteDeleteModeKey: table.WriteModeMergeOnRead}
		made := must(warehouse.CreateTable(ctx, table.Identifier{"db", name}, schema, catalog.WithProperties(properties), catalog.WithPartitionSpec(new(iceberg.NewPartitionSpec(parts...)))))
		return &writer{ctx, made, filepath.Join(folder, "db", name)}
	}
	byShop := iceberg.PartitionField{SourceIDs: []int{2}, FieldID: 1000, Name: "shop", Transform: iceberg.IdentityTransform{}}
	for _, w := range []*writer{create("positions", "2"), create("parted_positions", "2", byShop), create("vectors", "3")} {
		w.add(5000)
		w.deleteIDs(0, 7, 1023, 1024, 4999)
		w.add(10)
		w.deleteIDs(1, 2048)
	}
	w := create("equalities", "2")
	w.add(5000)
	w.deleteEqual([]int{1}, batchOf(must(schema.Select(true, "id")), `{"id": 3}`, `{"id": 4000}`))
	w.add(10)
	w.deleteEqual([]int{2}, batchOf(must(schema.Select(true, "shop")), `{"shop": null}`))
	w.add(10)
	w = create("parted_equalities", "2", byShop)
	w.add(30)
	w.deleteEqual([]int{1, 2}, batchOf(schema, `{"id": 3, "shop": "a"}`, `{"id": 4, "shop": "a"}`))
	w.add(5)
}
