package output

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/registry"
	"github.com/tenon/tenon/internal/format/xlsx"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// This file starts the outputs that are parts of something more: sheets of workbooks, and tables of databases.

// workbook is the sheets that a run writes to one file, which is written when they are all there.
type workbook struct {
	*xlsx.Book
	old  *storage.Input // nil if the file is new
	file *storage.Output
	path string
}

// isTable reports whether an output is a database's.
func isTable(output *spec.Output) bool {
	container, _ := storage.SplitPart(output.Path)
	return output.Writer == nil && database.IsAddress(container, output.Options.Format)
}

// sheetOf returns the workbook and the sheet that an output names, or no sheet.
func sheetOf(output *spec.Output) (book, sheet string) {
	if book, sheet = storage.SplitPart(output.Path); output.Writer != nil || !storage.HasExtension(book, ".xlsx", ".xlsm") || book == output.Path {
		return output.Path, ""
	}
	return book, cmp.Or(sheet, "Sheet1")
}

// FormatOf returns the format in which an output is written.
func FormatOf(output *spec.Output) (format.Format, error) {
	if isTable(output) {
		return database.Format(), nil
	}
	whole := *output
	if whole.Path, _ = storage.SplitPart(output.Path); strings.HasPrefix(output.Path[len(whole.Path):], "#version=") {
		return format.Format{}, diag.Errorf(diag.UsageError, "Tenon does not write lake tables").In(output.Path)
	}
	f, err := registry.ForOutput(&whole)
	if _, sheet := sheetOf(output); err == nil && whole.Path != output.Path && (sheet == "" || !registry.IsWorkbook(f)) {
		err = diag.Errorf(diag.UsageError, "only a workbook or a database can have a part of it written").In(output.Path)
	}
	return f, err
}

// checkContainer refuses options that mean nothing where an output goes.
func checkContainer(output *spec.Output) error {
	_, sheet := sheetOf(output)
	switch options := output.Options; {
	case (sheet != "" || isTable(output)) && (IsFolder(output) || output.Naming != nil || output.Attempt != nil):
		return diag.Errorf(diag.UsageError, "a sheet or a database's table cannot be shared among files").In(storage.Shown(output.Path))
	case options.Append && options.Overwrite:
		return diag.Errorf(diag.UsageError, "%v cannot be combined with %v", opt.Append, opt.Overwrite)
	case options.Append && !isTable(output) && (len(options.PartitionBy) == 0 || output.Attempt != nil):
		return diag.Errorf(diag.UsageError, "%v adds to a database's table, or to the folder of %v", opt.Append, opt.PartitionBy).In(output.Path).Hintf("to stack files, name them both as inputs")
	}
	return nil
}

func (o *Output) createTable(ctx context.Context) error {
	address, name := storage.SplitPart(o.spec.Path)
	load, err := database.Begin(ctx, address, name, o.schema, o.spec.Options)
	if err != nil {
		return err
	}
	o.file = storage.Transacted(load.Name(), load.Identity, load)
	if given := load.Types(o.schema); given != nil {
		o.convertTo(given)
	}
	return nil
}

func (o *Output) createSheet(ctx context.Context, path, name string) (err error) {
	s := o.set
	file, err := s.places.Create(ctx, path, true)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(s.books, func(b *workbook) bool { return b.file.Overlaps(file) }); at >= 0 {
		file.Discard()
		o.book = s.books[at]
	} else {
		o.book = &workbook{Book: xlsx.NewBook(), file: file, path: path}
		s.books = append(s.books, o.book)
		if o.book.old, err = s.places.Open(ctx, &storage.Member{Path: path, IsWhole: true}); err == nil && o.book.old.Size() > 0 {
			o.book.Book, err = xlsx.OpenBook(ctx, s.env, o.book.old)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	o.file = o.book.file
	o.format, err = o.book.Sheet(name, !o.spec.Options.NoOverwrite, o.isResult)
	if o.book.IsStale() {
		s.notes.Addf("%s: formulas refer to a sheet that was replaced, so recalculate the workbook in a spreadsheet", path)
	}
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		return failure.In(o.spec.Path)
	}
	return err
}

// checkUnchanged refuses to replace a workbook that has been saved or made since it was read, whose changes would be lost.
func (b *workbook) checkUnchanged(ctx context.Context, places *storage.Places) error {
	now, err := places.Open(ctx, &storage.Member{Path: b.path, IsWhole: true})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer now.Close()
	if b.old == nil || !b.old.IsSameVersion(now) {
		return storage.Changed(b.path)
	}
	return nil
}

func (b *workbook) release() {
	if b.Release(); b.old != nil {
		b.old.Close()
		b.old = nil
	}
}
