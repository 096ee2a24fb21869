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
	"encoding/binary"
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
	return n, map[bool]error{true: io.EOF}[n < len(dst)]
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
	source, lines := &readerAt{in: in}, &lines{temp: temp}
	// A stored number is never in doubt, so the decimal mark is not left to be guessed.
	options.DecimalComma = cmp.Or(options.DecimalComma, new(false))
	book := &workbook{ctx: ctx, pool: env.Pool, path: in.Path, decimalComma: *options.DecimalComma}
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
	sheet, err := csv.CSV().Open(ctx, env, storage.Rereadable(in.Path, lines.padded), options)
	return &table{sheet, book.notes, lines.count}, err
}

// lines keeps a sheet's rows in a temporary file, since all must be as wide as the widest.
// Each is its number of cells and its size, in four bytes each, and then its text.
type lines struct {
	temp        *storage.Temp
	unwritten   []byte
	size, count int64
	width       int
}

func (l *lines) add(text []byte, cells int) error {
	l.unwritten = append(binary.LittleEndian.AppendUint64(l.unwritten, uint64(cells)|uint64(len(text))<<32), text...)
	if l.width, l.count = max(l.width, cells), l.count+1; len(l.unwritten) < 256<<10 {
		return nil
	}
	return l.flush()
}

func (l *lines) flush() error {
	err := l.temp.WriteAt(l.unwritten, l.size)
	l.size, l.unwritten = l.size+int64(len(l.unwritten)), l.unwritten[:0]
	return err
}

func (l *lines) padded() io.Reader { return &paddedLines{lines: l} }

type paddedLines struct {
	*lines
	offset int64
	block  []byte
	ready  bytes.Buffer
}

func (p *paddedLines) Read(dst []byte) (int, error) {
	for p.ready.Len() < len(dst) && (p.offset < p.size || len(p.block) > 0) {
		if len(p.block) >= 8 && len(p.block) >= 8+int(binary.LittleEndian.Uint32(p.block[4:])) {
			cells, end := int(binary.LittleEndian.Uint32(p.block)), 8+binary.LittleEndian.Uint32(p.block[4:])
			p.ready.Write(p.block[8:end])
			p.ready.Write(bytes.Repeat([]byte{','}, max(p.width-max(cells, 1), 0)))
			p.ready.WriteByte('\n')
			p.block = p.block[end:]
			continue
		}
		more := make([]byte, min(p.size-p.offset, 256<<10))
		if err := p.temp.ReadAt(more, p.offset); err != nil {
			return 0, err
		}
		p.block, p.offset = append(p.block, more...), p.offset+int64(len(more))
	}
	return p.ready.Read(dst)
}
