package xlsx

import (
	"fmt"
	"io"
	"strconv"

	"github.com/clipperhouse/displaywidth"
	"github.com/klauspost/compress/s2"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func checkWrite(schema column.Schema, options spec.Write) error {
	if len(schema) > maxColumns {
		return diag.Errorf(diag.DataError, "there are %s, and a sheet holds %s", diag.Count(int64(len(schema)), "column"), diag.Thousands(maxColumns))
	}
	if options.Compression != "" {
		return diag.Errorf(diag.UsageError, "%v does not apply to xlsx, which is always a zip archive with deflate", opt.Compression)
	}
	return format.CheckOptions("xlsx", options, opt.OutNoHeader, opt.EscapeFormulas)
}

// create starts a workbook of one sheet.
func create(env format.Env, out io.Writer, schema column.Schema, order []key.SortKey, options spec.Write) format.Writer {
	book := NewBook()
	f, _ := book.Sheet("Sheet1", false, true) // which a new book takes
	if file, ok := out.(*storage.Output); ok {
		file.AfterDiscard(book.Release)
	}
	return wholeBook{f.Create(env, out, schema, order, options), book, out}
}

type wholeBook struct {
	format.Writer
	book *Book
	out  io.Writer
}

func (w wholeBook) Close() error {
	defer w.book.Release()
	if err := w.Writer.Close(); err != nil {
		return err
	}
	return w.book.Write(w.out)
}

// writtenSheet keeps its rows in a temporary file, since the widths of its columns come before them.
type writtenSheet struct {
	*Book
	number   int
	env      format.Env
	schema   column.Schema
	noHeader bool

	temp   *storage.Temp
	blocks []int // the size of each compressed part in temp
	size   int64
	extent
}

// extent is a number of rows, and the most characters in each of their columns.
type extent struct {
	rows   int
	widths []int
}

// create starts the sheet, or starts it again.
func (s *writtenSheet) create(env format.Env, _ io.Writer, schema column.Schema, _ []key.SortKey, options spec.Write) format.Writer {
	s.release()
	*s = writtenSheet{Book: s.Book, number: s.number, env: env, schema: schema, noHeader: options.NoHeader, extent: extent{widths: make([]int, len(schema))}}
	if !s.noHeader {
		s.rows++
	}
	return s
}

func (s *writtenSheet) release() {
	if s.temp != nil {
		_ = s.temp.Close() // nothing in it is wanted
		s.temp = nil
	}
}

func (s *writtenSheet) Write(part *format.Part) (err error) {
	own, _ := part.Meta.(*extent)
	if s.rows += own.rows; s.rows > maxRows {
		return diag.Errorf(diag.DataError, "a sheet holds %s rows, its header included, and there are more", diag.Thousands(maxRows)).
			Hintf("write another format, or share the rows among files with partition")
	}
	for c, width := range own.widths {
		s.widths[c] = max(s.widths[c], width)
	}
	if s.temp == nil {
		if s.temp, err = s.env.Store.Temp(); err != nil {
			return err
		}
	}
	block := s2.Encode(nil, part.Bytes)
	s.blocks, s.size = append(s.blocks, len(block)), s.size+int64(len(block))
	return s.temp.WriteAt(block, s.size-int64(len(block)))
}

func (*writtenSheet) Close() error { return nil }

// head returns all that comes before the rows of the table.
func (s *writtenSheet) head() (_ []byte, err error) {
	const button, widest = 3, 60 // that of a header's filter
	text, header := []byte(declaration+`<worksheet`+mainSpace+`>`), []byte(nil)
	if !s.noHeader {
		text = append(text, `<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`...)
	}
	text = append(text, "<cols>"...)
	for c, field := range s.schema {
		width, problem := s.widths[c], diag.Text("")
		if !s.noHeader {
			width = max(width, displaywidth.String(field.Name)+button)
			header, problem = appendText(fmt.Appendf(header, `<c s="%d"`, s.firstStyle+headerCells), []byte(field.Name))
		}
		if problem != "" {
			return nil, diag.Errorf(diag.DataError, "the column name %s %s", diag.Quote(field.Name), problem)
		}
		text = fmt.Appendf(text, `<col min="%[1]d" max="%[1]d" width="%d" customWidth="1"/>`, c+1, min(max(width*11/10+2, 6), widest))
	}
	if text = append(text, "</cols><sheetData>"...); header != nil {
		text = fmt.Appendf(text, "<row>%s</row>", header)
	}
	return text, nil
}

func (s *writtenSheet) writeTo(out io.Writer) error {
	text, err := s.head()
	var block []byte
	for i, offset := 0, int64(0); err == nil; i++ {
		if _, err = out.Write(text); err != nil || i == len(s.blocks) {
			break
		}
		block = column.Resize(block, s.blocks[i])
		if err, offset = s.temp.ReadAt(block, offset), offset+int64(len(block)); err == nil {
			text, err = s2.Decode(text[:cap(text)], block)
		}
	}
	if err != nil {
		return err
	}
	filter := fmt.Sprintf(`<autoFilter ref="A1:%s"/>`, cellName(s.rows, len(s.schema)))
	if s.noHeader {
		filter = ""
	}
	_, err = io.WriteString(out, "</sheetData>"+filter+"</worksheet>")
	return err
}

func (s *writtenSheet) Encoder() format.Encoder { return &encoder{writtenSheet: s} }

type encoder struct {
	*writtenSheet
	line, text []byte
}

func (*encoder) Close() {}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) (err error) {
	if part.Meta == nil {
		part.Meta = &extent{widths: make([]int, len(e.schema))}
	}
	own, _ := part.Meta.(*extent)
	for _, batch := range batches {
		for row := range batch.Len {
			e.line = append(e.line[:0], "<row>"...)
			for c, v := range batch.Columns {
				if problem := e.appendCell(v, row); problem != "" {
					return column.BadCell(batch, e.schema[c].Name, &column.CellError{Row: row, Text: string(e.text), Problem: problem})
				} else if len(e.text) > own.widths[c] {
					own.widths[c] = max(own.widths[c], displaywidth.Bytes(e.text))
				}
			}
			if part.Bytes, err = e.env.Pool.Grow(part.Bytes, len(e.line)+len("</row>")); err != nil {
				return err
			}
			part.Bytes = append(append(part.Bytes, e.line...), "</row>"...)
		}
		own.rows += batch.Len
	}
	return nil
}

