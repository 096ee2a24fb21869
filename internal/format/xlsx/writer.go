package xlsx

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

const (
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas       = "http://schemas.openxmlformats.org/"
	mainSpace     = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	relation      = schemas + "officeDocument/2006/relationships"
	relationships = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	contentType   = `" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.`
)

// ownWorkbook is also how the reader knows a workbook that Tenon wrote, so it must not change.
const ownWorkbook = `<workbook` + mainSpace + ` xmlns:r="` + relation + `"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`

// fixedParts are those of the archive that come before the sheet, which is the last.
var fixedParts = [][2]string{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml` + contentType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml` + contentType + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml` + contentType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", relationships + `<Relationship Id="rId1" Type="` + relation + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/_rels/workbook.xml.rels", relationships + `<Relationship Id="rId1" Type="` + relation + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relation + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/workbook.xml", ownWorkbook},
	{"xl/styles.xml", `<styleSheet` + mainSpace + `><numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/>` +
		`<numFmt numFmtId="165" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/></numFmts><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="4"><xf numFmtId="0"/>` +
		`<xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="165" applyNumberFormat="1"/><xf numFmtId="21" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
	// The columns are wide enough for a timestamp, which would otherwise show as hashes.
	{"xl/worksheets/sheet1.xml", `<worksheet` + mainSpace + `><sheetFormatPr baseColWidth="18" defaultRowHeight="15"/><sheetData>`},
}

func checkWrite(schema column.Schema, options spec.Write) error {
	if len(schema) > maxColumns {
		return diag.Errorf(diag.DataError, "there are %s, and a sheet holds %s", diag.Count(int64(len(schema)), "column"), diag.Thousands(maxColumns))
	}
	if options.Compression != "" {
		return diag.Errorf(diag.UsageError, "%v does not apply to xlsx", opt.Compression)
	}
	return format.CheckOptions("xlsx", options, opt.OutNoHeader, opt.EscapeFormulas)
}

type writer struct {
	env      format.Env
	archive  *zip.Writer
	schema   column.Schema
	noHeader bool
	sheet    io.Writer // nil until the first row
	rows     int
}

func create(env format.Env, out io.Writer, schema column.Schema, _ []key.SortKey, options spec.Write) format.Writer {
	w := &writer{env: env, archive: zip.NewWriter(out), schema: schema, noHeader: options.NoHeader}
	w.archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.DefaultCompression) })
	return w
}

func (w *writer) begin() (err error) {
	if w.sheet != nil {
		return nil
	}
	for i := 0; i < len(fixedParts) && err == nil; i++ {
		if w.sheet, err = w.archive.Create(fixedParts[i][0]); err == nil {
			_, err = io.WriteString(w.sheet, declaration+fixedParts[i][1])
		}
	}
	if err != nil || w.noHeader {
		return err
	}
	header := []byte("<row>")
	for _, field := range w.schema {
		var problem diag.Text
		if header, problem = appendText(header, []byte(field.Name)); problem != "" {
			return diag.Errorf(diag.DataError, "the column name %s %s", diag.Quote(field.Name), problem)
		}
	}
	w.rows++
	_, err = w.sheet.Write(append(header, "</row>"...))
	return err
}

func (w *writer) Write(part *format.Part) error {
	if err := w.begin(); err != nil {
		return err
	}
	rows, _ := part.Meta.(int)
	if w.rows += rows; w.rows > maxRows {
		return diag.Errorf(diag.DataError, "a sheet holds %s rows, its header included, and there are more", diag.Thousands(maxRows)).
			Hintf("write another format, or share the rows among files with partition")
	}
	_, err := w.sheet.Write(part.Bytes)
	return err
}

func (w *writer) Close() error {
	err := w.begin()
	if err == nil {
		_, err = io.WriteString(w.sheet, "</sheetData></worksheet>")
	}
	if err != nil {
		return err
	}
	return w.archive.Close()
}

func (w *writer) Encoder() format.Encoder { return &encoder{writer: w} }

type encoder struct {
	*writer
	line, text []byte
}

func (*encoder) Close() {}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) (err error) {
	rows, _ := part.Meta.(int)
	for _, batch := range batches {
		for row := range batch.Len {
			e.line = append(e.line[:0], "<row>"...)
			for c, v := range batch.Columns {
				if problem := e.appendCell(v, row); problem != "" {
					return column.BadCell(batch, e.schema[c].Name, &column.CellError{Row: row, Text: string(e.text), Problem: problem})
				}
			}
			if part.Bytes, err = e.env.Pool.Grow(part.Bytes, len(e.line)+len("</row>")); err != nil {
				return err
			}
			part.Bytes = append(append(part.Bytes, e.line...), "</row>"...)
		}
		rows += batch.Len
	}
	part.Meta = rows
	return nil
}

// appendCell writes as text any value that a workbook's numbers, which have 15 digits, would change.
func (e *encoder) appendCell(v *column.Vector, row int) (problem diag.Text) {
	if v.IsNull(row) {
		e.line = append(e.line, "<c/>"...)
		return ""
	}
	v, row = v.Entry(row)
	e.text = column.AppendText(e.text[:0], v, row)
	switch kind := v.Type.Kind; {
	case kind == column.Bool:
		e.line = fmt.Appendf(e.line, `<c t="b"><v>%d</v></c>`, v.Data[row])
		return ""
	case kind.IsFloat() && fitsSheet(v.Float(row)), kind.IsNumber() && !kind.IsFloat() && digits(e.text) <= 15:
		e.line = append(append(append(e.line, "<c><v>"...), e.text...), "</v></c>"...)
		return ""
	case kind.IsDateTime() || kind == column.Time:
		if days, s, ok := daysOf(v, row); ok {
			e.line = append(strconv.AppendFloat(fmt.Appendf(e.line, `<c s="%d"><v>`, s), days, 'f', -1, 64), "</v></c>"...)
			return ""
		}
	}
	e.line, problem = appendText(e.line, e.text)
	return problem
}

// fitsSheet reports whether a float is neither infinite, NaN nor subnormal, which Excel takes for zero.
func fitsSheet(value float64) bool {
	const leastNormal = 0x1p-1022
	return value == 0 || math.Abs(value) >= leastNormal && math.Abs(value) <= math.MaxFloat64
}

// digits returns how many digits a number has from its first that is not zero, leaving out the zeros that end a fraction.
func digits(number []byte) int {
	if bytes.ContainsRune(number, '.') {
		number = bytes.TrimRight(number, "0")
	}
	number = bytes.TrimLeft(number, "-0.")
	return len(number) - bytes.Count(number, []byte{'.'})
}

// appendText appends a cell of text, which is never taken for a formula.
func appendText(dst, text []byte) (_ []byte, problem diag.Text) {
	if !utf8.Valid(text) {
		return dst, "is not UTF-8 text, which a sheet requires"
	}
	dst = append(dst, `<c t="inlineStr"><is><t xml:space="preserve">`...)
	characters := 0
	for i, c := range string(text) {
		switch characters += utf16.RuneLen(c); {
		case c == '<' || c == '>' || c == '&' || c == '\r':
			dst = fmt.Appendf(dst, "&#%d;", c)
		case lacksXML(c), c == '_' && looksEscaped(text[i:]):
			dst = fmt.Appendf(dst, "_x%04X_", c)
		default:
			dst = utf8.AppendRune(dst, c)
		}
	}
	if characters > maxCharacters {
		problem = diag.Textf("has more than the %s characters that a sheet's cell holds", diag.Thousands(maxCharacters))
	}
	return append(dst, "</t></is></c>"...), problem
}

func lacksXML(c rune) bool {
	return c < ' ' && c != '\n' && c != '\t' && c != '\r' || c == 0xfffe || c == 0xffff
}

// looksEscaped reports whether text begins with what would be read as an escape, whose end may be the start of a real one.
func looksEscaped(text []byte) bool {
	const open = len("_x0041")
	if len(text) <= open || text[1] != 'x' {
		return false
	}
	_, err := strconv.ParseUint(string(text[2:open]), 16, 16)
	next, _ := utf8.DecodeRune(text[open:])
	return err == nil && (next == '_' || lacksXML(next))
}
