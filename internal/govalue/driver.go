package govalue

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/column"
)

// This file converts to and from the values of database/sql.

// DriverValue returns a row as database/sql has values. What none of its types holds exactly is text, and JSON if it is nested.
func DriverValue(v *column.Vector, row int) driver.Value {
	if v.IsNull(row) {
		return nil
	}
	switch flat, i := v.Entry(row); {
	case flat.Type.Kind.IsInteger() && (flat.Type.Kind != column.Uint64 || flat.Int(i) >= 0):
		return flat.Int(i)
	case flat.Type.Kind.IsFloat():
		return flat.Float(i)
	case flat.Type.Kind.IsDateTime() || flat.Type.Kind == column.Bool || flat.Type.Kind.HasViews():
		return Any(flat, i)
	}
	return string(column.AppendText(nil, v, row))
}

// DriverRows returns a batch's values, row after row. Since database/sql knows no spellings, the untyped text of a column that
// is mostly values is made plain: a number is its digits, a time is a time.Time, and a missing value is null.
func DriverRows(schema column.Schema, batch *column.Batch) ([]driver.Value, error) {
	values := make([]driver.Value, batch.Len*len(schema))
	var space []byte
	for c, v := range batch.Columns {
		spelling := schema[c].Type.Spelling
		for row := range batch.Len {
			value := &values[row*len(schema)+c]
			if schema[c].Type.Kind != column.Text || spelling == nil || spelling.IsText() || v.IsNull(row) {
				*value = DriverValue(v, row)
				continue
			}
			flat, i := v.Entry(row)
			plain, problem := spelling.Plain(&space, flat.Bytes(i), column.Decimal.Styles()|column.Timestamp.Styles())
			if m, isTime := column.ParseDateTime(plain); problem != "" {
				return nil, column.BadCell(batch, schema[c].Name, &column.CellError{Row: row, Text: string(flat.Bytes(i)), Problem: problem})
			} else if isTime {
				*value = timeOf(m)
			} else if len(plain) > 0 {
				*value = string(plain)
			}
		}
	}
	return values, nil
}

var declaredKinds = map[string]column.Kind{
	"INT": column.Int64, "INTEGER": column.Int64, "BIGINT": column.Int64, "REAL": column.Float64, "FLOAT": column.Float64, "DOUBLE": column.Float64,
	"BOOL": column.Bool, "BOOLEAN": column.Bool,
}

// TypeOfResult returns the type for a column of a driver's. It is untyped text if the driver does not say.
func TypeOfResult(c *sql.ColumnType) column.Type {
	name, t := strings.ToUpper(c.DatabaseTypeName()), column.Of(column.Text)
	if name == "" { // its ScanType may be only the first row's
		return t
	} else if kind, ok := declaredKinds[name]; ok { // for a driver that knows no ScanType without a value
		t = column.Of(kind)
	}
	if scanned := c.ScanType(); scanned != nil {
		if own, err := TypeOf(scanned, ""); err == nil && !own.Kind.IsNested() {
			t = own
		}
	}
	switch precision, scale, sized := c.DecimalSize(); {
	case strings.HasPrefix(name, "DECIMAL") || strings.HasPrefix(name, "NUMERIC"):
		if sized && precision > 0 && precision <= column.MaxPrecision && scale >= 0 && scale <= precision {
			return column.Type{Kind: column.Decimal, Precision: uint8(precision), Scale: uint8(scale)}
		}
		return column.Of(column.Text)
	case name == "DATE":
		return column.Of(column.Date)
	case name == "DATETIME" || name == "TIMESTAMP":
		return column.Type{Kind: column.Timestamp, Unit: column.Micro}
	case t.Kind == column.Timestamp:
		t.Unit = column.Micro
	case name == "BYTEA" || strings.Contains(name, "BLOB") || strings.Contains(name, "BINARY"):
		return column.Of(column.Binary)
	case c.ScanType() == reflect.TypeFor[sql.RawBytes]():
		return column.Of(column.Text)
	}
	return t
}

// NewRowWriter returns a writer for AppendValues.
func NewRowWriter(schema column.Schema) *StructWriter {
	return &StructWriter{Schema: schema, out: column.NewAppender(column.StructOf(schema...)), zones: make([]*time.Location, len(schema))}
}

// checkClock refuses a time that a column with no zone would change: one that is too fine, or in another zone than the column's first.
func (w *StructWriter) checkClock(c int, value time.Time) error {
	w.zones[c] = cmp.Or(w.zones[c], value.Location())
	_, offset := value.Zone()
	if _, usual := value.In(w.zones[c]).Zone(); usual != offset || value.Nanosecond()%1000 != 0 {
		return fmt.Errorf("%s is in another zone than the column's first time, or finer than a microsecond; cast the column to text in the query",
			value.Format(time.RFC3339Nano))
	}
	return nil
}

// AppendValues copies a row that has a value for each column.
func (w *StructWriter) AppendValues(values []any) error {
	for i, value := range values {
		if clock, ok := value.(time.Time); ok && w.Schema[i].Type.Kind == column.Timestamp && !w.Schema[i].Type.Zoned {
			if err := w.checkClock(i, clock); err != nil {
				return inMember(w.Schema[i].Name, err)
			}
		}
		if err := w.write(w.out.Child(i), reflect.ValueOf(value)); err != nil {
			return inMember(w.Schema[i].Name, err)
		}
	}
	w.out.Close()
	return nil
}

// DriverType returns a Go type that can scan any value which DriverRows gives for a column, and null.
func DriverType(t column.Type) reflect.Type {
	switch kind := t.Kind; {
	case kind.IsInteger() && kind != column.Uint64:
		return reflect.TypeFor[sql.NullInt64]()
	case kind.IsFloat():
		return reflect.TypeFor[sql.NullFloat64]()
	case kind.IsDateTime():
		return reflect.TypeFor[sql.NullTime]()
	case kind == column.Bool:
		return reflect.TypeFor[sql.NullBool]()
	case kind == column.Binary:
		return reflect.TypeFor[[]byte]()
	case kind == column.Text:
		return reflect.TypeFor[any]()
	}
	return reflect.TypeFor[sql.NullString]()
}
