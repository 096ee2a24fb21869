// Package sqlite is the driver for SQLite.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/database/generic"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	_ "modernc.org/sqlite" // for database/sql
)

// connection has a private database, to which the file is attached: so a file that is new is made only when its table is whole.
type connection struct {
	*generic.Session
	file, uri string
	attached  bool
	toRead    bool
	// publish are the statements that make the staged table appear, and name is the one that it is for.
	publish []string
	name    string
}

// Connect is the database.Driver.
func Connect(ctx context.Context, address database.Address, toRead bool, _ database.Connection) (database.Connection, error) {
	path, err := filepath.Abs(address.File)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", "")
	if err != nil {
		return nil, err
	}
	c := &connection{file: path, uri: (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String(), toRead: toRead}
	if c.Session, err = generic.Start(ctx, db, "pragma busy_timeout = 10000", "pragma trusted_schema = off"); err != nil {
		return nil, err
	}
	if _, err = os.Stat(path); toRead && err == nil {
		// Only a connection that may write can undo what a killed writer has left.
		if err = c.attach("rw"); err == nil {
			err = c.Exec("pragma query_only = on", "begin")
		}
	} else if err == nil {
		err = c.attach("rw")
	} else if !toRead && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *connection) attach(mode string) error {
	c.attached = true
	return c.ExecWith("attach ? as db", c.uri+"?mode="+mode)
}

func quote(name string) string { return database.Quote(name, `"`) }

func (c *connection) Tables() ([]string, error) {
	if !c.attached {
		return nil, nil
	}
	return c.Names(`select name from db.sqlite_schema where type in ('table', 'view') and name not like 'sqlite\_%' escape '\' order by name`)
}

func (c *connection) Identify(name string) (string, error) {
	file, err := filepath.EvalSymlinks(c.file)
	if err != nil { // as when it is yet to be made
		file = c.file
	}
	return file + "#" + strings.ToLower(name), nil
}

// spellingOf returns how a column of untyped text is read, as its own cells allow.
func (c *connection) spellingOf(r *database.Relation, own database.Column) (*column.Spelling, error) {
	cells := "select cast(" + own.Quoted + " as text) from " + r.Name + " where " + own.Quoted + " is not null"
	observe := func(limit string) (evidence column.Evidence, _ error) {
		err := c.Observe(cells+limit, func(cell []byte) { evidence.Observe(cell, column.DatePattern{}) })
		return evidence, err
	}
	first, err := observe(" limit 256")
	return column.Inferred(first, func() (column.Evidence, error) { return observe("") }), err
}

// losesDigits holds of text that a column with an affinity for numbers would store as another number, or without its zeros.
const losesDigits = `{} = cast({} as numeric) and ({} glob '0[0-9]*' or typeof(cast({} as numeric)) = 'real' and length(trim(replace(ltrim({}, '+-'), '.', ''), '0')) > 15)`

func (c *connection) Describe(name string) (*database.Relation, error) {
	if !c.attached {
		return nil, nil
	}
	columns, err := c.Texts("select name, upper(type), pk from pragma_table_xinfo(?, 'db') where hidden <> 1 order by cid", name)
	if err != nil || columns == nil {
		return nil, err
	}
	r := &database.Relation{Name: "db." + quote(name)}
	if r.Key, err = c.Names("select name from pragma_table_info(?, 'db') where pk > 0 order by pk", name); err != nil {
		return nil, err
	}
	for i, part := range r.Key {
		r.Key[i] = quote(part)
	}
	held, err := c.survey(r, columns)
	for i := 0; i < len(columns) && err == nil; i++ {
		// With a +, the driver does not see the declared type, by which it would read times in its own way.
		own := database.Column{Field: column.Field{Name: columns[i][0], Type: typeOf(columns[i][1], held[i], c.toRead)}, Quoted: quote(columns[i][0]), Selected: "+" + quote(columns[i][0])}
		if own.Compares = held[i] != 0 && (own.Type.Kind == column.Int64 || own.Type.Kind == column.String); own.Type.Kind == column.Bool {
			own.Selected = "case " + own.Quoted + " when 1 then 'true' when 0 then 'false' end"
		}
		if declared := columns[i][1]; own.Type.Kind == column.Text {
			own.Type.Spelling, err = c.spellingOf(r, own)
		} else if own.Type.Kind == column.String && declared != "" && !mentions(declared, "CHAR", "CLOB", "TEXT") {
			own.Changes = losesDigits
		}
		r.Columns = append(r.Columns, own)
	}
	return r, err
}

// classes is what a column's cells are. A column may hold any, whatever it is declared to be.
type classes int

const (
	bits classes = 1 << iota // 0 and 1
	integers
	reals
	texts
	blobs
)

// survey reads the table, unless it is to be written.
func (c *connection) survey(r *database.Relation, columns [][]string) ([]classes, error) {
	const columnsAtOnce = 500
	held := make([]classes, 0, len(columns))
	if !c.toRead {
		return held[:len(columns)], nil
	}
	for some := range slices.Chunk(columns, columnsAtOnce) {
		statement := "select count(*)"
		for _, own := range some {
			statement += fmt.Sprintf(", sum(distinct case typeof(%[1]s) when 'integer' then iif(%[1]s in (0, 1), 1, 2) when 'real' then 4 when 'text' then 8 when 'blob' then 16 end)", quote(own[0]))
		}
		found, err := c.Texts(statement + " from " + r.Name)
		if err != nil {
			return nil, err
		}
		r.Rows, _ = strconv.ParseInt(found[0][0], 10, 64)
		for _, sum := range found[0][1:] {
			own, _ := strconv.Atoi(sum) // or 0, if all are null
			held = append(held, classes(own))
		}
	}
	return held, nil
}

func mentions(declared string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(declared, word) })
}

