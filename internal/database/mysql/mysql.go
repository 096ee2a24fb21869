// Package mysql is the driver for MySQL.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/database/generic"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"gopkg.in/ini.v1"
)

type connection struct {
	*generic.Session
	// staged is a temporary table, whose rows are for into or, if that is nil, for a new one.
	staged, name string
	into         *database.Relation
}

// configOf takes what the URL does not say from the variables of the mysql client, and then from ~/.my.cnf.
func configOf(address *url.URL) (*mysql.Config, error) {
	home, _ := os.UserHomeDir() // without one, there is no file
	file, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowBooleanKeys: true, SkipUnrecognizableLines: true, SpaceBeforeInlineComment: true}, filepath.Join(home, ".my.cnf"))
	if err != nil { // which is not passed on, since it may quote a line of the file
		return nil, diag.Errorf(diag.UsageError, "~/.my.cnf is not a file of MySQL's options")
	}
	setting := func(name string) string {
		return cmp.Or(file.Section("mysql").Key(name).String(), file.Section("client").Key(name).String())
	}
	config, query := mysql.NewConfig(), address.Query()
	password, _ := address.User.Password()
	config.User, config.Passwd = cmp.Or(address.User.Username(), setting("user"), os.Getenv("USER")), cmp.Or(password, query.Get("password"), os.Getenv("MYSQL_PWD"), setting("password"))
	config.Net, config.DBName, config.Timeout, config.Logger = "tcp", strings.TrimPrefix(address.Path, "/"), 30*time.Second, new(mysql.NopLogger)
	config.Addr = net.JoinHostPort(cmp.Or(address.Hostname(), os.Getenv("MYSQL_HOST"), setting("host"), "localhost"), cmp.Or(address.Port(), os.Getenv("MYSQL_TCP_PORT"), setting("port"), "3306"))
	if config.TLSConfig = cmp.Or(query.Get("tls"), "preferred"); query.Has("socket") {
		config.Net, config.Addr, config.TLSConfig = "unix", query.Get("socket"), ""
	}
	for name := range query {
		if !slices.Contains([]string{"password", "socket", "tls"}, name) {
			return nil, diag.Errorf(diag.UsageError, "the URL has an option that Tenon does not take").Hintf("it takes socket, and tls=true, skip-verify, preferred or false")
		}
	}
	return config, nil
}

// Connect is the database.Driver.
func Connect(ctx context.Context, address database.Address, toRead bool, _ database.Connection) (database.Connection, error) {
	config, err := configOf(address.URL)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// A reader may pause for long, while the other side of a join is read.
	statements := []string{"set time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', net_write_timeout = 86400"}
	if toRead {
		statements = append(statements, "set transaction isolation level repeatable read", "start transaction with consistent snapshot, read only")
	}
	session, err := generic.Start(ctx, sql.OpenDB(connector), statements...)
	return &connection{Session: session}, err
}

func quote(name string) string { return database.Quote(name, "`") }

func (c *connection) Tables() ([]string, error) {
	return c.Names("select table_name from information_schema.tables where table_schema = database() order by 1")
}

func (c *connection) Identify(name string) (string, error) {
	found, err := c.Names("select concat_ws(' ', @@hostname, @@port, @@datadir, database(), if(@@lower_case_table_names, lower(?), ?))", name, name)
	return strings.Join(found, ""), err
}

func (c *connection) Describe(name string) (*database.Relation, error) {
	const within = " where table_schema = database() and table_name = ? "
	columns, err := c.Texts("select column_name, data_type, column_type, numeric_precision, numeric_scale from information_schema.columns"+within+"order by ordinal_position", name)
	if err != nil || columns == nil {
		return nil, err
	}
	r := &database.Relation{Name: quote(name)}
	for _, own := range columns {
		r.Columns = append(r.Columns, columnOf(own))
	}
	key, err := c.Names("select column_name from information_schema.statistics"+within+"and index_name = 'PRIMARY' order by seq_in_index", name)
	for _, part := range key {
		r.Key = append(r.Key, quote(part))
	}
	rows, failure := c.Names("select table_rows from information_schema.tables"+within, name)
	if rows != nil {
		r.Rows, _ = strconv.ParseInt(rows[0], 10, 64) // a view has none
	}
	return r, cmp.Or(err, failure)
}

var types = map[string]string{
	"tinyint": "int8", "smallint": "int16", "mediumint": "int32", "int": "int32", "bigint": "int64", "year": "int16", "bit": "uint64",
	"float": "float32", "double": "float64", "date": "date", "datetime": "timestamp(us)", "timestamp": "timestamp(us,utc)", "time": "duration(us)",
	"char": "text", "varchar": "text", "tinytext": "text", "text": "text", "mediumtext": "text", "longtext": "text", "json": "text", "enum": "text", "set": "text",
	"uuid": "uuid", "inet4": "text", "inet6": "text",
}

