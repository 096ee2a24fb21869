package output

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/sort"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// MaxParts keeps the files' names to five digits.
const MaxParts = 100_000

// folder is the part of an Output that shares its rows among files: by the values of some columns, which name folders and
// are not written, and then among numbered parts. It sorts them by file, so that one is written at a time, and every text
// column has its type before any is.
type folder struct {
	incoming column.Schema
	written  []int
	by       []int // the columns that name folders
	hashed   []int // the columns that choose the part
	parts    int
	named    bool // the last incoming column is the path of each row's folder
	typed    bool // the files get values and not cells, and so do the names of folders
	// othersPart, if not nil, reports whether another task writes a part.
	othersPart func(part int) bool

	schema column.Schema // of the sort: the written columns, the part and, if there are folders, their path
	sort   *sort.Sorter
}

var (
	partField = column.Field{Type: column.Of(column.Uint32)}
	pathField = column.Field{Type: column.Of(column.Binary)}
)

// IsFolder reports whether an output shares its rows among files.
func IsFolder(output *spec.Output) bool {
	return output.Parts != nil || len(output.Options.PartitionBy) > 0 || output.Naming != nil && output.Naming.Partitioned
}

func (s *Set) bindFolder(output *spec.Output, rows Rows, typed bool) (f *folder, err error) {
	f = &folder{incoming: rows.Schema(), parts: 1, typed: typed}
	if last := len(f.incoming) - 1; output.Naming != nil {
		f.named, f.by, f.written = true, []int{last}, column.Positions(0, last)
		f.schema = append(f.incoming.Select(f.written), partField, pathField)
		return f, nil
	}
	asker := opt.PartitionBy
	if parts := output.Parts; parts != nil {
		if asker, f.parts = "partition", parts.Count; f.parts < 1 || f.parts > MaxParts {
			return nil, diag.Errorf(diag.UsageError, "%v must be from 1 to %s", opt.Parts, diag.Thousands(MaxParts))
		}
		if f.hashed, err = rows.ResolveKeys(parts.By); err != nil {
			return nil, err
		}
	}
	if output.Writer != nil {
		return nil, diag.Errorf(diag.UsageError, "%s writes a folder", asker).Hintf("name it with %v", opt.Output)
	}
	if f.by, err = rows.ResolveKeys(output.Options.PartitionBy); err != nil {
		return nil, err
	}
	for i := 0; typed && i < len(f.by); i++ {
		f.incoming[f.by[i]].Type.Spelling.Want()
	}
	f.written = slices.DeleteFunc(f.incoming.Positions(), func(position int) bool { return slices.Contains(f.by, position) })
	if f.schema = append(f.incoming.Select(f.written), partField); len(f.by) > 0 {
		f.schema = append(f.schema, pathField)
	}
	return f, f.checkKeys()
}

func (f *folder) checkKeys() error {
	for i, position := range f.by {
		field := f.incoming[position]
		switch others := f.incoming.Select(slices.Concat(f.by[:i], f.written)); {
		case field.Type.Kind.IsNested():
			return diag.Errorf(diag.UsageError, "the column %q is %s, which cannot name a folder", field.Name, field.Type)
		case field.Name == "" || slices.Contains(others.Names(), field.Name):
			return diag.Errorf(diag.UsageError, "a column needs a name of its own to name a folder, and %q is not one", field.Name)
		case len(f.written) == 0:
			return diag.Errorf(diag.UsageError, "%v takes every column, which leaves none for the files", opt.PartitionBy)
		}
	}
	return nil
}

// within returns the order that rows have within each file, given that of all.
func (f *folder) within(order []key.SortKey) (own []key.SortKey) {
	for _, k := range order {
		if k.Position = slices.Index(f.written, k.Position); k.Position >= 0 {
			own = append(own, k)
		}
	}
	return own
}

func (o *Output) beginFolder(ctx context.Context) exec.Sink {
	env, f := o.env(), o.folder
	var keys []key.SortKey
	for position := len(f.schema) - 1; position >= len(f.written); position-- {
		keys = append(keys, key.SortKey{Position: position})
	}
	f.sort = sort.NewSorter(env, f.schema, keys)
	f.sort.UseDevice(ctx)
	var sink exec.Sink = &exec.Transform{Next: f.sort, Start: func(push exec.Push) exec.Push { return f.startLabelling(ctx, env, push) }}
	if len(f.hashed) == 0 && f.parts > 1 {
		sink = exec.NewEnumerate(env, sink)
	}
	if o.decided != nil {
		return sink
	}
	o.typing = o.newTyping(nil)
	return exec.Tee{exec.Pick(f.written, o.typing), sink}
}