func typeOf(declared string, held classes, toRead bool) column.Type {
	has := func(words ...string) bool { return mentions(declared, words...) }
	switch empty := held == 0; {
	case has("BOOL") && held&^bits == 0:
		return column.Of(column.Bool)
	case held&^(bits|integers) == 0 && (!empty || has("INT")):
		return column.Of(column.Int64)
	case held == reals || empty && has("REAL", "FLOA", "DOUB"): //nolint:misspell // as SQLite's rules of affinity spell it
		return column.Of(column.Float64)
	case held&blobs != 0 || empty && has("BLOB"):
		return column.Of(column.Binary)
	case !toRead && declared == "DATE":
		return column.Of(column.Date)
	case !toRead && has("DATETIME", "TIMESTAMP"): // so that a time has one spelling, whichever run wrote it
		return column.Type{Kind: column.Timestamp, Unit: column.Micro, Zoned: has("TZ")}
	case !toRead || held&^texts == 0 && has("CHAR", "CLOB", "TEXT") && !has("DECIMAL"):
		return column.Of(column.String)
	}
	return column.Of(column.Text)
}

func nameOf(t column.Type) string {
	switch kind := t.Kind; {
	case kind == column.Bool:
		return "BOOLEAN"
	case kind == column.Decimal || kind == column.Uint64: // which any other affinity would round
		return "DECIMAL TEXT"
	case kind.IsInteger():
		return "INTEGER"
	case kind.IsFloat():
		return "REAL"
	case t.Zoned:
		return "TIMESTAMPTZ"
	case kind.IsDateTime() || kind == column.Time:
		return map[column.Kind]string{column.Date: "DATE", column.Time: "TIME", column.Timestamp: "TIMESTAMP"}[kind]
	case kind == column.Binary:
		return "BLOB"
	}
	return "TEXT"
}

// valueOf spells a timestamp as SQLite's own functions do.
func valueOf(v *column.Vector, row int) (any, diag.Text) {
	if v.Type.Kind == column.Timestamp {
		return strings.Replace(string(column.AppendText(nil, v, row)), "T", " ", 1), ""
	}
	return generic.Value(v, row)
}

func (c *connection) Stage(env format.Env, name string, schema column.Schema, into *database.Relation) (format.Writer, string, error) {
	const mostValues = 128 // since the driver binds each in a time that grows with their number
	columns := database.Definitions(schema, `"`, nameOf)
	c.name, c.publish = "db."+quote(name), []string{"create table db." + quote(name) + " " + columns, "insert into db." + quote(name) + " select * from main.staged"}
	if into != nil {
		c.publish = []string{database.Appending(into) + " select * from main.staged"}
	}
	return c.Inserter(env, "main.staged", schema, mostValues, valueOf), "main.staged", c.Exec("create table main.staged "+columns, "begin")
}

func (c *connection) Publish(replace bool) error {
	err := c.Exec("commit")
	if !c.attached && err == nil {
		err = cmp.Or(os.MkdirAll(filepath.Dir(c.file), 0o777), c.attach("rwc"))
	}
	if replace {
		c.publish = slices.Insert(c.publish, 0, "drop table if exists "+c.name)
	}
	if err != nil {
		return err
	}
	return c.Exec(slices.Concat([]string{"begin immediate"}, c.publish, []string{"commit"})...)
}
