// Package xlsx reads and writes Excel workbooks.
//
// A sheet is read by turning it into CSV, so that headers, titles, empty rows and types follow the same rules. The usual
// library gives a cell either as it is displayed, which may be rounded, or without the style that shows it to be a date.
package xlsx

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/csv"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// What a sheet holds.
const (
	maxRows       = 1 << 20
	maxColumns    = 1 << 14
	maxCharacters = 1<<15 - 1
)

// Format returns the format of workbooks.
func Format() format.Format {
	return format.Format{
		Name: "xlsx", Extensions: []string{".xlsx", ".xlsm"}, Typed: true, ReadsText: true, ShowsPlaces: true, OpensByReading: true, Open: open, Check: checkWrite, Create: create,
		Recognises: func(head []byte) bool {
			return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte(compoundMagic))
		},
	}
}

// readerAt remembers a failure to read, which the archive may report as damage.
type readerAt struct {
	in      *storage.Input
	failure error
}

func (r *readerAt) ReadAt(dst []byte, offset int64) (int, error) {
	if offset < 0 || offset >= r.in.Size() {
		return 0, io.EOF
	}
	n := int(min(int64(len(dst)), r.in.Size()-offset))
	if err := r.in.ReadAt(dst[:n], offset); err != nil {
		r.failure = err
		return 0, err
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}

// withWorkbook loads the workbook in a file, for as long as use takes.
func withWorkbook(ctx context.Context, env format.Env, in *storage.Input, use func(*workbook) error) (err error) {
	source, book := &readerAt{in: in}, &workbook{ctx: ctx, pool: env.Pool, path: in.Path}
	defer book.release()
	if book.archive, err = zip.NewReader(source, in.Size()); err == nil {
		err = book.load()
	}
	if err == nil {
		err = use(book)
	}
	if _, explained := errors.AsType[*diag.Error](err); err != nil && !explained {
		err = diag.Errorf(diag.DataError, "it is not a workbook, or is damaged or cut off: %v", err).In(in.Path)
	}
	return cmp.Or(ctx.Err(), source.failure, err)
}

// ErrEmpty is the cause of the error for a sheet that has no cell.
var ErrEmpty = errors.New("the sheet is empty")

// Sheets returns the names of those that have cells and match a glob in any letter case, with the hidden ones apart.
func Sheets(ctx context.Context, env format.Env, in *storage.Input, glob string) (names, hidden []string, _ error) {
	if err := env.Store.Spool(ctx, in); err != nil {
		return nil, nil, err
	}
	err := withWorkbook(ctx, env, in, func(book *workbook) error {
		for _, t := range book.tabs {
			if matches, _ := path.Match(strings.ToLower(glob), strings.ToLower(t.name)); matches && t.hasCells && !t.hidden {
				names = append(names, t.name)
			} else if matches && t.hasCells {
				hidden = append(hidden, t.name)
			}
		}
		if names == nil {
			return diag.Errorf(diag.UsageError, "no sheet matches %q; the sheets are %s", glob, diag.List(book.sheetNames())).In(in.Path)
		}
		return nil
	})
	return names, hidden, err
}

func open(ctx context.Context, env format.Env, in *storage.Input, options spec.Read) (format.Table, error) {
	if err := env.Store.Spool(ctx, in); err != nil {
		return nil, err
	}
	if head, err := in.Peek(ctx, len(compoundMagic)); err != nil {
		return nil, err
	} else if string(head) == compoundMagic {
		return nil, refuseCompound(ctx, in)
	}
	temp, err := env.Store.Temp()
	if err != nil {
		return nil, err
	}
	in.AfterClose(temp.Close)
	t := &table{reopen: func(use func(*workbook) error) error { return withWorkbook(ctx, env, in, use) }}
	if err := t.reopen(func(book *workbook) (err error) {
		book.decimalComma = options.DecimalComma != nil && *options.DecimalComma
		if t.tab, err = book.choose(options.Sheet); err == nil {
			book.isOwn = t.tab.isOwn
			t.sheet, err = book.readSheet(t.tab.part, &lines{temp: temp, skipped: int64(options.SkipLines)})
		}
		return err
	}); err != nil {
		return nil, err
	}
	if names := t.sheet.sheetNames(); len(names) > 1 && t.sheet.widest == 0 {
		failure := diag.Errorf(diag.DataError, "the sheet %q is empty", t.tab.name).In(in.Path).Hintf("to choose another of %s, %v", diag.List(names), opt.Sheet.Pass())
		failure.Cause = ErrEmpty
		return nil, failure
	} else if len(names) > 1 && options.Sheet == "" {
		t.notes = append(t.notes, diag.Textf("%s: read the sheet %q, of %s (to choose another, %v)", in.Path, t.tab.name, diag.List(names), opt.Sheet.Pass()))
	}
	for _, totals := range t.sheet.totals {
		t.notes = append(t.notes, diag.Textf("%s: left out %s, the totals row of a table", in.Path, totals))
	}

	options.Format, options.Delimiter, options.Quote, options.Encoding, options.Sheet = "csv", ',', 0, "utf-8", ""
	options.KeepEmptyRows, options.NoPreamble = options.KeepEmptyRows || t.sheet.isOwn, options.NoPreamble || t.sheet.isOwn
	if t.Sheet, err = csv.OpenSheet(ctx, env, storage.Rereadable(in.Path, t.sheet.out.padded), options); err != nil {
		return nil, err
	}
	for position, field := range t.Schema() {
		if name, ok := strings.CutPrefix(field.Name, standIn); ok {
			return nil, t.uncalculatedError(parseArea(name))
		}
		spelling := field.Type.Spelling
		spelling.Marked = t.sheet.textValues[position+1] > t.RowsAbove()
		// A stored fraction is never in doubt, so the decimal mark of its column is not left to the cells.
		if options.DecimalComma == nil && t.sheet.points[position+1] > t.RowsAbove() {
			spelling.Declared, spelling.Wary = spelling.Declared|column.DecimalPoint, false
		}
	}
	return t, nil
}
