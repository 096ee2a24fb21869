package csv

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/simd"
	"github.com/tenon/tenon/internal/spec"
)

func checkWrite(_ column.Schema, options spec.Write) error {
	switch delimiter := options.Delimiter; {
	case options.Compression != "" && options.Compression != "none":
		return diag.Errorf(diag.UsageError, "delimited text cannot be compressed").Hintf("leave out %v", opt.Compression)
	case delimiter != 0 && (!isMarker(delimiter) || delimiter == '"' && options.Quoting != spec.QuoteNever):
		return diag.Errorf(diag.UsageError, "%q cannot be the output's delimiter", delimiter)
	case strings.ContainsAny(options.Null, "\"\r\n"):
		return diag.Errorf(diag.UsageError, "the text for null cannot hold a quote or a line break")
	}
	return format.CheckOptions("delimited text", options, opt.OutDelimiter, opt.OutNoHeader, opt.OutNull, opt.EscapeFormulas, opt.OutQuote, opt.OutBOM)
}

type writer struct {
	env       format.Env
	out       io.Writer
	delimiter byte
	null      []byte
	quoting   spec.Quoting
	escapes   bool   // formulas
	header    []byte // until it is written
	mark      []byte // of the byte order, likewise
	guard     *guard // nil unless a reader could be misled
}

func newWriter(env format.Env, out io.Writer, usual byte, options spec.Write) *writer {
	w := &writer{env: env, out: out, delimiter: usual, null: []byte(options.Null), quoting: options.Quoting, escapes: options.EscapeFormulas}
	if options.Delimiter != 0 {
		w.delimiter = byte(options.Delimiter)
	}
	if options.ByteOrderMark {
		w.mark = []byte("\ufeff")
	}
	if w.delimiter == ',' && w.quoting != spec.QuoteNever && !options.NoHeader {
		w.guard = &guard{reach: sampleSize}
	}
	if bytes.IndexByte(w.null, w.delimiter) >= 0 {
		w.null = appendQuoted(nil, w.null)
	}
	return w
}

func creator(usual byte) func(format.Env, io.Writer, column.Schema, []key.SortKey, spec.Write) format.Writer {
	return func(env format.Env, out io.Writer, schema column.Schema, _ []key.SortKey, options spec.Write) format.Writer {
		w := newWriter(env, out, usual, options)
		if !options.NoHeader {
			w.header = w.appendHeader(nil, schema)
		}
		return w
	}
}

