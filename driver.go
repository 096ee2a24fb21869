package tenon

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/govalue"
	"github.com/tenon/tenon/internal/table"
)

// Connector returns a database for [sql.OpenDB], whose queries are those of [DB.SQL] over files and some tables. It only reads.
// Arguments go by position, as ? or $1, or by name, as $name, and may be any that [SQL] takes.
//
// Decimals, and what else database/sql has no type for, come as text, and nested values as JSON. In a column of a text file that
// is mostly numbers or times, a number comes as its plain digits, a time as a time.Time, and a missing value as null.
func (db *DB) Connector(tables map[string]Source) driver.Connector {
	return connection{db, maps.Clone(tables)}
}

// connection has no state, so it is its own connector, driver and transaction.
type connection struct {
	db     *DB
	tables map[string]Source
}

func (c connection) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c connection) Driver() driver.Driver                        { return c }
func (c connection) Open(string) (driver.Conn, error)             { return c, nil }
func (c connection) Prepare(text string) (driver.Stmt, error)     { return statement{c, text}, nil }
func (c connection) Begin() (driver.Tx, error)                    { return c, nil }
func (connection) Commit() error                                  { return nil }
func (connection) Rollback() error                                { return nil }
func (connection) Close() error                                   { return nil }
func (connection) CheckNamedValue(*driver.NamedValue) error       { return nil }

func (c connection) BeginTx(_ context.Context, options driver.TxOptions) (driver.Tx, error) {
	if sql.IsolationLevel(options.Isolation) > sql.LevelReadCommitted {
		return nil, &Error{Kind: UsageError, Problem: "each query reads the files as they then are, so a transaction cannot be isolated"}
	}
	return c, nil
}

type statement struct {
	connection
	text string
}

func (statement) NumInput() int { return -1 }

func (statement) Exec([]driver.Value) (driver.Result, error) {
	return nil, &Error{Kind: UsageError, Problem: "this database only reads", Hint: "use Query"}
}

// Query is never called, since there is QueryContext.
func (statement) Query([]driver.Value) (driver.Rows, error) { return nil, driver.ErrSkip }

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	options := SQLOptions{Tables: s.tables, Params: map[string]any{}}
	for _, arg := range args {
		options.Params[cmp.Or(arg.Name, strconv.Itoa(arg.Ordinal))] = arg.Value
	}
	named := map[string]bool{}
	for _, p := range syntax.Placeholders(s.text) {
		named[p.Name] = true
	}
	if len(args) != len(named) {
		return nil, &Error{Kind: UsageError, Problem: fmt.Sprintf("there are %d arguments, and the statement takes %d", len(args), len(named))}
	}
	r := new(resultRows)
	ctx, r.cancel = context.WithCancel(ctx)
	r.feed = table.NewFeed(func(yield func(*[]driver.Value, error) bool) {
		_, stopped, err := deliver(ctx, s.db.SQL(s.text, options), func(schema column.Schema) ([]int, func() exec.Maker[[]driver.Value], error) {
			for _, field := range schema {
				field.Type.Spelling.Want()
			}
			r.schema = schema
			return schema.Positions(), func() exec.Maker[[]driver.Value] {
				return func(batch *column.Batch) (*[]driver.Value, int, error) {
					values, err := govalue.DriverRows(schema, batch)
					return &values, 32*len(values) + exec.RoughSize(batch), err
				}
			}, nil
		}, func(values *[]driver.Value) bool { return yield(values, nil) })
		if err != nil && !stopped {
			yield(nil, publicError(err))
		}
	})
	if err := r.fill(); err != nil && !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, r.Close())
	}
	return r, nil
}

type resultRows struct {
	schema column.Schema
	feed   *table.Feed[[]driver.Value]
	cancel context.CancelFunc
	unread []driver.Value
}

func (r *resultRows) Columns() []string { return r.schema.Names() }

func (r *resultRows) ColumnTypeDatabaseTypeName(i int) string {
	name, _, _ := strings.Cut(r.schema[i].Type.String(), "(")
	if r.schema[i].Type.Zoned {
		name += "tz"
	}
	return strings.ToUpper(name)
}

func (r *resultRows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.schema[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == column.Decimal
}

func (r *resultRows) ColumnTypeScanType(i int) reflect.Type {
	return govalue.DriverType(r.schema[i].Type)
}

func (r *resultRows) fill() error {
	for len(r.unread) == 0 {
		values, err := r.feed.Next()
		if values == nil {
			return cmp.Or(err, io.EOF)
		}
		r.unread = *values
	}
	return nil
}

func (r *resultRows) Next(row []driver.Value) error {
	err := r.fill()
	r.unread = r.unread[copy(row, r.unread):]
	return err
}

func (r *resultRows) Close() error {
	r.cancel()
	r.feed.Stop()
	return nil
}
