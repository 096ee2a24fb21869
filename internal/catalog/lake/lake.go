// Package lake reads the logs of Delta Lake and Iceberg tables, which say what their columns are, and which files and rows count.
package lake

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/avro"
	"github.com/tenon/tenon/internal/format/parquet"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Table is one state of a table. Release must follow.
type Table struct {
	// Pinned is a path that names this state, whatever is committed later.
	Pinned string
	Files  []*File
	Notes  []diag.Text

	reader
	fields []field
	// byIDs says that a file's columns are known by their numbers, where it has any.
	byIDs   bool
	charged atomic.Int64
}

// field is a column or a member, as the log describes it.
type field struct {
	column.Field
	id int32
	// names are those that it may have in a file that is not read by numbers.
	names  []string
	fields []field // of its type
	// initial, if not nil, is its value in the files that were written before it was added.
	initial *string
}

// File is a Parquet file of the table.
type File struct {
	Path       string
	Size, Rows int64 // Rows is 0 if it is not known

	// constants has the columns, by position, whose value the log gives. A nil one is null.
	constants map[int]*string
	// fallbacks has those that the log gives in case the file lacks them.
	fallbacks map[int]*string
	// logged is the path as the log spells it.
	logged string
	// extent returns the least and the greatest that a column's values may be, either of which may be nil.
	extent  func(f *field) (least, greatest *column.Vector)
	deletes []*deleteFile
}

// reader is a run's way to a table's files.
type reader struct {
	ctx    context.Context
	env    format.Env
	places *storage.Places
	root   string
}

// IsMetadata reports whether a path names one state of an Iceberg table.
func IsMetadata(path string) bool { return strings.HasSuffix(path, ".metadata.json") }

// Open reads the table in a folder, or that of a metadata file. The part is empty, or version=N. It returns nil if there is no such table.
func Open(ctx context.Context, env format.Env, places *storage.Places, path, part string) (*Table, error) {
	t, version := &Table{reader: reader{ctx, env, places, strings.TrimRight(filepath.ToSlash(path), "/")}}, int64(-1)
	if part != "" {
		var err error
		if version, err = strconv.ParseInt(strings.TrimPrefix(part, "version="), 10, 64); err != nil || version < 0 {
			return nil, diag.Errorf(diag.UsageError, "%q is not a version", part).In(path).Hintf("write #version=N")
		}
	}
	if IsMetadata(path) {
		metadata := t.root
		t.root = strings.TrimSuffix(metadata[:strings.LastIndexByte(metadata, '/')+1], "metadata/") + "."
		t.root = strings.TrimSuffix(t.root, "/.")
		return t, t.readIceberg(metadata, version)
	}
	if names, err := places.Names(ctx, t.root+"/"+deltaLog); err != nil || names != nil {
		return t, cmp.Or(err, t.readDelta(names, version))
	}
	metadata, err := t.latestMetadata()
	if metadata == "" || err != nil {
		return nil, err
	}
	return t, t.readIceberg(metadata, version)
}

// Release gives back what the deletes took.
func (t *Table) Release() { _ = t.env.Pool.Charge(-t.charged.Swap(0)) } // which cannot fail

// Schema returns the columns.
func (t *Table) Schema() column.Schema { return schemaOf(t.fields) }

func schemaOf(fields []field) (schema column.Schema) {
	for _, f := range fields {
		schema = append(schema, f.Field)
	}
	return schema
}

// Excludes reports whether the log shows that no row of a file meets a condition.
func (t *Table) Excludes(file *File, c format.Condition) bool {
	f := &t.fields[c.Column]
	least, greatest := file.extent(f)
	if constant, ok := file.constants[c.Column]; ok && constant == nil {
		return c.Operator != "is null"
	} else if ok && c.Operator == "is null" {
		return true
	} else if ok {
		least, _ = valueOf(*constant, f.Type)
		greatest = least
	}
	isBefore := func(a, b *column.Vector, orEqual bool) bool {
		if a == nil || b == nil || a.Type.Kind.IsFloat() {
			return false
		}
		order := bytes.Compare(key.Order{}.Append(nil, a, 0), key.Order{}.Append(nil, b, 0))
		return order < 0 || order == 0 && orEqual
	}
	return c.Values != nil && !slices.ContainsFunc(c.Values, func(v *column.Vector) bool {
		tooLow, tooHigh := isBefore(greatest, v, c.Operator == ">"), isBefore(v, least, c.Operator == "<")
		return (!tooLow || c.Operator[0] == '<') && (!tooHigh || c.Operator[0] == '>')
	})
}