// columnOf takes its name, its type without and with its details, and its precision and scale.
func columnOf(own []string) database.Column {
	c, kind := database.Column{Field: column.Field{Name: own[0]}, Quoted: quote(own[0]), Selected: quote(own[0])}, own[1]
	name := cmp.Or(types[kind], "binary")
	switch {
	case kind == "decimal":
		name = "decimal(" + own[3] + "," + own[4] + ")"
	case kind == "float": // which is otherwise sent with six digits
		c.Selected += " + 0e0"
	case kind == "bit" || kind == "year":
		c.Selected += " + 0"
	case strings.HasPrefix(name, "int") && strings.Contains(own[2], "unsigned"):
		name = "u" + name
	}
	var err error
	if c.Type, err = column.ParseType(name); err != nil { // it has more digits than a decimal holds
		c.Type = column.Numbers
	}
	switch full := own[2]; {
	case kind == "datetime" || kind == "timestamp" || kind == "time":
		c.Changes = "{} <> cast({} as " + strings.Replace(full, "timestamp", "datetime", 1) + ")"
	case (kind == "float" || kind == "double") && own[4] != "":
		c.Changes = "{} <> cast(round({}, " + own[4] + ") as " + kind + ")"
	case kind == "decimal" && err != nil:
		c.Changes = "length(trim(trailing '0' from substring_index(concat({}, if(locate('.', {}), '', '.')), '.', -1))) > " + own[4]
	case kind == "year":
		c.Changes = "{} between 1 and 99"
	case kind == "enum" || kind == "set": // which take a number for a member's place
		c.Changes = "{} regexp '^[0-9]+$' and {} not in (" + strings.Join(append(regexp.MustCompile(`'\d+'`).FindAllString(full, -1), "''"), ", ") + ")"
	}
	c.Compares = err == nil && !slices.Contains([]string{"timestamp", "time", "year", "bit", "json", "enum", "set", "uuid", "inet4", "inet6"}, kind)
	return c
}

func nameOf(t column.Type) string {
	switch kind := t.Kind; {
	case kind.IsInteger():
		name := map[int]string{1: "tinyint", 2: "smallint", 4: "int", 8: "bigint"}[kind.Width()]
		if kind.IsUnsigned() {
			name += " unsigned"
		}
		return name
	case kind == column.Decimal && t.Scale <= 30:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case kind.IsNested():
		return "json"
	}
	return cmp.Or(map[column.Kind]string{
		column.Bool: "boolean", column.Float32: "float", column.Float64: "double", column.Date: "date", column.Time: "time(6)", column.Duration: "time(6)",
		column.Timestamp: "datetime(6)", column.Binary: "longblob", column.UUID: "char(36)",
	}[t.Kind], "longtext character set utf8mb4 collate utf8mb4_bin")
}

func valueOf(v *column.Vector, row int) (any, diag.Text) {
	switch t := v.Type; {
	case t.Kind.IsFloat() && math.IsInf(v.Float(row), 0):
		return nil, "is a value that this database does not hold"
	case t.Unit == column.Nano && v.Int(row)%1000 != 0:
		return nil, "has nanoseconds, and this database holds microseconds"
	case t.Kind == column.Duration:
		micros, _ := column.IntervalAt(v, row).Ticks(column.Micro)
		size := max(micros, -micros)
		return fmt.Sprintf("%s%d:%02d:%02d.%06d", "-"[:max(-cmp.Compare(micros, 0), 0)], size/3600e6, size/60e6%60, size/1e6%60, size%1e6), ""
	case t.Zoned:
		return strings.TrimSuffix(string(column.AppendText(nil, v, row)), "Z"), ""
	}
	return generic.Value(v, row)
}

// Stage makes a temporary table, since MySQL cannot take back the making of any other.
func (c *connection) Stage(env format.Env, name string, schema column.Schema, into *database.Relation) (format.Writer, string, error) {
	const mostValues = 4096
	c.staged, c.name, c.into = database.StagingName(), name, into
	return c.Inserter(env, c.staged, schema, mostValues, valueOf), c.staged, c.Exec("create temporary table "+c.staged+" "+database.Definitions(schema, "`", nameOf), "start transaction")
}

func (c *connection) Publish(replace bool) error {
	old, err := c.Texts("select engine from information_schema.tables where table_schema = database() and table_name = ?", c.name)
	switch name, all := quote(c.name), " select * from "+c.staged; {
	case err != nil:
		return err
	case c.into != nil && (old == nil || old[0][0] != "InnoDB"):
		return diag.Errorf(diag.UsageError, "only a table of InnoDB's can be added to whole or not at all")
	case c.into != nil:
		return c.Exec(database.Appending(c.into)+all, "commit")
	case old == nil || !replace:
		return c.Exec("create table " + name + " as" + all)
	default:
		fresh, stale := database.StagingName(), database.StagingName()
		err := c.Exec("create table "+fresh+" as"+all, "rename table "+name+" to "+stale+", "+fresh+" to "+name)
		if err == nil && c.Exec("drop table "+stale) != nil { // as where others refer to it
			err = cmp.Or(c.Exec("rename table "+name+" to "+fresh+", "+stale+" to "+name), errors.New("the old table cannot be dropped"))
		}
		_ = c.Exec("drop table if exists " + fresh) // the failure that led here is the one to report
		return err
	}
}
