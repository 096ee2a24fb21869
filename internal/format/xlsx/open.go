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
		Name: "xlsx", Extensions: []string{".xlsx", ".xlsm"}, Typed: true, ReadsText: true, Open: open, Check: checkWrite, Create: create,
		Recognises: func(head []byte) bool { return bytes.HasPrefix(head, []byte("PK\x03\x04")) },
	}
}

// table is a sheet, as CSV.
type table struct {
	format.Table
	notes []string
	rows  int64
}

// Close ends the sheet's use of its run.
func (t *table) Close() {
	if sheet, ok := t.Table.(interface{ Close() }); ok {
		sheet.Close()
	}
}

// WriteBadRows writes none, since every row is as wide as the widest.
func (*table) WriteBadRows(io.Writer) error { return nil }

func (t *table) Notes() []string { return append(t.Table.Notes(), t.notes...) }

func (t *table) Traits() format.Traits {
	return format.Traits{Rows: t.rows, RowBytes: t.Table.Traits().RowBytes}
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

func open(ctx context.Context, env format.Env, in *storage.Input, options spec.Read) (format.Table, error) {
	if err := env.Store.Spool(ctx, in); err != nil {
		return nil, err
	}
	temp, err := env.Store.Temp()
	if err != nil {
		return nil, err
	}
	in.AfterClose(temp.Close)
	source, lines := &readerAt{in: in}, &lines{temp: temp, skipped: int64(options.SkipLines)}
	// A stored number is never in doubt, so the decimal mark is not left to be guessed.
	options.DecimalComma = cmp.Or(options.DecimalComma, new(false))
	book := &workbook{ctx: ctx, pool: env.Pool, path: in.Path, decimalComma: *options.DecimalComma, textNumbers: map[int]int64{}}
	defer book.release()
	if book.archive, err = zip.NewReader(source, in.Size()); err == nil {
		err = book.readSheet(options.Sheet, lines)
	}
	if _, explained := errors.AsType[*spec.Error](err); err != nil && !explained {
		err = spec.Errorf(spec.DataError, "it is not a workbook, or is damaged or cut off: %v", err).In(in.Path)
	}
	if err = cmp.Or(ctx.Err(), source.failure, err); err != nil {
		return nil, err
	}
	options.Format, options.Delimiter, options.Quote, options.Encoding, options.Sheet = "csv", ',', 0, "utf-8", ""
	sheet, firstLine, err := csv.Open(ctx, env, storage.Rereadable(in.Path, lines.padded), options)
	if err != nil {
		return nil, err
	}
	for position, field := range sheet.Schema() {
		field.Type.Spelling.Marked = book.textNumbers[position] >= firstLine
	}
	return &table{sheet, book.notes, lines.count}, nil
}