// appendCell writes as text any value that a workbook's numbers, which have 15 digits, would change.
func (e *encoder) appendCell(v *column.Vector, row int) (problem diag.Text) {
	if v.IsNull(row) {
		e.line, e.text = append(e.line, "<c/>"...), e.text[:0]
		return ""
	}
	v, row = v.Entry(row)
	e.text = column.AppendText(e.text[:0], v, row)
	switch kind := v.Type.Kind; {
	case kind == column.Bool:
		e.line = fmt.Appendf(e.line, `<c t="b"><v>%d</v></c>`, v.Data[row])
		return ""
	case kind.IsFloat() && fitsSheet(v.Float(row)):
		e.line = append(append(append(e.line, "<c><v>"...), e.text...), "</v></c>"...)
		return ""
	case kind.IsNumber() && !kind.IsFloat() && digits(e.text) <= sheetDigits:
		e.line = append(append(e.startCell(wholeCells+min(int(v.Type.Scale), sheetDigits)), e.text...), "</v></c>"...)
		return ""
	case kind.IsDateTime() || kind == column.Time:
		if days, style, ok := daysOf(v, row, e.since1904); ok {
			if e.line = append(strconv.AppendFloat(e.startCell(style), days, 'f', -1, 64), "</v></c>"...); style >= fineTimestampCells {
				e.text = append(e.text, "00"...) // for its width
			}
			return ""
		}
	}
	e.line, problem = appendText(append(e.line, "<c"...), e.text)
	return problem
}

func (e *encoder) startCell(style int) []byte {
	return append(strconv.AppendInt(append(e.line, `<c s="`...), int64(e.firstStyle+style), 10), `"><v>`...)
}
