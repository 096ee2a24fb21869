package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Load is rows on their way to a table. It is a storage.Transaction.
type Load struct {
	place
	connection Connection
	// Identity is as Connection.Identify gives it.
	Identity string
	replace  bool
	// into is the table that is appended to, with only the columns that the rows have, in their order.
	into *Relation
}

// Format returns that of an output whose file is a storage.Output with a Load for its transaction.
func Format() format.Format {
	return format.Format{Name: "a database", Typed: true, KeepsExact: true, Check: checkWrite, Create: func(env format.Env, out io.Writer, schema column.Schema, _ []key.SortKey, _ spec.Write) format.Writer {
		l, _ := out.(*storage.Output).Transaction.(*Load)
		if l.into != nil { // so that a statement names a staged column as it does the table's
			schema = slices.Clone(schema)
			for i, c := range l.into.Columns {
				schema[i].Name = c.Name
			}
		}
		rows, staged, err := l.connection.Stage(env, l.table, schema, l.into)
		return &writer{rows, l.place, l.explain("write", err), func() error { return l.checkFit(staged) }}
	}}
}

func checkWrite(schema column.Schema, options spec.Write) error {
	switch {
	case options.Format != "":
		return diag.Errorf(diag.UsageError, "%v does not apply to a database", opt.To)
	case options.Compression != "":
		return diag.Errorf(diag.UsageError, "%v does not apply to a database", opt.Compression)
	case slices.ContainsFunc(schema, func(f column.Field) bool { return f.Name == "" || strings.Contains(f.Name, "\x00") }):
		return diag.Errorf(diag.DataError, "a database needs every column to have a name, with no NUL in it").Hintf("%v", opt.SafeNames.Pass())
	}
	return cmp.Or(format.CheckNames("a database", schema), format.CheckOptions("a database", options))
}

// Begin connects, and refuses a table that exists unless the options say what to do with it. Discard must follow.
func Begin(ctx context.Context, address, name string, schema column.Schema, options spec.Write) (_ *Load, err error) {
	l := &Load{place: placeOf(address, name), replace: options.Overwrite && !options.NoOverwrite}
	if l.connection, err = l.connect(ctx, false, nil); err != nil {
		return nil, err
	}
	var existing *Relation
	if name == "" || strings.Contains(l.table, "\x00") {
		err = diag.Errorf(diag.UsageError, "the table has no name").Hintf("give it one after a #")
	} else if existing, err = l.connection.Describe(l.table); existing != nil && options.Append {
		l.into, err = existing.narrowed(schema)
	} else if existing == nil && err == nil && (options.Append || l.replace) {
		err = l.checkNoOtherIsMeant()
	} else if existing != nil && existing.IsPart && l.replace {
		err = diag.Errorf(diag.UsageError, "the table is a part of another, and a new one would not be").Hintf("empty it in the database, and %v", opt.Append.Pass())
	} else if existing != nil && !l.replace {
		exists := diag.Errorf(diag.IOError, "the table exists").Hintf("to replace it, %v; to add to it, %v", opt.Overwrite.Pass(), opt.Append.Pass())
		exists.Cause, err = fs.ErrExist, exists
	}
	if err == nil {
		l.Identity, err = l.connection.Identify(l.table)
	}
	if err != nil {
		l.Discard()
		return nil, l.explain("write", err)
	}
	return l, nil
}

// checkNoOtherIsMeant refuses to make a new table where a read of its name would find another.
func (l *Load) checkNoOtherIsMeant() error {
	names, err := l.connection.Tables()
	if meant := couldMean(l.table, names); len(meant) > 0 {
		return diag.Errorf(diag.UsageError, "there is no table of just this name, but there is %s", diag.List(meant)).
			Hintf("name that in full; or, to make another, leave out %v and %v", opt.Append, opt.Overwrite)
	}
	return err
}

// checkFit refuses staged rows that the table would change.
func (l *Load) checkFit(staged string) error {
	for _, c := range cmp.Or(l.into, new(Relation)).Columns {
		if c.Changes == "" {
			continue
		}
		found, err := l.connection.Texts("select " + c.Quoted + " from " + staged + " where " + strings.ReplaceAll(c.Changes, "{}", c.Quoted) + " limit 1")
		if found != nil {
			cell := &column.CellError{Text: found[0][0], Problem: "would be rounded or changed by the type of the table's column"}
			return column.BadCell(new(column.Batch), c.Name, cell).Hintf("round it first, with %v, or give the column a wider type", opt.Select)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// narrowed returns the relation with the column for each of some, which is found by its name or else by that in any case.
func (r *Relation) narrowed(schema column.Schema) (*Relation, error) {
	narrow, names := &Relation{Name: r.Name}, []string(nil)
	for _, c := range r.Columns {
		names = append(names, c.Name)
	}
	for _, field := range schema {
		at := slices.Index(names, field.Name)
		if at < 0 {
			at = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, field.Name) })
		}
		if at < 0 {
			return nil, diag.Errorf(diag.DataError, "the table has no column %q; it has %s", field.Name, diag.List(names)).Hintf("rename or drop it with %v", opt.Select)
		}
		narrow.Columns = append(narrow.Columns, r.Columns[at])
	}
	return narrow, nil
}

// Name returns the table's, for messages.
func (l *Load) Name() string { return l.shown }

// Types returns the columns that rows must be converted to, so that the database has nothing to round, or nil if the table is new.
func (l *Load) Types(schema column.Schema) column.Schema {
	if l.into == nil {
		return nil
	}
	schema = slices.Clone(schema)
	for i, c := range l.into.Columns {
		if schema[i].Type = c.Type; c.Type.Kind == column.Text {
			schema[i].Type = column.Of(column.String)
		}
	}
	return schema
}

// Commit implements storage.Transaction.
func (l *Load) Commit() error { return l.explain("write", l.connection.Publish(l.replace)) }

// Discard implements storage.Transaction.
func (l *Load) Discard() {
	if l.connection != nil {
		l.connection.Close()
		l.connection = nil
	}
}

// writer words a driver's errors, the first of which may be that it could not start.
type writer struct {
	format.Writer
	place
	failure error
	check   func() error
}

func (w *writer) Encoder() format.Encoder {
	if w.failure != nil {
		return failedEncoder{w.failure}
	}
	return w.Writer.Encoder()
}

func (w *writer) Write(part *format.Part) error { return w.explain("write", w.Writer.Write(part)) }

func (w *writer) Close() error {
	if w.failure != nil {
		return w.failure
	}
	if err := w.Writer.Close(); err != nil {
		return w.explain("write", err)
	}
	return w.explain("write", w.check())
}

type failedEncoder struct{ failure error }

func (e failedEncoder) Encode(*format.Part, ...*column.Batch) error { return e.failure }
func (failedEncoder) Close()                                        {}

// StagingName returns a name that no other table has.
func StagingName() string { return "tenon_" + strings.ToLower(rand.Text()) }

// Definitions returns the columns of a new table, given the mark that quotes a name and the name of each type.
func Definitions(schema column.Schema, mark string, typeOf func(column.Type) string) string {
	var columns []string
	for _, field := range schema {
		columns = append(columns, Quote(field.Name, mark)+" "+typeOf(field.Type))
	}
	return "(" + strings.Join(columns, ", ") + ")"
}

// Appending returns the start of a statement that inserts into a table's columns.
func Appending(into *Relation) string {
	var names []string
	for _, c := range into.Columns {
		names = append(names, c.Quoted)
	}
	return "insert into " + into.Name + " (" + strings.Join(names, ", ") + ")"
}
