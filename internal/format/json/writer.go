package json

import (
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

func checkWrite(schema column.Schema, options spec.Write) error {
	if err := format.CheckOptions("JSON", options); err != nil {
		return err
	}
	if err := format.CheckCompression("JSON", map[string]bool{"": true, "none": true}, options.Compression); err != nil {
		return err
	}
	return format.CheckNames("JSON", schema)
}

// layout is the text around rows. An encoder cannot know that a row is the first, so it puts beforeRow before every one,
// and the writer puts opening in the place of the first.
type layout struct{ opening, beforeRow, afterRow, closing, empty string }

var (
	linesLayout = layout{afterRow: "\n"}
	arrayLayout = layout{opening: "[\n", beforeRow: ",\n", closing: "\n]\n", empty: "[]\n"}
)

type writer struct {
	layout
	env     format.Env
	out     io.Writer
	schema  column.Schema
	leads   [][]byte // what comes before each column's value
	started bool
}

func (l layout) create(env format.Env, out io.Writer, schema column.Schema, _ []key.SortKey, _ spec.Write) format.Writer {
	w := &writer{layout: l, env: env, out: out, schema: schema}
	for i, field := range schema {
		lead := append(column.AppendJSONString([]byte{','}, []byte(field.Name)), ':')
		if i == 0 {
			lead = lead[1:]
		}
		w.leads = append(w.leads, lead)
	}
	return w
}

func (w *writer) Write(part *format.Part) error {
	rows := part.Bytes
	if !w.started {
		if err := w.writeText(w.opening); err != nil {
			return err
		}
		rows, w.started = rows[len(w.beforeRow):], true
	}
	_, err := w.out.Write(rows)
	return err
}

func (w *writer) Close() error {
	if w.started {
		return w.writeText(w.closing)
	}
	return w.writeText(w.empty)
}

func (w *writer) writeText(text string) (err error) {
	if text != "" {
		_, err = io.WriteString(w.out, text)
	}
	return err
}

func (w *writer) Encoder() format.Encoder {
	return &encoder{writer: w, columns: make([]printer, len(w.schema))}
}

// flushSize is how much text an encoder gathers before it moves it to the part. It fits the first-level cache.
const flushSize = 16 << 10

type encoder struct {
	*writer
	columns []printer
	text    []byte
}

// printer is a column of the current batch, and the function that appends one of its values.
type printer struct {
	vector *column.Vector
	print  func(dst []byte, v *column.Vector, row int) []byte
	flat   column.Builder
}

func (p *printer) start(v *column.Vector) {
	p.vector, p.print = gather.Flatten(&p.flat, v), column.AppendJSON
	switch kind := v.Type.Kind; {
	case kind == column.String:
		p.print = printString
	case kind.IsSigned():
		p.print = printInteger
	}
}

func printInteger(dst []byte, v *column.Vector, row int) []byte {
	return strconv.AppendInt(dst, v.Int(row), 10)
}

// printString copies text whole, and starts again if any of it has to be escaped.
func printString(dst []byte, v *column.Vector, row int) []byte {
	text, start := v.Bytes(row), len(dst)
	dst = append(append(append(dst, '"'), text...), `"       `...) // a whole word, for the scan
	if end := plainEnd(dst, start+1); end == start+1+len(text) {
		return dst[:end+1]
	}
	return column.AppendJSONString(dst[:start], text)
}

func (e *encoder) Close() {}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) error {
	for _, batch := range batches {
		for i, v := range batch.Columns {
			e.columns[i].start(v)
		}
		for row := 0; row < batch.Len; {
			first, text := row, e.text[:0]
			for ; row < batch.Len && len(text) < flushSize; row++ {
				text = e.appendRow(text, row)
			}
			if e.text = text; !utf8.Valid(text) {
				return e.notUTF8(batch, first)
			}
			grown, err := e.env.Pool.Grow(part.Bytes, max(len(text), 2*e.env.Settings.MorselBytes-len(part.Bytes)))
			if err != nil {
				return err
			}
			part.Bytes = append(grown, text...)
		}
	}
	return nil
}

func (e *encoder) appendRow(text []byte, row int) []byte {
	text = append(append(text, e.beforeRow...), '{')
	for i := range e.columns {
		p := &e.columns[i]
		if text = append(text, e.leads[i]...); p.vector.IsNull(row) {
			text = append(text, "null"...)
		} else {
			text = p.print(text, p.vector, row)
		}
	}
	return append(append(text, '}'), e.afterRow...)
}

// notUTF8 returns the error for the first value, from a row on, that is not UTF-8.
func (e *encoder) notUTF8(batch *column.Batch, row int) error {
	for ; row < batch.Len; row++ {
		for i, v := range batch.Columns {
			if !utf8.Valid(column.AppendJSON(nil, v, row)) {
				cell := &column.CellError{Row: row, Text: string(column.AppendText(nil, v, row)), Problem: "is not UTF-8, which JSON requires"}
				return column.BadCell(batch, e.schema[i].Name, cell).Hintf("save the input as UTF-8")
			}
		}
	}
	return diag.Errorf(diag.DataError, "a column's name is not UTF-8, which JSON requires")
}
