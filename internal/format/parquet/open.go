// Package parquet reads and writes Parquet files. The metadata's types come from parquet-go; pages go
// straight to and from vectors.
package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

const (
	magic = "PAR1"
	// trailerSize is the footer's length and the magic.
	trailerSize = 8
)

// Format returns the Parquet format.
func Format() format.Format {
	return format.Format{
		Name: "parquet", Extensions: []string{".parquet", ".pq", ".parq"}, Recognises: func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic+"\x15")) }, Typed: true, Grouped: true,
		Open: open, OpenPiece: openPiece, Check: checkWrite, Create: create,
	}
}

// table is an opened file.
type table struct {
	env    format.Env
	in     *storage.Input
	groups []rowGroup
	first  morsel // where a scan starts
	fields []*field
	notes  []diag.Text
	schema column.Schema
}

func open(ctx context.Context, env format.Env, in *storage.Input, options spec.Read) (format.Table, error) {
	if err := env.Store.Spool(ctx, in); err != nil {
		return nil, err
	}
	t := &table{env: env, in: in}
	encoded, err := t.readFooter(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.takeFooter(encoded); err != nil {
		return nil, diag.Errorf(diag.DataError, "the Parquet file is damaged: %v", err).In(in.Path)
	}
	t.declareOldTimestamps(options.Types)
	return t, nil
}

// declareOldTimestamps reads INT96 as the timestamp that it is declared to be, since it has no unit or zone of its own.
func (t *table) declareOldTimestamps(declared []spec.ColumnType) {
	for _, d := range declared {
		at := slices.Index(t.schema.Names(), d.Column)
		if wanted, err := column.ParseType(d.Type); err == nil && at >= 0 && wanted.Kind == column.Timestamp && t.fields[at].physical == meta.Int96 {
			t.fields[at].Type, t.schema[at].Type = wanted, wanted
		}
	}
}

func (t *table) readFooter(ctx context.Context) ([]byte, error) {
	head, err := t.in.Peek(ctx, len(magic))
	if err != nil {
		return nil, err
	}
	var trailer [trailerSize]byte
	body := t.in.Size() - trailerSize - int64(len(magic))
	if body >= 0 {
		if err := t.in.ReadAt(trailer[:], t.in.Size()-trailerSize); err != nil {
			return nil, err
		}
	}
	size := int64(binary.LittleEndian.Uint32(trailer[:]))
	switch {
	case string(trailer[4:]) == "PARE":
		return nil, diag.Errorf(diag.DataError, "the Parquet file is encrypted, which Tenon does not read").In(t.in.Path)
	case string(head) != magic:
		return nil, diag.Errorf(diag.DataError, "this is not a Parquet file").In(t.in.Path).Hintf("if it is text, %v", opt.From.Pass("csv"))
	case string(trailer[4:]) != magic || size > body:
		return nil, diag.Errorf(diag.DataError, "the Parquet file is cut off: it does not end with its footer").In(t.in.Path).
			Hintf("write or copy it again")
	}
	const decodedSize = 4 // for each byte
	if need, limit := decodedSize*size, t.env.Pool.Limit(); need > limit {
		return nil, diag.Errorf(diag.MemoryError, "its footer, which describes each column of each row group, needs %s, and the memory limit is %s",
			memory.FormatSize(need), memory.FormatSize(limit)).In(t.in.Path).Hintf("try %v", opt.MemoryLimit.Is(memory.FormatSize(2*need)))
	}
	encoded := make([]byte, size)
	return encoded, t.in.ReadAt(encoded, t.in.Size()-trailerSize-size)
}

func (t *table) takeFooter(encoded []byte) error {
	var file footer
	if _, err := decodeStruct(encoded, &file); err != nil {
		return errors.New("its footer is malformed")
	}
	columns, chunks, err := readElements(file.Schema)
	if err != nil {
		return err
	}
	if chunks > format.MaxColumns {
		return fmt.Errorf("it has more than %d columns", format.MaxColumns)
	}
	for i, group := range file.RowGroups {
		if len(group.Columns) != chunks || group.NumRows < 0 {
			return fmt.Errorf("row group %d does not match the schema", i+1)
		}
		if group.NumRows > 0 && !slices.ContainsFunc(columns, group.bearsOutRows) {
			return fmt.Errorf("no column of row group %d has its number of rows", i+1)
		}
	}
	durations, err := readDurations(file.Metadata)
	if err != nil {
		t.notes = []diag.Text{diag.Textf("%s: its %s entry cannot be read, so any durations are read as integers", t.in.Path, arrowSchemaKey)}
	}
	t.groups = file.RowGroups
	bySpark := file.spark()
	for _, e := range columns {
		f := readColumn(e, durations[e.Name], bySpark)
		reordered := f.rebase != nil && f.Type.Kind == column.Timestamp // around the start of 1900
		f.hasBounds = sync.OnceValue(func() bool { return f.isLeaf() && !reordered && file.ordersByType(f) })
		t.fields, t.schema = append(t.fields, f), append(t.schema, f.Field)
	}
	return nil
}

// bearsOutRows reports whether a column has as many values as the group's rows need. A count reads no page that would tell.
func (g *rowGroup) bearsOutRows(e *element) bool {
	if e.chunks == 0 {
		return false
	}
	values := g.Columns[e.chunk].MetaData.NumValues
	return values == g.NumRows || values > g.NumRows && (e.children != nil || e.isRepeated())
}

func (t *table) Schema() column.Schema { return t.schema }

func (t *table) Notes() []diag.Text { return t.notes }
