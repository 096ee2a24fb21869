package files

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/registry"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Open returns a new table on each call. Its batches have the sizes that env gives.
func (c *Catalog) Open(ctx context.Context, env exec.Env, scan *spec.Scan) (*Table, error) {
	t := &Table{env: env, spec: scan, statistics: c.statisticsOf(ctx, scan)}
	if err := c.open(ctx, t); err != nil {
		return nil, err
	}
	columns := len(t.table.Schema())
	if err := env.ChargeColumns(columns, int64(columns)*format.ColumnBytes); err != nil {
		return nil, err.In(t.Name())
	}
	t.schema = slices.Clone(t.table.Schema())
	t.names, c.tables = catalog.NamesOf(t.schema), append(c.tables, t)
	given := map[int]spec.ColumnType{}
	for _, declared := range scan.Options.Types {
		to, err := column.ParseType(declared.Type)
		if err != nil {
			return nil, &diag.Error{Kind: diag.UsageError, Column: declared.Column, Problem: diag.MessageOf(err)}
		}
		if declared.Shared && len(t.names.Candidates(declared.Column)) == 0 {
			continue
		}
		position, err := c.Resolve(t, declared.Column)
		if err != nil {
			return nil, err
		}
		if earlier, ok := given[position]; ok && earlier.Column != declared.Column && !t.schema[position].Type.Equal(to) {
			problem := diag.Textf("%v gives it two types, as %s and %s", opt.Types, diag.Quote(earlier.Column), diag.Quote(declared.Column))
			return nil, &diag.Error{Kind: diag.UsageError, Column: t.schema[position].Name, Problem: problem}
		}
		if given[position] = declared; to.Kind.Styles() != 0 {
			t.schema[position].Type.Spelling.Want()
		}
		t.schema[position].Type = to
	}
	return t, nil
}

func (c *Catalog) open(ctx context.Context, t *Table) error {
	scan := t.spec
	if scan.Share != nil {
		return c.openShare(ctx, t)
	}
	if container, part := c.places.Split(scan.Path); scan.Reader == nil && database.IsAddress(container, scan.Options.Format) {
		return c.openDatabase(ctx, t, container, part)
	}
	all, err := c.find(ctx, scan)
	if err != nil {
		return err
	} else if all.lake != nil {
		t.files, err = c.openLake(ctx, t, all.lake)
		t.table = t.files
		return err
	}
	in, members := all.in, all.members
	// Any number of files may be named, so the later ones are opened as a folder's are, and hold nothing until they are read.
	if len(c.inputs) > mostHeld && in != nil && c.mayLetGo(scan, in) {
		in.Close()
		delete(c.inputs, scan)
		in, members = nil, []storage.Member{{Path: scan.Path}}
	}
	defer c.watch.Preparing("opening "+t.Name(), t.gauge.Share)()
	if t.input = in; in == nil {
		if t.files, err = c.openSet(ctx, t, members); err != nil {
			return err
		}
		t.table = t.files
		return c.adopt(ctx, scan, t.table)
	}
	c.held[in] = true
	t.gauge.Start(in.Size())
	t.gauge.Follow(in)
	file, err := openTable(ctx, t.env, in, scan.Options, nil)
	if err != nil {
		return err
	}
	for _, note := range file.notes {
		c.notes.Addf("%s", note)
	}
	if t.table = file.table; file.marksNulls() {
		c.noteUnusedFlags(scan, file.format.Name)
	}
	return c.adopt(ctx, scan, t.table)
}

// openDatabase shares the snapshot of an earlier table of the same database, where that can be done.
func (c *Catalog) openDatabase(ctx context.Context, t *Table, address, name string) (err error) {
	if t.spec.More != nil {
		return diag.Errorf(diag.UsageError, "a database's table must be a source's only input").In(t.Name())
	}
	defer c.watch.Preparing("opening "+t.Name(), nil)()
	if t.database, err = database.Open(ctx, t.env, address, name, c.databases[address]); err != nil {
		return err
	}
	t.table, c.databases[address], c.connections = t.database, cmp.Or(c.databases[address], t.database), append(c.connections, t.database)
	c.noteUnusedFlags(t.spec, "a database")
	return nil
}

// mostHeld is how many inputs stay open from their binding to the end of the run.
const mostHeld = 64

// mayLetGo reports whether an input that has just been found could be opened again, and no table has it yet.
func (c *Catalog) mayLetGo(scan *spec.Scan, in *storage.Input) bool {
	return scan.Reader == nil && !in.IsStream() && c.places.IsShareable(scan.Path) && !c.held[in]
}

// tableFile is one file whose format and columns are known.
type tableFile struct {
	in     *storage.Input
	format format.Format
	table  format.Table
	notes  []diag.Text // besides the table's
}

