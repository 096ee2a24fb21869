package files

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/lake"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/json"
	"github.com/tenon/tenon/internal/format/registry"
	"github.com/tenon/tenon/internal/format/xlsx"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// fileSet is the files of a folder or a glob, as one format.Table. Each is opened to learn its columns and again to be
// read, and little is kept of it in between, so that there may be any number.
type fileSet struct {
	ctx     context.Context // of the run
	env     exec.Env
	places  *storage.Places
	options spec.Read
	gauge   *storage.Gauge

	lake   *lake.Table // nil unless that lists the files
	files  []*setFile  // those to read, which for a share are pieces
	whole  []*setFile  // those of the input
	empty  []string    // the paths of files without a byte, and of JSON without a row
	schema column.Schema
	notes  diag.Notes // on the matching of columns
	bad    setBadRows

	surveying sync.Mutex // guards closed, and the readings of the layouts
	closed    bool
}

type setFile struct {
	storage.Member
	logged     *lake.File    // nil unless it is a lake table's
	layout     *layout       // nil if the file is empty
	keys       []storage.Key // those that are not columns of the file itself
	size       int64
	properties format.Properties
	guessed    bool // nothing tells its format
	typed      string
	sheet      sheetFacts
	notes      []diag.Text
	pruned     bool
	piece      *spec.Piece // nil for all of it

	opensByReading bool // as its format does
}

// layout is the columns of some files: their own, and then their keys.
type layout struct {
	schema column.Schema
	own    int
	places []int // of each column in the set's schema

	readings map[int]column.Reading // of the columns that have been surveyed

	first string
	files int64
}

func (l *layout) Schema() column.Schema { return l.schema }
func (l *layout) Name() string          { return andOthers(l.first, l.files-1) }

func sameColumns(a, b column.Schema) bool {
	return slices.EqualFunc(a, b, func(a, b column.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

func (c *Catalog) newFileSet(ctx context.Context, t *Table) *fileSet {
	s := &fileSet{ctx: ctx, env: t.env, places: c.places, options: t.spec.Options, gauge: &t.gauge}
	s.bad.store, s.bad.byFile = c.env.Store, map[*setFile]byteRange{}
	return s
}

func (c *Catalog) openSet(ctx context.Context, t *Table, members []storage.Member) (*fileSet, error) {
	s, scan := c.newFileSet(ctx, t), t.spec
	if name := scan.Options.SourceColumn; name != "" {
		members = withSources(members, name)
	}
	for _, member := range members {
		if scan.Options.Literal != nil {
			member.Keys = nil
		}
		s.files = append(s.files, &setFile{Member: member})
	}
	if err := s.survey(); err != nil {
		return nil, err
	}
	s.files = slices.DeleteFunc(s.files, func(f *setFile) bool {
		if f.layout == nil {
			s.empty = append(s.empty, f.Path)
		}
		return f.layout == nil
	})
	if s.whole = s.files; len(s.files) == 0 {
		return nil, diag.Errorf(diag.DataError, "every file is empty, so the columns are not known").In(scan.Path)
	}
	if at := slices.IndexFunc(s.files, func(f *setFile) bool { return f.typed != "" }); at >= 0 {
		c.noteUnusedFlags(scan, s.files[at].typed)
	}
	s.matchColumns()
	return s, s.checkStrays()
}

// filesAtOnce is how many files are being opened at a time. It is more than the cores, since much of that is waiting.
func (s *fileSet) filesAtOnce() int {
	const memoryEach = 16 << 20
	return int(max(min(int64(4*s.env.Settings.Threads), 32, s.env.Pool.Limit()/memoryEach), 1))
}

// survey learns every file's columns. The error is that of the first file to have one.
func (s *fileSet) survey() error {
	var next atomic.Int64
	var workers sync.WaitGroup
	layouts := &layoutIndex{set: s, byNames: map[string][]*layout{}}
	errs := make([]error, len(s.files))
	for range min(s.filesAtOnce(), len(s.files)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(s.files)); i = next.Add(1) - 1 {
				if errs[i] = s.surveyFile(s.files[i], layouts); errs[i] != nil {
					next.Store(int64(len(s.files)))
				}
			}
		})
	}
	workers.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *fileSet) surveyFile(f *setFile, layouts *layoutIndex) (err error) {
	defer diag.Recover(&err)
	if err := s.ctx.Err(); err != nil {
		return err
	}
	file, err := s.openMember(s.ctx, s.env, f, func(in *storage.Input) { f.size = in.Size() })
	if file == nil {
		return err
	}
	defer file.close()
	own := file.table.Schema()
	schema, keyType := slices.Clone(own), column.Type{Kind: column.Text, Spelling: keySpelling(file)}
	f.keys = f.keysBeside(own)
	if name := s.options.SourceColumn; name != "" && slices.Contains(slices.Concat(own.Names(), keyNames(f.Keys[:len(f.Keys)-1])), name) {
		return SourceIsTaken(name, storage.Shown(f.Path))
	}
	for _, key := range f.keys {
		if key.IsSource {
			keyType = column.Of(column.String)
		}
		schema = append(schema, column.Field{Name: key.Column, Type: keyType})
	}
	known, kind := file.table.Properties(), file.format
	f.properties, f.notes = format.Properties{Rows: known.Rows, RowBytes: known.RowBytes, Exact: known.Exact}, file.allNotes()
	f.layout, f.sheet, f.opensByReading = layouts.find(schema, len(own)), factsOf(f.Path, file.table), kind.OpensByReading
	f.guessed = s.options.Format == "" && kind.Name == registry.Formats()[0].Name && !strings.Contains(strings.ToLower(path.Base(f.Path)), kind.Extensions[0])
	if file.marksNulls() {
		f.typed = kind.Name
	}
	return nil
}

