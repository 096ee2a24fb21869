// Package database reads and writes the tables of databases. Each kind has a driver in a package of its own, which a program may leave out.
package database

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

// The kinds of database.
const (
	PostgreSQL = "PostgreSQL"
	MySQL      = "MySQL"
	SQLite     = "SQLite"
)

// Address is a database.
type Address struct {
	// URL is nil for a file.
	URL  *url.URL
	File string
}

// Driver connects for as long as ctx lasts. To read, the connection sees one snapshot: that of beside, if that is not nil and the database can share it.
type Driver func(ctx context.Context, address Address, toRead bool, beside Connection) (Connection, error)

var drivers = map[string]Driver{}

// Register adds a driver, as a program starts.
func Register(kind string, driver Driver) { drivers[kind] = driver }

// Connection serves one table, and one goroutine at a time.
type Connection interface {
	// Tables returns the names that Describe takes.
	Tables() ([]string, error)
	// Describe returns nil if there is no such table.
	Describe(name string) (*Relation, error)
	// Identify returns what tells a table, which need not exist, from every other, however its address and its name are spelt.
	Identify(name string) (string, error)
	// Texts returns the few rows of a statement. A null is empty.
	Texts(statement string, args ...any) ([][]string, error)
	// Query returns the rows of a statement. Those of the last need not have been read to their end.
	Query(env format.Env, statement string, schema column.Schema, shown string) (format.Source, error)
	// Stage starts a table that nobody else sees, and that goes if the connection does. Its rows are for the named one.
	// It returns the name by which a statement finds them.
	Stage(env format.Env, name string, schema column.Schema, into *Relation) (_ format.Writer, staged string, _ error)
	// Publish makes the staged rows appear at once: in a new table, which may replace one, or in the one that they were staged into.
	Publish(replace bool) error
	Close()
}

// Relation is a table or a view.
type Relation struct {
	// Name is as a statement has it, and so are the parts of Key.
	Name    string
	Key     []string
	Columns []Column
	Rows    int64 // an estimate, or 0
	// IsPart says that its rows are those of a larger table too.
	IsPart bool
}

// Column is one of a relation.
type Column struct {
	column.Field
	// Quoted is its name as a statement has it, and Selected what gives its values in the Field's type.
	Quoted, Selected string
	// Cast, if not empty, is the type to which a value must be cast to be stored.
	Cast string
	// Changes, if not empty, is a condition on {}, a value of the Field's type, that holds if the column would round or cut it.
	Changes string
	// Compares says that the database finds at least the rows that Tenon does, when it is compared with a constant.
	Compares bool
}

// Quote returns a name as a statement has it, between two marks.
func Quote(name, mark string) string { return mark + strings.ReplaceAll(name, mark, mark+mark) + mark }

// IsAddress reports whether a path, less any part, names a database. A format that was asked for makes a file none.
func IsAddress(path, askedFormat string) bool {
	return storage.IsServer(path) || askedFormat == "" && storage.HasExtension(path, ".sqlite", ".sqlite3", ".db")
}

// place is a table of a database.
type place struct {
	address, table string
	// shown has no password.
	shown string
}

func placeOf(address, table string) place {
	p := place{address, table, storage.Shown(strings.TrimSuffix(address+"#"+table, "#"))}
	if plain, err := url.PathUnescape(table); err == nil && storage.IsServer(address) {
		p.table = plain
	}
	return p
}

func (p place) connect(ctx context.Context, toRead bool, beside Connection) (Connection, error) {
	kind, address := SQLite, Address{File: p.address}
	if storage.IsServer(p.address) {
		parsed, ok := storage.ParseServer(p.address)
		if _, whole := storage.ParseServer(p.address + "#" + url.PathEscape(p.table)); !ok || !whole || strings.HasSuffix(p.shown, "…") {
			return nil, diag.Errorf(diag.UsageError, "this is not a valid URL").Hintf("in a password or a table's name, write @ as %%40, # as %%23, / as %%2F and ? as %%3F")
		}
		if kind, address = PostgreSQL, (Address{URL: parsed}); parsed.Scheme == "mysql" {
			kind = MySQL
		}
	} else if storage.IsURL(p.address) {
		return nil, diag.Errorf(diag.UsageError, "an SQLite database must be a file on this machine").In(p.shown).Hintf("download it")
	}
	if drivers[kind] == nil {
		return nil, diag.Errorf(diag.UsageError, "this program has no driver for %s", kind).In(p.shown).Hintf(`import _ "github.com/tenon/tenon/databases"`)
	}
	connection, err := drivers[kind](ctx, address, toRead, beside)
	return connection, p.explain("connect", err)
}

// explain passes on Tenon's own errors and cancellation, and words a driver's.
func (p place) explain(doing string, err error) error {
	if own, ok := errors.AsType[*diag.Error](err); ok && own.Place.Path == "" {
		return own.In(p.shown)
	} else if err == nil || ok || errors.Is(err, context.Canceled) {
		return err
	}
	failure := diag.Errorf(diag.IOError, "cannot %s: %s", doing, strings.Join(strings.Fields(err.Error()), " ")).In(p.shown)
	failure.Cause = err
	return failure
}
