// Package generic has what the drivers that go through database/sql share.
package generic

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
)

// Session is one connection.
type Session struct {
	ctx    context.Context
	cancel context.CancelFunc
	db     *sql.DB
	conn   *sql.Conn
	// rows are those of the latest query, which must be closed before the next.
	rows *sql.Rows
}

// Start takes a database that it then owns, and runs some statements.
func Start(ctx context.Context, db *sql.DB, statements ...string) (_ *Session, err error) {
	s := &Session{db: db}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if s.conn, err = db.Conn(s.ctx); err == nil {
		err = s.Exec(statements...)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close drops the connection, without waiting for rows that are still to come.
func (s *Session) Close() {
	if s.cancel(); s.rows != nil {
		_ = s.rows.Close()
	}
	if s.conn != nil {
		_ = s.conn.Close()
	}
	_ = s.db.Close() // whatever was to be kept has been committed
}

// Exec runs statements until one fails.
func (s *Session) Exec(statements ...string) (err error) {
	for i := 0; i < len(statements) && err == nil; i++ {
		err = s.ExecWith(statements[i])
	}
	return err
}

// ExecWith runs a statement that has parameters.
func (s *Session) ExecWith(statement string, args ...any) error {
	_, err := s.conn.ExecContext(s.ctx, statement, args...)
	return err
}

// Observe passes each value of a statement's one column, which has no nulls, to a function.
func (s *Session) Observe(statement string, each func([]byte)) error {
	rows, err := s.conn.QueryContext(s.ctx, statement)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err has said all
	for cell := []byte(nil); err == nil && rows.Next(); each(cell) {
		err = rows.Scan(&cell)
	}
	return cmp.Or(err, rows.Err())
}

// Texts implements database.Connection.
func (s *Session) Texts(statement string, args ...any) (all [][]string, _ error) {
	rows, err := s.conn.QueryContext(s.ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // Err has said all
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		cells, places, row := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
		for i := range cells {
			places[i] = &cells[i]
		}
		err = rows.Scan(places...)
		for i := range cells {
			row[i] = cells[i].String
		}
		all = append(all, row)
	}
	return all, cmp.Or(err, rows.Err())
}

// Names returns the first column of a statement.
func (s *Session) Names(statement string, args ...any) (names []string, _ error) {
	rows, err := s.Texts(statement, args...)
	for _, row := range rows {
		names = append(names, row[0])
	}
	return names, err
}

// Query implements database.Connection. Each value comes as text, which the workers convert.
func (s *Session) Query(env format.Env, statement string, schema column.Schema, shown string) (_ format.Source, err error) {
	if s.rows != nil {
		_ = s.rows.Close() // a broken connection fails again below
	}
	s.rows, err = s.conn.QueryContext(s.ctx, statement) //nolint:rowserrcheck // Claim does
	return &source{env: env, rows: s.rows, schema: schema, shown: shown}, err
}

type source struct {
	env    format.Env
	rows   *sql.Rows
	schema column.Schema
	shown  string
	read   int64
}

func (s *source) Reader() format.Reader {
	r := &reader{source: s, casters: make([]column.Caster, len(s.schema))}
	for i, field := range s.schema {
		c := &cell{texts: column.NewAppender(column.Of(column.String)), to: field.Type}
		if field.Type.Kind == column.Binary {
			c.texts = column.NewAppender(field.Type)
		}
		r.cells, r.places, r.casters[i].To = append(r.cells, c), append(r.places, c), field.Type
	}
	return r
}

type reader struct {
	*source
	cells   []*cell
	places  []any
	casters []column.Caster
	before  int64 // how many rows came before those that are claimed
}

// cell takes a column's values.
type cell struct {
	texts *column.Appender
	to    column.Type
	text  []byte
}

func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		c.texts.Null()
		return nil
	case []byte:
		c.text = append(c.text[:0], v...)
	case string:
		c.text = append(c.text[:0], v...)
	case int64:
		c.text = strconv.AppendInt(c.text[:0], v, 10)
	case float64:
		bits := 64
		if c.to.Kind == column.Float32 {
			bits = 32
		}
		c.text = column.AppendFloat(c.text[:0], v, bits)
	default:
		c.text = fmt.Append(c.text[:0], v)
	}
	if c.to.Zoned { // the session is in UTC
		c.text = append(c.text, 'Z')
	}
	c.texts.Bytes(c.text)
	return nil
}

func (r *reader) Claim(context.Context) (bool, error) {
	for _, c := range r.cells {
		c.texts.Reset()
	}
	r.before = r.read
	for size := 0; r.read-r.before < int64(r.env.Settings.BatchRows) && size < r.env.Settings.MorselBytes && r.rows.Next(); r.read++ {
		if err := r.rows.Scan(r.places...); err != nil {
			return false, err
		}
		for _, c := range r.cells {
			size += len(c.text)
		}
	}
	return r.read > r.before, r.rows.Err()
}

func (r *reader) Read(push func(*column.Batch) error) error {
	batch := &column.Batch{Len: r.cells[0].texts.Len(), Origin: exec.Numbered(diag.Place{Path: r.shown, Row: r.before + 1})}
	for i, c := range r.cells {
		v, err := r.casters[i].Cast(c.texts.Finish())
		if bad, ok := errors.AsType[*column.CellError](err); ok {
			return column.BadCell(batch, r.schema[i].Name, bad)
		} else if err != nil {
			return err
		}
		batch.Columns = append(batch.Columns, v)
	}
	return push(batch)
}

func (*reader) Close() {}
