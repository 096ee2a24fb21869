// Package postgres is the driver for PostgreSQL. Rows go both ways by binary COPY.
package postgres

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

type connection struct {
	ctx    context.Context
	cancel context.CancelFunc
	*pgconn.PgConn
	snapshot string
	// copying, if not nil, ends the COPY that is under way.
	copying func()
	// publish are the statements that make the staged table appear, and replaced is the table that is in their way.
	publish  []string
	replaced string
}

// Connect is the database.Driver.
func Connect(ctx context.Context, address database.Address, toRead bool, beside database.Connection) (_ database.Connection, err error) {
	config, err := pgconn.ParseConfig(address.URL.String())
	if err != nil { // which is not passed on, since it quotes the URL
		return nil, diag.Errorf(diag.UsageError, "the URL's options, or the PG variables, are not valid").Hintf("check sslmode, its files and the port")
	}
	config.ConnectTimeout, config.RuntimeParams["client_encoding"] = cmp.Or(config.ConnectTimeout, 30*time.Second), "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "tenon")
	c := new(connection)
	c.ctx, c.cancel = context.WithCancel(ctx)
	if c.PgConn, err = pgconn.ConnectConfig(c.ctx, config); err != nil {
		c.cancel()
		return nil, err
	}
	begin := "begin"
	if earlier, ok := beside.(*connection); ok {
		begin = "begin isolation level repeatable read read only; set transaction snapshot '" + earlier.snapshot + "'"
	} else if toRead {
		begin = "begin isolation level repeatable read read only"
	}
	// Rows without a key must come in the same order each time.
	err = c.exec(begin, "set local synchronize_seqscans = off", "set local max_parallel_workers_per_gather = 0", "set local timezone = 'UTC'", "set local datestyle = iso",
		"set local intervalstyle = postgres", "set local idle_in_transaction_session_timeout = 0",
		"set local effective_cache_size = '1MB'") // so that a key in no order is sorted, which is many times faster than to follow its index
	if toRead && err == nil {
		var rows [][]string
		if rows, err = c.Texts("select pg_export_snapshot()"); err == nil {
			c.snapshot = rows[0][0]
		}
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *connection) Close() {
	if c.cancel(); c.copying != nil {
		c.copying()
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.PgConn.Close(ctx) // whatever was to be kept has been committed
}

func (c *connection) exec(statements ...string) error {
	return c.Exec(c.ctx, strings.Join(statements, "; ")).Close()
}

func (c *connection) Texts(statement string, args ...any) (rows [][]string, _ error) {
	var values [][]byte
	for _, arg := range args {
		values = append(values, fmt.Append(nil, arg))
	}
	result := c.ExecParams(c.ctx, statement, values, nil, nil, nil).Read()
	for _, row := range result.Rows {
		rows = append(rows, make([]string, len(row)))
		for i, cell := range row {
			rows[len(rows)-1][i] = string(cell)
		}
	}
	return rows, result.Err
}

func quote(name string) string { return database.Quote(name, `"`) }

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(?:("(?:[^"]|"")+"|[^."]+)\.)?(.+)$`) })

// splitName returns a schema's name, which may be empty, and a table's. Each is taken as it is spelt, but for any quotes around it.
func splitName(name string) (schema, table string) {
	parts := namePattern().FindStringSubmatch(name)
	for i, part := range parts {
		if len(part) > 2 && part[0] == '"' && part[len(part)-1] == '"' {
			parts[i] = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
		}
	}
	return parts[1], parts[2]
}

func qualified(schema, table string) string {
	if schema == "" {
		return quote(table)
	}
	return quote(schema) + "." + quote(table)
}

func (c *connection) Tables() (names []string, _ error) {
	rows, err := c.Texts(`select nspname, relname from pg_class c join pg_namespace n on n.oid = relnamespace
		where relkind in ('r', 'p', 'v', 'm', 'f') and not relispartition and nspname <> 'information_schema' and nspname !~ '^pg_' order by 1, 2`)
	for _, row := range rows {
		if strings.ContainsAny(row[0]+row[1], `."`) {
			row[0], row[1] = quote(row[0]), quote(row[1])
		}
		names = append(names, row[0]+"."+row[1])
	}
	return names, err
}

