package plan

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

type scanNode struct {
	env    exec.Env
	spec   *spec.Scan
	input  *storage.Input // nil for a folder or a glob
	files  *fileSet       // nil for one file
	table  format.Table
	schema column.Schema // with the declared types
	gauge  storage.Gauge
}

func (p *Plan) bindScan(ctx context.Context, scan *spec.Scan) (Node, error) {
	n, err := p.openScan(ctx, scan)
	if err != nil {
		return nil, err
	}
	n.schema = slices.Clone(n.table.Schema())
	p.scans = append(p.scans, n)
	given := map[int]spec.ColumnType{}
	for _, declared := range scan.Options.Types {
		t, err := column.ParseType(declared.Type)
		if err != nil {
			return nil, &spec.Error{Kind: spec.UsageError, Column: declared.Column, Problem: err.Error()}
		}
		if declared.Shared && len(candidates(n.schema, declared.Column)) == 0 {
			continue
		}
		position, err := p.resolve(n, declared.Column)
		if err != nil {
			return nil, err
		}
		if earlier, ok := given[position]; ok && earlier.Column != declared.Column && !n.schema[position].Type.Equal(t) {
			problem := "--types gives it two types, as " + spec.Quote(earlier.Column) + " and " + spec.Quote(declared.Column)
			return nil, &spec.Error{Kind: spec.UsageError, Column: n.schema[position].Name, Problem: problem}
		}
		if given[position] = declared; t.Kind.Styles() != 0 {
			n.schema[position].Type.Spelling.Want()
		}
		n.schema[position].Type = t
	}
	return n, nil
}

func (p *Plan) openScan(ctx context.Context, scan *spec.Scan) (*scanNode, error) {
	if scan.Share != nil {
		return p.openShare(ctx, scan)
	}
	in, members, err := p.open(ctx, scan)
	if err != nil {
		return nil, err
	}
	n := &scanNode{env: p.env, spec: scan, input: in}
	defer p.watch.preparing("opening "+n.Name(), n.gauge.Share)()
	if in == nil {
		if n.files, err = p.bindFiles(ctx, scan, members, &n.gauge); err != nil {
			return nil, err
		}
		n.table = n.files
		return n, p.adopt(ctx, scan, n.table)
	}
	n.gauge.Start(in.Size())
	n.gauge.Follow(in)
	file, err := openTable(ctx, p.env, in, scan.Options, nil)
	if err != nil {
		return nil, err
	}
	if n.table, p.notes = file.table, append(p.notes, file.notes...); file.marksNulls() {
		p.noteUnusedFlags(scan, file.format.Name)
	}
	return n, p.adopt(ctx, scan, n.table)
}

// tableFile is one file whose format and columns are known.
type tableFile struct {
	in     *storage.Input
	format format.Format
	table  format.Table
	notes  []string // besides the table's
}