// valueOf returns a vector of one row. A time without a zone is in UTC, where the type has one.
func valueOf(text string, t column.Type) (*column.Vector, error) {
	if m, ok := column.ParseDateTime([]byte(text)); ok && t.Zoned && !m.Zoned && m.HasClock {
		text += "Z"
	}
	return (&column.Caster{To: t}).Cast(column.TextVector([]string{text}))
}

func (r reader) damaged(path string, cause any) error {
	return diag.Errorf(diag.DataError, "the table's log is damaged: %v", cause).In(path)
}

func (r reader) lacks(format string, args ...any) error {
	return diag.Errorf(diag.DataError, "the table has %s, which Tenon does not read", fmt.Sprintf(format, args...)).In(r.root).
		Hintf("have the program that wrote it save its rows as plain Parquet")
}

// locate returns the path of a file that the log names in full. A table in a bucket may name only objects, so that it cannot have this machine's files read.
func (r reader) locate(uri string) (string, error) {
	scheme, rest, _ := strings.Cut(uri, ":")
	switch isRemote := storage.IsURL(r.root); {
	case slices.Contains([]string{"s3", "s3a", "s3n"}, scheme):
		return "s3:" + rest, nil
	case scheme == "file" && !isRemote:
		return "/" + strings.TrimLeft(rest, "/"), nil
	case !storage.IsURL(uri) && !isRemote:
		return uri, nil
	}
	return "", r.lacks("a file at %s", storage.Shown(uri))
}

// readRange returns some bytes of a file, or all if size is negative.
func (r reader) readRange(path string, offset, size int64) ([]byte, error) {
	in, err := r.places.Open(r.ctx, &storage.Member{Path: path, IsWhole: true})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if size < 0 {
		size = in.Size()
	}
	if offset < 0 || size > in.Size()-offset {
		return nil, r.damaged(path, "it names bytes that the file lacks")
	} else if size > r.env.Pool.Limit() {
		return nil, diag.Errorf(diag.MemoryError, "this file of the log is larger than the memory limit").In(path).Hintf("raise %v", opt.MemoryLimit)
	}
	content := make([]byte, size)
	return content, in.ReadAt(content, offset)
}

// readBatches opens a Parquet or Avro file, and passes visit the columns that choose gives.
func (r reader) readBatches(path string, choose func(format.Table) (format.Table, []int, error), visit exec.Push) error {
	in, err := r.places.Open(r.ctx, &storage.Member{Path: path, IsWhole: true})
	if err != nil {
		return err
	}
	defer in.Close()
	kind := parquet.Format()
	if head, _ := in.Peek(r.ctx, len("Obj\x01")); avro.Format().Recognises(head) { // which otherwise tells why it cannot be read
		kind = avro.Format()
	}
	table, err := kind.Open(r.ctx, r.env, in, spec.Read{})
	if err != nil {
		return err
	}
	table, columns, err := choose(table)
	if err != nil {
		return err
	}
	source, err := table.Scan(format.Request{Columns: columns})
	if err != nil {
		return err
	}
	return exec.ReadInOrder(r.ctx, source, visit)
}

// readRows passes visit each row of such a file, of which it reads the columns that are named, or all, as if it were JSON.
func readRows[T any](r reader, path string, names []string, visit func(*T) error) error {
	var schema column.Schema
	var text []byte
	return r.readBatches(path, func(table format.Table) (format.Table, []int, error) {
		columns := slices.DeleteFunc(table.Schema().Positions(), func(c int) bool { return names != nil && !slices.Contains(names, table.Schema()[c].Name) })
		schema = table.Schema().Select(columns)
		return table, columns, nil
	}, func(batch *column.Batch) error {
		rows := &column.Vector{Type: column.StructOf(schema...), Len: batch.Len, Children: batch.Columns}
		for i := range batch.Len {
			row := new(T)
			text = column.AppendText(text[:0], rows, i)
			if err := json.Unmarshal(text, row); err != nil {
				return r.damaged(path, err)
			} else if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// textOf returns a JSON value without its quotes, or nil for null.
func textOf(value json.RawMessage) *string {
	text := new(string(value))
	if len(value) == 0 || *text == "null" {
		return nil
	}
	_ = json.Unmarshal(value, text) // which leaves any other than a string as it is
	return text
}