// schemaOf returns that in which a table is or would be made, and what tells the database from any other.
func (c *connection) schemaOf(name string) (schema, server string, _ error) {
	within, table := splitName(name)
	found, err := c.Texts(`select coalesce((select nspname from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid = to_regclass($1)), nullif($2, ''), current_schema()),
		pg_postmaster_start_time() || current_database()`, qualified(within, table), within)
	if err != nil {
		return "", "", err
	}
	return found[0][0], found[0][1], nil
}

func (c *connection) Identify(name string) (string, error) {
	schema, server, err := c.schemaOf(name)
	_, table := splitName(name)
	return server + qualified(schema, table), err
}

func (c *connection) Describe(name string) (*database.Relation, error) {
	r := &database.Relation{Name: qualified(splitName(name))}
	found, err := c.Texts("select oid, reltuples::int8, exists (select from pg_inherits where inhrelid = c.oid) from pg_class c where oid = to_regclass($1)", r.Name)
	if err != nil || found == nil {
		return nil, err
	}
	// A snapshot does not see through a truncate or a rewrite, so the table is locked against those from now on.
	if c.snapshot != "" {
		if err := c.exec("select from " + r.Name + " limit 0"); err != nil {
			return nil, err
		}
	}
	r.IsPart = found[0][2] == "t"
	r.Rows, _ = strconv.ParseInt(found[0][1], 10, 64)
	// A domain stands for the type that it is of, and an array's element is the type whose array it is.
	columns, err := c.Texts(`with recursive own as (
			select attnum, attname, atttypid as declared, atttypid as type, atttypmod as details from pg_attribute where attrelid = $1 and attnum > 0 and not attisdropped
			union all select attnum, attname, declared, typbasetype, typtypmod from own join pg_type on oid = type and typtype = 'd')
		select attname, coalesce(e.oid, type), e.oid is not null, details, format_type(type, -1), format_type(type, details)
		from own join pg_type t on t.oid = type and typtype <> 'd' left join pg_type e on e.typarray = type order by attnum`, found[0][0])
	for _, own := range columns {
		r.Columns = append(r.Columns, columnOf(own))
	}
	if err != nil {
		return nil, err
	}
	key, err := c.Texts(`select attname from pg_constraint, unnest(conkey) with ordinality part (number, place), pg_attribute
		where conrelid = $1 and contype = 'p' and attrelid = conrelid and attnum = number order by place`, found[0][0])
	for _, part := range key {
		r.Key = append(r.Key, quote(part[0]))
	}
	return r, err
}

// Stage makes a table within the transaction. One that is to be appended from is temporary, so that it needs no right to create.
func (c *connection) Stage(env format.Env, name string, schema column.Schema, into *database.Relation) (format.Writer, string, error) {
	const longestName = 63
	_, table := splitName(name)
	within, _, err := c.schemaOf(name)
	if err != nil {
		return nil, "", err
	}
	for _, own := range append(schema.Names(), table) {
		if len(own) > longestName && into == nil {
			return nil, "", diag.Errorf(diag.DataError, "the name %s has more than the %d bytes that PostgreSQL keeps", diag.Quote(own), longestName)
		}
	}
	staged, create := qualified(within, database.StagingName()), "create table "
	c.replaced, c.publish = qualified(within, table), []string{"alter table " + staged + " rename to " + quote(table)}
	if into != nil {
		var values []string
		for i, own := range into.Columns {
			if values = append(values, quote(schema[i].Name)); own.Cast != "" {
				values[i] += "::" + own.Cast
			}
		}
		staged, create = database.StagingName(), "create temporary table "
		c.publish = []string{database.Appending(into) + " select " + strings.Join(values, ", ") + " from " + staged}
	}
	columns := database.Definitions(schema, `"`, func(t column.Type) string { return storedAs(t).name })
	if err := c.exec(create + staged + " " + columns); err != nil {
		return nil, "", err
	}
	return c.copyIn(env, "copy "+staged+" from stdin (format binary, freeze)", schema), staged, nil
}

func (c *connection) Publish(replace bool) error {
	if replace {
		c.publish = slices.Insert(c.publish, 0, "drop table if exists "+c.replaced)
	}
	if err := c.exec(c.publish...); err != nil {
		return err
	}
	return c.exec("commit")
}
