package files

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/catalog/lake"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

// openLake returns a set whose files all have the table's columns, and none of which is opened until it is read.
func (c *Catalog) openLake(ctx context.Context, t *Table, table *lake.Table) (*fileSet, error) {
	s, name := c.newFileSet(ctx, t), t.spec.Options.SourceColumn
	s.lake, s.schema = table, table.Schema()
	l := &layout{own: len(s.schema), readings: map[int]column.Reading{}}
	if name != "" && slices.Contains(s.schema.Names(), name) {
		return nil, SourceIsTaken(name, t.Name())
	} else if name != "" {
		s.schema = append(s.schema, column.Field{Name: name, Type: column.Of(column.String)})
	}
	l.schema, l.places = s.schema, s.schema.Positions()
	for _, logged := range table.Files {
		const usualRow = 64
		rows := cmp.Or(logged.Rows, logged.Size/usualRow+1)
		f := &setFile{Member: storage.Member{Path: logged.Path, IsWhole: true}, layout: l, logged: logged, size: logged.Size}
		if f.properties = (format.Properties{Rows: rows, RowBytes: max(logged.Size/rows, 8*int64(l.own))}); name != "" {
			f.Keys = []storage.Key{{Column: name, Value: logged.Path, IsSource: true}}
		}
		f.keys, s.files = f.Keys, append(s.files, f)
	}
	s.whole = s.files
	c.noteUnusedFlags(t.spec, "parquet")
	return s, nil
}

// SourceIsTaken returns the error for a source column whose name an input already has.
func SourceIsTaken(name, input string) error {
	return diag.Errorf(diag.UsageError, "there is already a column %q", name).In(input).Hintf("choose another name for %v", opt.SourceColumn)
}
