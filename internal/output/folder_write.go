package output

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spill"
	"github.com/tenon/tenon/internal/storage"
)

// sealsAtOnce is how many files may be on their way to a disk or a server while the next is written.
const sealsAtOnce = 16

// partName is a file of a folder.
type partName struct {
	path string
	part int
}

func (o *Output) endFolder(ctx context.Context) error {
	if o.decided == nil {
		o.decide()
	}
	for i, field := range o.decided {
		if slices.Contains(o.folder.hashed, o.folder.written[i]) && o.schema[i].Type.Kind == column.Text && !field.Type.Kind.HasViews() {
			o.set.notes.Addf("%s: column %q is hashed as text, but written as %s (to hash it as that, %v)",
				o.spec.Path, field.Name, field.Type, opt.Types.Pass(diag.Quote(field.Name+":"+field.Type.String())))
		}
	}
	sorted := spill.NewBuffer(o.env(), o.folder.schema)
	defer sorted.Release()
	if err := o.folder.sort.Emit(ctx, sorted); err != nil {
		return err
	}
	o.folder.sort.Release()
	sorted.Seal()
	seals, going := errgroup.WithContext(ctx)
	seals.SetLimit(sealsAtOnce)
	err := o.folder.eachFile(sorted, func(name partName, from, to int64) error {
		return o.writePart(ctx, going, name, sorted.Source(from, to), seals)
	})
	return cmp.Or(seals.Wait(), err)
}

// eachFile passes visit each file's rows among those sorted. Without folders, a part that has no rows still has a file.
// With them, only a table that has no rows gets an empty one, which keeps its columns, unless a pipeline names the files.
func (f *folder) eachFile(sorted *spill.Buffer, visit func(name partName, from, to int64) error) error {
	if len(f.by) > 0 && !f.named && sorted.Len() == 0 {
		return visit(partName{path: newPathMaker(f).ofNulls()}, 0, 0)
	}
	reader := sorted.Reader()
	defer reader.Release()
	for from, part := int64(0), 0; from < sorted.Len() || len(f.by) == 0 && part < f.parts; part++ {
		name := partName{part: part}
		if len(f.by) > 0 {
			page := reader.PageOf(from)
			batch, err := reader.Page(page)
			if err != nil {
				return err
			}
			name = f.nameOf(batch, int(from-reader.Starts()[page]))
		}
		to, err := f.endOf(name, reader, from, sorted.Len())
		if err == nil && (f.othersPart == nil || from < to || !f.othersPart(name.part)) {
			err = visit(name, from, to)
		}
		if from = to; err != nil {
			return err
		}
	}
	return nil
}

// endOf returns the first row, from the given one up to end, that is not in the named file.
func (f *folder) endOf(name partName, reader *spill.BufferReader, row, end int64) (int64, error) {
	for row < end {
		page := reader.PageOf(row)
		batch, err := reader.Page(page)
		if err != nil {
			return 0, err
		}
		first := int(row - reader.Starts()[page])
		n := sort.Search(batch.Len-first, func(i int) bool { return f.nameOf(batch, first+i) != name })
		if row += int64(n); first+n < batch.Len {
			break
		}
	}
	return row, nil
}

func (f *folder) nameOf(batch *column.Batch, row int) partName {
	parts, at := batch.Columns[len(f.written)].Entry(row)
	name := partName{part: int(parts.Int(at))}
	if len(f.by) > 0 {
		paths, at := batch.Columns[len(f.written)+1].Entry(row)
		name.path = string(paths.Bytes(at))
	}
	return name
}

func (o *Output) addPart(ctx context.Context, name partName) (*storage.Output, error) {
	if o.file != nil {
		return o.file.Add(o.fileOf(name))
	}
	file, err := o.createInFolder(ctx, name, len(o.added))
	if err == nil {
		o.added = append(o.added, file)
	}
	return file, err
}

// writePart writes a file within going. It may be committed for as long as ctx lasts.
func (o *Output) writePart(ctx, going context.Context, name partName, rows format.Source, seals *errgroup.Group) error {
	file, err := o.addPart(ctx, name)
	if err != nil {
		return err
	}
	o.paths = append(o.paths, file.Path)
	write := o.newWrite(file)
	if err = exec.Run(going, o.env(), rows, &exec.Convert{Source: o.schema, Schema: o.decided, From: o.decided.Positions(), Inferred: true, Next: write}); err == nil {
		err = o.finish(going, write, file)
	}
	if err != nil {
		file.Discard()
		return err
	}
	seals.Go(func() (err error) {
		defer diag.Recover(&err)
		if o.file != nil { // which now holds it
			defer file.Discard()
		}
		return file.Seal()
	})
	return nil
}
