package database

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// Table is a format.Table that can be scanned any number of times, always as it was when it was opened. Close must follow.
type Table struct {
	place
	// Identity is as Connection.Identify gives it.
	Identity   string
	env        format.Env
	connection Connection
	relation   *Relation
	schema     column.Schema
	conditions []string
	limit      string
}

// Open finds a table, or with no name the only one. Beside is an earlier table of the same database, or nil.
func Open(ctx context.Context, env format.Env, address, name string, beside *Table) (_ *Table, err error) {
	t := &Table{place: placeOf(address, name), env: env}
	if t.connection, err = t.connect(ctx, true, cmp.Or(beside, new(Table)).connection); err != nil {
		return nil, err
	}
	if err = t.describe(); err != nil {
		t.Close()
		return nil, t.explain("read", err)
	}
	return t, nil
}

// couldMean returns the names that differ from one only in case or by a schema. An empty one could mean any.
func couldMean(wanted string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return wanted != "" && !strings.EqualFold(name, wanted) && !strings.HasSuffix(strings.ToLower(name), "."+strings.ToLower(wanted))
	})
}

func (t *Table) describe() (err error) {
	name := t.table
	if t.table != "" {
		if t.relation, err = t.connection.Describe(t.table); err != nil {
			return err
		}
	}
	if t.relation == nil {
		names, err := t.connection.Tables()
		if meant := couldMean(t.table, names); err == nil && len(meant) == 1 {
			name = meant[0]
			t.relation, err = t.connection.Describe(name)
		}
		if err != nil {
			return err
		} else if t.relation == nil && t.table == "" {
			return diag.Errorf(diag.UsageError, "the database has %s: %s", diag.Count(int64(len(names)), "table"), cmp.Or(diag.List(names), "none")).Hintf("name one after a #")
		} else if t.relation == nil {
			return diag.Errorf(diag.UsageError, "there is no such table; the tables are %s", cmp.Or(diag.List(names), "none"))
		}
	}
	for _, c := range t.relation.Columns {
		t.schema = append(t.schema, c.Field)
	}
	if t.schema == nil {
		return diag.Errorf(diag.DataError, "the table has no columns")
	}
	t.Identity, err = t.connection.Identify(name)
	return err
}

// Close ends the connection. It may be called again.
func (t *Table) Close() {
	if t.connection != nil {
		t.connection.Close()
		t.connection = nil
	}
}

// Schema implements format.Table.
func (t *Table) Schema() column.Schema { return t.schema }

// Notes implements format.Table.
func (t *Table) Notes() []diag.Text { return nil }

// Properties implements format.Table.
func (t *Table) Properties() format.Properties {
	const usualRows = 100_000
	return format.Properties{Rows: cmp.Or(max(t.relation.Rows, 0), usualRows), RowBytes: 16 * int64(len(t.schema))}
}

// plainText is what needs no escape in any database, and is in every character set.
var plainText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9 _.,:;@/+#&()*=!-]*$`) })

// Narrow sends a condition down, if it means the same there. Text is only ever tested for equality, under which any collation finds
// the rows that Tenon does and perhaps more.
func (t *Table) Narrow(c format.Condition) {
	const mostValues = 1000
	own, literals := t.relation.Columns[c.Column], []string(nil)
	kind := own.Type.Kind
	if !own.Compares || len(c.Values) > mostValues || c.Values != nil && (kind.IsFloat() || kind == column.Bool || kind == column.Binary || kind == column.String && c.Operator != "in") {
		return
	}
	for _, v := range c.Values {
		text := string(column.AppendText(nil, v, 0))
		if _, isTime := column.ParseDateTime([]byte(text)); !plainText().MatchString(text) || kind.IsDateTime() && (!isTime || strings.HasPrefix(text, "0")) {
			return
		} else if !kind.IsNumber() {
			text = "'" + text + "'"
		}
		literals = append(literals, text)
	}
	condition := own.Quoted + " " + c.Operator
	if literals != nil {
		condition += " (" + strings.Join(literals, ", ") + ")"
	}
	if !slices.Contains(t.conditions, condition) {
		t.conditions = append(t.conditions, condition)
	}
}

// Limit says that only so many of the first rows will be wanted.
func (t *Table) Limit(rows int64) { t.limit = " limit " + strconv.FormatInt(rows, 10) }

// Statement returns what is asked for some columns or, with none, for the number of rows.
func (t *Table) Statement(columns []int) string {
	from := " from " + t.relation.Name + " t"
	if t.conditions != nil {
		from += " where " + strings.Join(t.conditions, " and ")
	}
	if len(columns) == 0 {
		return "select count(*) from (select 1" + from + t.limit + ") t"
	}
	var selected []string
	for _, c := range columns {
		selected = append(selected, t.relation.Columns[c].Selected)
	}
	if t.relation.Key != nil { // by the table's columns, and not by what is selected under their names
		from += " order by t." + strings.Join(t.relation.Key, ", t.")
	}
	return "select " + strings.Join(selected, ", ") + from + t.limit
}

// Scan implements format.Table.
func (t *Table) Scan(request format.Request) (format.Source, error) {
	schema := t.schema.Select(request.Columns)
	if len(schema) == 0 {
		schema = column.Schema{{Type: column.Of(column.Int64)}}
	}
	rows, err := t.connection.Query(t.env.At(request.Pace), t.Statement(request.Columns), schema, t.shown)
	return &source{rows, t.place, len(request.Columns) == 0}, t.explain("read", err)
}

// source words a driver's errors, and turns a count into that many rows.
type source struct {
	format.Source
	place
	counts bool
}

func (s *source) Reader() format.Reader { return &reader{s.Source.Reader(), s} }

type reader struct {
	format.Reader
	source *source
}

func (r *reader) Claim(ctx context.Context) (bool, error) {
	claimed, err := r.Reader.Claim(ctx)
	return claimed, r.source.explain("read", err)
}

func (r *reader) Read(push func(*column.Batch) error) error {
	if !r.source.counts {
		return r.Reader.Read(push)
	}
	return r.Reader.Read(func(batch *column.Batch) error {
		if rows := int(batch.Columns[0].Int(0)); rows > 0 {
			return push(&column.Batch{Len: rows})
		}
		return nil
	})
}
