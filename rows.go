package tenon

import (
	"database/sql"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/govalue"
)

// ScanRows starts a query from a result of database/sql, which may have no rows. The first run that needs them uses them up, and
// closes them; defer their Close as usual, in case none does. Columns have the types that the driver declares, and are untyped text
// where it declares none. In a column of times without a zone, one that is in another zone than the first, or finer than a
// microsecond, is an error.
func (db *DB) ScanRows(rows *sql.Rows) Query {
	if rows == nil {
		return db.start(nil)
	}
	failed := func(err error) error {
		return &Error{Kind: IOError, Problem: "cannot read the rows: " + err.Error(), cause: err}
	}
	tables := appendedTables(func() (*govalue.StructWriter, error) {
		columns, err := rows.ColumnTypes()
		if err != nil {
			return nil, failed(err)
		}
		var schema column.Schema
		for _, c := range columns {
			schema = append(schema, column.Field{Name: c.Name(), Type: govalue.TypeOfResult(c)})
		}
		return govalue.NewRowWriter(schema), nil
	}, func(w *govalue.StructWriter, appended func(error) bool) error {
		values, places := make([]any, len(w.Schema)), make([]any, len(w.Schema))
		for i := range values {
			places[i] = &values[i]
		}
		for rows.Next() {
			if err := rows.Scan(places...); err != nil {
				return failed(err)
			} else if !appended(w.AppendValues(values)) {
				return nil
			}
		}
		if err := rows.Err(); err != nil {
			return failed(err)
		}
		return nil
	})
	return db.FromBatches(func(yield func(*Table, error) bool) {
		defer func() { _ = rows.Close() }() // Err has said all
		tables(yield)
	})
}