// startLabelling returns one worker's way to turn incoming batches into those of the sort.
func (f *folder) startLabelling(ctx context.Context, env exec.Env, push exec.Push) exec.Push {
	var parts column.Builder
	var out column.Batch
	paths, hasher := newPathMaker(f), &write.SparkParts{Env: env}
	return func(batch *column.Batch) error {
		part := parts.Start(partField.Type, batch.Len)
		if err := f.assign(ctx, hasher, column.Values[int32](part), batch); err != nil {
			return err
		}
		out.Len, out.Columns = batch.Len, append(column.Pick(out.Columns, batch.Columns, f.written), part)
		if len(f.by) > 0 {
			path, err := paths.of(batch)
			if err != nil {
				return err
			}
			out.Columns = append(out.Columns, path)
		}
		return push(&out)
	}
}

// assign sets each row's part: by its hash or, with no keys, by its number, which is its last column.
func (f *folder) assign(ctx context.Context, hasher *write.SparkParts, parts []int32, batch *column.Batch) error {
	switch {
	case f.parts == 1:
		clear(parts)
	case len(f.hashed) > 0:
		return hasher.Assign(ctx, parts, column.Pick(nil, batch.Columns, f.hashed), f.parts)
	default:
		for i := range parts {
			parts[i] = int32(batch.Columns[len(batch.Columns)-1].Int(i) % int64(f.parts))
		}
	}
	return nil
}

// pathMaker spells the folders of rows, each with a slash after it.
type pathMaker struct {
	*folder
	names [][]byte // of each key, up to its value
	paths column.Builder
	value []byte

	keys       []*column.Vector // of the current batch
	respellers []column.Respeller
}

func newPathMaker(f *folder) *pathMaker {
	m := &pathMaker{folder: f, respellers: make([]column.Respeller, len(f.by))}
	for _, position := range f.by {
		m.names = append(m.names, storage.AppendKeyName(nil, f.incoming[position].Name))
	}
	return m
}

func (m *pathMaker) of(batch *column.Batch) (*column.Vector, error) {
	if m.named {
		return batch.Columns[m.by[0]], nil
	}
	if err := m.takeKeys(batch); err != nil {
		return nil, err
	}
	m.paths.Start(pathField.Type, batch.Len)
	for row := range batch.Len {
		path := m.paths.Text()
		for i, position := range m.by {
			v, start := m.keys[i], len(path)
			m.value = column.AppendText(m.value[:0], v, row)
			if path = storage.AppendKeyValue(append(path, m.names[i]...), m.value, v.IsNull(row)); len(path)-start > storage.MaxNameBytes {
				cell := &column.CellError{Row: row, Text: string(m.value), Problem: "is too long to name a folder"}
				return nil, column.BadCell(batch, m.incoming[position].Name, cell).
					Hintf("with the column's name and the escapes, it may take %d bytes", storage.MaxNameBytes)
			}
			path = append(path, '/')
		}
		m.paths.SetAppended(row, path)
	}
	return m.paths.Finish(), nil
}

// takeKeys gives the keys of typed files the plain spelling, which is the one in which they will be read back.
func (m *pathMaker) takeKeys(batch *column.Batch) error {
	m.keys = column.Pick(m.keys, batch.Columns, m.by)
	for i := 0; m.typed && i < len(m.by); i++ {
		field := m.incoming[m.by[i]]
		var cell *column.CellError
		if m.keys[i], cell = m.respellers[i].Keys(field.Type.Spelling, m.keys[i]); cell != nil {
			return column.BadCell(batch, field.Name, cell).Hintf("to name the folders with the cells as they are, %v", opt.Declare(field.Name, "text"))
		}
	}
	return nil
}

// ofNulls returns the folder of a row whose keys are all null.
func (m *pathMaker) ofNulls() string {
	var path []byte
	for _, name := range m.names {
		path = append(storage.AppendKeyValue(append(path, name...), nil, true), '/')
	}
	return string(path)
}