// openTable opens a piece of a file or, if that is nil, all of it.
func openTable(ctx context.Context, env exec.Env, in *storage.Input, options spec.Read, piece *spec.Piece) (_ *tableFile, err error) {
	f := &tableFile{in: in}
	if f.format, err = inputFormat(ctx, in, options); err != nil {
		return nil, err
	}
	if options.Sheet != "" && !isWorkbook(f.format) {
		return nil, spec.Errorf(spec.UsageError, "--sheet does not apply to %s", f.format.Name).In(in.Path).Hintf("in a join, pass --left-sheet or --right-sheet")
	}
	if lacked := lackedWrapping(in, options); lacked != nil {
		f.notes = []string{in.Path + ": read as it is, since it is not the " + lacked.name + " that its name says"}
	}
	if piece != nil {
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

func (f *tableFile) allNotes() []string { return slices.Concat(f.notes, f.table.Notes()) }

func (f *tableFile) close() {
	if saved, ok := f.table.(savedTable); ok {
		saved.Close()
	}
	f.in.Close()
}

// noteUnusedFlags tells of those that only delimited text follows. They are no error, since another input may be that.
func (p *Plan) noteUnusedFlags(scan *spec.Scan, typedFormat string) {
	o := scan.Options
	isUTF8 := strings.HasPrefix(strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(o.Encoding)), "utf8")
	isSpelt := slices.ContainsFunc(formats(), func(f format.Format) bool { return f.Name == typedFormat && f.Spelt })
	for _, flag := range []struct {
		name  string
		given bool
		why   string
	}{
		{"--null", len(o.Nulls) > 0, ", which marks its own nulls"}, {"--encoding", o.Encoding != "" && !isUTF8, ", whose text is UTF-8"},
		{"--no-header", o.NoHeader, ""}, {"--skip-lines", o.SkipLines != 0, ""}, {"--bad-rows", o.BadRows != nil, ""},
		{"--decimal-comma", o.DecimalComma != nil && *o.DecimalComma && !isSpelt, ""}, {"--date-format", o.DateFormat != "" && !isSpelt, ""},
	} {
		if flag.given {
			p.notef("%s: %s does not apply to %s%s", storage.Shown(scan.Path), flag.name, typedFormat, flag.why)
		}
	}
}

// open returns one input, or else the files of a folder or a glob. It spools a stream that the query reads twice,
// even one that could start again, since the two scans may be under way at once.
func (p *Plan) open(ctx context.Context, scan *spec.Scan) (in *storage.Input, members []storage.Member, err error) {
	if in, ok := p.inputs[scan]; ok {
		return in, nil, p.env.Store.Spool(ctx, in)
	}
	if scan.Reader != nil {
		in, err = storage.Stream(scan.Path, scan.Reader)
	} else if scan.More != nil {
		members, err = p.places.FindAll(ctx, append([]string{scan.Path}, scan.More...))
	} else {
		in, members, err = p.places.Find(ctx, scan.Path)
	}
	if in != nil {
		p.inputs[scan] = in
	}
	p.notePassedOver(members)
	return in, members, err
}

// notePassedOver tells of files that were left out for their leading _, if they are named as data, or as those that were found.
func (p *Plan) notePassedOver(members []storage.Member) {
	extensionOf := func(name string) string {
		name, _ = splitWrapping(name)
		return strings.ToLower(filepath.Ext(name))
	}
	ofData := map[string]bool{}
	for _, f := range formats() {
		for _, extension := range f.Extensions {
			ofData[extension] = true
		}
	}
	for _, member := range members {
		ofData[extensionOf(member.Path)] = true
	}
	ofData[""] = false // as in _SUCCESS
	if paths := slices.DeleteFunc(p.places.TakePassedOver(), func(path string) bool { return !ofData[extensionOf(path)] }); len(paths) > 0 {
		p.notef("%s: passed over, since a name in its path begins with _ (to read it, name it, or a glob such as '_*')", andOthers(paths[0], int64(len(paths)-1)))
	}
}

// checkSharedTypes refuses a type declared for a column that no input has.
func (p *Plan) checkSharedTypes() error {
	for _, scan := range p.scans {
		for _, declared := range scan.spec.Options.Types {
			has := func(n *scanNode) bool { return len(candidates(n.schema, declared.Column)) > 0 }
			if !slices.ContainsFunc(p.scans, has) {
				return p.missingColumn(scan, declared.Column)
			}
		}
	}
	return nil
}

func (n *scanNode) Schema() column.Schema { return n.schema }
func (n *scanNode) Name() string          { return storage.Shown(n.spec.Path) }

func (n *scanNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	want.Bounds = slices.DeleteFunc(slices.Clone(want.Bounds), func(b format.Bound) bool {
		return !n.schema[b.Column].Type.Equal(n.table.Schema()[b.Column].Type)
	})
	source, err := n.table.Scan(want)
	if err != nil {
		return err
	}
	if files, ok := source.(*setSource); ok {
		defer files.Close()
	}
	if len(n.spec.Options.Types) > 0 {
		schema := n.schema.Select(want.Columns)
		sink = &exec.Convert{Source: n.table.Schema().Select(want.Columns), Schema: schema, From: schema.Positions(), Next: sink, Hint: "change --types"}
	}
	return exec.Run(ctx, n.env, source, sink)
}

type valuesNode struct {
	env  exec.Env
	spec *spec.Values
}

func (n *valuesNode) Schema() column.Schema { return n.spec.Schema }
func (n *valuesNode) Name() string          { return "the table" }

func (n *valuesNode) Run(ctx context.Context, want Request, sink exec.Sink) error {
	return exec.Run(ctx, n.env, exec.Batches(n.spec.Batches(n.env.Settings.BatchRows), want.Columns), sink)
}