// otherStart is what would pass, at the start of a file, for a byte-order mark, for JSON or for markup.
var otherStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i)(\x{feff}|\s*(\[\s*\{|<([!?]|html)))`) })

// appendHeader leaves an empty name bare, as it came, unless that would make the header an empty row or a padded title.
func (w *writer) appendHeader(dst []byte, schema column.Schema) []byte {
	nameless, quotable := isSpaces([]byte(strings.Join(schema.Names()[min(1, len(schema)):], ""))), string([]byte{w.delimiter, '"', '\r', '\n'})
	misleads := otherStart().MatchString(strings.Join(schema.Names(), string(w.delimiter)))
	for i, field := range schema {
		if i > 0 {
			dst = append(dst, w.delimiter)
		}
		if w.escapes && isFormula([]byte(field.Name)) {
			field.Name = "'" + field.Name
		}
		if w.quoting >= spec.QuoteAll || w.quoting != spec.QuoteNever && (nameless && isSpaces([]byte(field.Name)) || i == 0 && misleads || strings.ContainsAny(field.Name, quotable)) {
			dst = appendQuoted(dst, []byte(field.Name))
		} else {
			dst = append(dst, field.Name...)
		}
	}
	return append(dst, '\n')
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		at := bytes.IndexByte(text, '"')
		if at < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:at+1]...), '"'), text[at+1:]
	}
}

func (w *writer) Write(part *format.Part) error {
	if err := w.writeHeader(); err != nil {
		return err
	}
	return w.write(part.Bytes)
}

func (w *writer) write(text []byte) (err error) {
	var guarded []byte
	if w.guard != nil {
		guarded, text = w.guard.pass(text)
	}
	for _, piece := range [][]byte{guarded, text} {
		if len(piece) > 0 && err == nil {
			_, err = w.out.Write(piece)
		}
	}
	return err
}

func (w *writer) writeHeader() (err error) {
	if w.mark != nil {
		_, err = w.out.Write(w.mark)
		w.mark = nil
	}
	if w.header != nil && err == nil {
		err = w.write(w.header)
		w.header = nil
	}
	return err
}

func (w *writer) Close() error { return w.writeHeader() }

func (w *writer) Encoder() format.Encoder { return &encoder{writer: w} }

// encoder first makes each column the very text that is to be written, and then interleaves the columns.
type encoder struct {
	*writer
	renderers []renderer
	cells     []simd.Cells
	quotable  []uint32
}

// renderer is the memory for one column.
type renderer struct {
	text, escaped, quoted *column.Builder

	// The text of each entry of the latest dictionary, once its rows have made that worth while.
	dict        *column.Vector
	dictRows    int
	entries     *column.Vector
	dictBuilder *renderer
}

func (e *encoder) Close() {}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) error {
	for _, batch := range batches {
		if e.renderers == nil {
			e.renderers, e.cells = make([]renderer, len(batch.Columns)), make([]simd.Cells, len(batch.Columns))
		}
		for i, v := range batch.Columns {
			text := e.render(&e.renderers[i], v)
			e.cells[i] = simd.Cells{Views: text.Views(), Buffers: text.Buffers}
		}
		for row := 0; ; {
			var size int
			size, row = simd.JoinCells(part.Bytes[len(part.Bytes):cap(part.Bytes)], e.cells, row, batch.Len, e.delimiter)
			if part.Bytes = part.Bytes[:len(part.Bytes)+size]; row == batch.Len {
				break
			}
			var err error
			if part.Bytes, err = e.env.Pool.Grow(part.Bytes, max(cap(part.Bytes)+1, e.env.Settings.MorselBytes*2)-len(part.Bytes)); err != nil {
				return err
			}
		}
	}
	return nil
}

// render returns the text of v's cells, quoted where need be, with nulls spelt out.
func (e *encoder) render(r *renderer, v *column.Vector) *column.Vector {
	if entries := e.renderedEntries(r, v); entries != nil {
		gather.Take(column.Made(&r.text), entries, v.Codes(), nil)
		e.spellNulls(r.text, v)
		return r.text.Finish()
	}
	kind, isText := v.Type.Kind, v.Type.Kind.HasViews()
	if !isText {
		v = column.Made(&r.text).Format(v, column.Of(column.Text))
	} else if v.Dict != nil {
		v = gather.Flatten(column.Made(&r.text), v)
	}
	if isText && e.escapes {
		v = escapeFormulas(column.Made(&r.escaped), v)
	}
	if e.quoting != spec.QuoteNever {
		e.quotable = simd.FindQuotable(e.quotable, simd.Cells{Views: v.Views(), Buffers: v.Buffers}, e.delimiter)
	}
	if e.quoting >= spec.QuoteAll {
		e.quotable = slices.DeleteFunc(gather.Range(e.quotable, 0, v.Len), func(row uint32) bool {
			text := v.Bytes(int(row))
			return e.quoting == spec.QuoteText && (kind.IsNumber() || kind == column.Text && column.IsPlainNumber(text)) && bytes.IndexByte(text, e.delimiter) < 0
		})
	}
	if len(e.quotable) == 0 && v.Valid == nil && len(e.null) == 0 {
		return v
	}
	column.Made(&r.quoted).StartCopy(v)
	for _, row := range e.quotable {
		if i := int(row); !v.IsNull(i) && (e.quoting != spec.QuoteUnlessEmpty || len(v.Bytes(i)) > 0) {
			r.quoted.SetAppended(i, appendQuoted(r.quoted.Text(), v.Bytes(i)))
		}
	}
	for i := 0; len(e.null) > 0 && i < v.Len; i++ {
		if bytes.Equal(v.Bytes(i), e.null) { // text that looks like null stays apart from it
			r.quoted.SetAppended(i, appendQuoted(r.quoted.Text(), e.null))
		}
	}
	e.spellNulls(r.quoted, v)
	return r.quoted.Finish()
}

// isFormula reports whether a spreadsheet may run a cell.
func isFormula(cell []byte) bool {
	var number column.Number
	return len(cell) > 0 && strings.IndexByte("=+-@\t\r", cell[0]) >= 0 && !number.Scan(cell)
}

// escapeFormulas puts an apostrophe before each such cell of flat text.
func escapeFormulas(b *column.Builder, v *column.Vector) *column.Vector {
	b.StartCopy(v)
	for i := range v.Len {
		if !v.IsNull(i) && isFormula(v.Bytes(i)) {
			b.SetAppended(i, append(append(b.Text(), '\''), v.Bytes(i)...))
		}
	}
	return b.Finish()
}

func (e *encoder) spellNulls(text *column.Builder, v *column.Vector) {
	for i := range v.Valid.Zeros(v.Len) {
		text.SetBytes(i, e.null)
	}
}

// renderedEntries returns the text of v's dictionary, if it has one that has served a fair share of its size in rows.
// A wide table must have served more, since it keeps such text for every column.
func (e *encoder) renderedEntries(r *renderer, v *column.Vector) *column.Vector {
	if v.Dict == nil {
		return nil
	}
	if v.Dict != r.dict {
		r.dict, r.dictRows, r.entries = v.Dict, 0, nil
	}
	if r.dictRows += v.Len; r.entries == nil && r.dictRows >= max(v.Dict.Len/8, len(e.renderers)/32) {
		entries := *e.render(column.Made(&r.dictBuilder), v.Dict)
		entries.Valid, r.entries = nil, &entries
	}
	return r.entries
}