func keyNames(keys []storage.Key) (names []string) {
	for _, key := range keys {
		names = append(names, key.Column)
	}
	return names
}

// keysBeside returns the file's keys that are not among its own columns.
func (f *setFile) keysBeside(own column.Schema) []storage.Key {
	return slices.DeleteFunc(slices.Clone(f.Keys), func(key storage.Key) bool {
		return slices.ContainsFunc(own, func(field column.Field) bool { return field.Name == key.Column })
	})
}

// openMember opens a file, which must still have its layout if it has been given one. It returns nil for one that is
// found empty on its first opening. Opened sees the input before any of it is read or decompressed.
func (s *fileSet) openMember(ctx context.Context, env exec.Env, f *setFile, opened func(*storage.Input)) (file *tableFile, err error) {
	in, err := s.places.Open(ctx, &f.Member)
	if err != nil {
		return nil, err
	}
	defer func() {
		if file == nil {
			in.Close()
		}
	}()
	opened(in)
	options := s.options
	if f.layout == nil && (options.Literal == nil || options.Literal.Width == 0) {
		if head, err := in.Peek(ctx, 1); len(head) == 0 {
			return nil, err
		}
	}
	options.KeepEmptyRows = options.KeepEmptyRows || len(f.Keys) > 0 && !f.Keys[0].IsSource // with its keys, no row is empty
	if file, err = openTable(ctx, env, in, options, f.piece); (errors.Is(err, json.ErrNoRows) || f.MayBeEmpty && errors.Is(err, xlsx.ErrEmpty)) && f.layout == nil {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if s.lake != nil {
		if file.table, err = s.lake.Shape(f.logged, file.table); err != nil {
			return nil, err
		}
	} else if l := f.layout; l != nil && !sameColumns(file.table.Schema(), l.schema[:l.own]) {
		return nil, storage.Changed(f.Path)
	}
	return file, nil
}

// layoutIndex lets files of the same columns share one layout.
type layoutIndex struct {
	set     *fileSet
	mutex   sync.Mutex
	byNames map[string][]*layout
}

func (x *layoutIndex) find(schema column.Schema, own int) *layout {
	names := strings.Join(schema.Names(), "\x00")
	x.mutex.Lock()
	defer x.mutex.Unlock()
	for _, l := range x.byNames[names] {
		if l.own == own && sameColumns(l.schema, schema) {
			l.allowFor(schema)
			return l
		}
	}
	l := &layout{schema: schema, own: own, readings: map[int]column.Reading{}}
	x.set.shareSpellings(l)
	x.byNames[names] = append(x.byNames[names], l)
	return l
}

// checkStrays refuses to take the likes of a README for CSV, among files that say what they are.
func (s *fileSet) checkStrays() error {
	stray := slices.IndexFunc(s.files, func(f *setFile) bool { return f.guessed })
	if stray < 0 || !slices.ContainsFunc(s.files, func(f *setFile) bool { return !f.guessed }) {
		return nil
	}
	return diag.Errorf(diag.UsageError, "unlike the files beside it, this one is of no known format").In(s.files[stray].Path).
		Hintf("choose the files with a glob such as '*.parquet', or %v", opt.From.Pass())
}

func (s *fileSet) matchColumns() {
	var layouts []*layout
	for _, f := range s.files {
		if f.layout.files++; f.layout.files == 1 {
			f.layout.first, layouts = f.Path, append(layouts, f.layout)
		}
	}
	schema, places := catalog.MatchColumns(&s.notes, layouts...)
	for i, l := range layouts {
		l.places = places[i]
	}
	s.schema = schema
}

func (s *fileSet) Schema() column.Schema { return s.schema }

func (s *fileSet) Properties() format.Properties {
	sum := format.Properties{Exact: true, RowBytes: 1}
	for _, f := range s.files {
		sum.Rows, sum.RowBytes, sum.Exact = sum.Rows+f.properties.Rows, max(sum.RowBytes, f.properties.RowBytes), sum.Exact && f.properties.Exact
	}
	return sum
}

// Notes gives the first of each kind of note, with the number of other files that have one like it.
func (s *fileSet) Notes() []diag.Text {
	const maxNotes = 12
	type kind struct {
		text   diag.Text
		latest string // a path
		others int64
	}
	var kinds []*kind
	byWords := map[string]*kind{}
	for _, f := range s.files {
		for _, note := range f.notes {
			words := strings.Map(dropCounts, strings.TrimPrefix(note.String(), f.Path))
			if k := byWords[words]; k != nil && k.latest != f.Path {
				k.others, k.latest = k.others+1, f.Path
			} else if k == nil {
				byWords[words] = &kind{text: note, latest: f.Path}
				kinds = append(kinds, byWords[words])
			}
		}
	}
	var notes []diag.Text
	if s.empty != nil {
		notes = append(notes, diag.Textf("%s: passed over as empty", andOthers(s.empty[0], int64(len(s.empty)-1))))
	}
	for _, k := range kinds {
		if k.others > 0 {
			k.text += diag.Textf("; likewise in %s", diag.Count(k.others, "other file"))
		}
		notes = append(notes, k.text)
	}
	if notes = slices.Concat(notes, s.notes.List(), s.spellingNotes()); len(notes) > maxNotes {
		notes = append(notes[:maxNotes], diag.Textf("and %s on these files", diag.Count(int64(len(notes)-maxNotes), "more note")))
	}
	return notes
}

// dropCounts removes what sets "1 row" apart from "2,000 rows".
func dropCounts(c rune) rune {
	if strings.ContainsRune("0123456789,s", c) {
		return -1
	}
	return c
}

func andOthers(path string, others int64) string {
	if others == 0 {
		return path
	}
	return path + " (and " + diag.Count(others, "other file") + ")"
}