// SchemaOf returns the columns of a file that is no input.
func (c *Catalog) SchemaOf(ctx context.Context, member *storage.Member, options spec.Read) (column.Schema, error) {
	in, err := c.places.Open(ctx, member)
	if err != nil {
		return nil, err
	}
	f, err := openTable(ctx, c.env, in, options, nil)
	if err != nil {
		in.Close()
		return nil, err
	}
	defer f.close()
	return f.table.Schema(), nil
}

// openTable opens a piece of a file or, if that is nil, all of it.
func openTable(ctx context.Context, env exec.Env, in *storage.Input, options spec.Read, piece *spec.Piece) (_ *tableFile, err error) {
	f := &tableFile{in: in}
	if f.format, err = registry.ForInput(ctx, in, options); err != nil {
		return nil, err
	}
	if options.Sheet != "" && !registry.IsWorkbook(f.format) {
		return nil, diag.Errorf(diag.UsageError, "%v does not apply to %s", opt.Sheet, f.format.Name).In(in.Path).Hintf("in a join, %v", opt.SideSheets.Pass())
	}
	if options.Records != "" && !f.format.Spelt {
		return nil, diag.Errorf(diag.UsageError, "%v does not apply to %s", opt.Records, f.format.Name).In(in.Path).Hintf("in a join, %v", opt.SideRecords.Pass())
	} else if in.Part != "" && !registry.IsWorkbook(f.format) {
		return nil, diag.Errorf(diag.UsageError, "this is %s, which has no part %q", f.format.Name, in.Part).In(in.Path)
	} else if in.Part != "" && options.Sheet != "" && !strings.EqualFold(in.Part, options.Sheet) {
		return nil, diag.Errorf(diag.UsageError, "the name asks for the sheet %q, and %v for %q", in.Part, opt.Sheet, options.Sheet).In(in.Path)
	}
	options.Sheet = cmp.Or(in.Part, options.Sheet)
	if f.notes = registry.Notes(in, options); piece != nil {
		f.table, err = f.format.OpenPiece(ctx, env, in, options, *piece)
	} else {
		f.table, err = f.format.Open(ctx, env, in, options)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// marksNulls reports whether the format has nulls of its own, so that --null means nothing to it.
func (f *tableFile) marksNulls() bool { return f.format.Typed && !f.format.ReadsText }

func (f *tableFile) allNotes() []diag.Text { return slices.Concat(f.notes, f.table.Notes()) }

func (f *tableFile) close() {
	if saved, ok := f.table.(savedTable); ok {
		saved.Close()
	}
	f.in.Close()
}

// noteUnusedFlags tells of those that only delimited text follows. They are no error, since another input may be that.
func (c *Catalog) noteUnusedFlags(scan *spec.Scan, typedFormat string) {
	o := scan.Options
	isUTF8 := strings.HasPrefix(strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(o.Encoding)), "utf8")
	isSpelt := slices.ContainsFunc(registry.Formats(), func(f format.Format) bool { return f.Name == typedFormat && f.Spelt })
	for _, flag := range []struct {
		name  diag.Option
		given bool
		why   string
	}{
		{opt.Null, len(o.Nulls) > 0, ", which marks its own nulls"}, {opt.Encoding, o.Encoding != "" && !isUTF8, ", whose text is UTF-8"},
		{opt.NoHeader, o.NoHeader, ""}, {opt.SkipLines, o.SkipLines != 0, ""}, {opt.BadRows, o.BadRows != nil, ""},
		{opt.DecimalComma, o.DecimalComma != nil && *o.DecimalComma && !isSpelt, ""}, {opt.DateFormat, o.DateFormat != "" && !isSpelt, ""},
	} {
		if flag.given {
			c.notes.Addf("%s: %s does not apply to %s%s", storage.Shown(scan.Path), flag.name, typedFormat, flag.why)
		}
	}
}

// notePassedOver tells of files that were left out for their leading _, if they are named as data, or as those that were found.
func (c *Catalog) notePassedOver(members []storage.Member) {
	ofData := map[string]bool{}
	for _, f := range registry.Formats() {
		for _, extension := range f.Extensions {
			ofData[extension] = true
		}
	}
	for _, member := range members {
		ofData[registry.Extension(member.Path)] = true
	}
	ofData[""] = false // as in _SUCCESS
	if paths := slices.DeleteFunc(c.places.TakePassedOver(), func(path string) bool { return !ofData[registry.Extension(path)] }); len(paths) > 0 {
		c.notes.Addf("%s: passed over, since a name in its path begins with _ (to read it, name it, or a glob such as '_*')", andOthers(paths[0], int64(len(paths)-1)))
	}
}
