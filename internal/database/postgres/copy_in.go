package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// copyIn is the writer that feeds a COPY.
type copyIn struct {
	env    format.Env
	schema column.Schema
	pipe   *io.PipeWriter
	ended  func() error
}

func (c *connection) copyIn(env format.Env, statement string, schema column.Schema) *copyIn {
	rows, pipe := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		_, err := c.CopyFrom(c.ctx, io.MultiReader(strings.NewReader(copyHeader), rows), statement)
		ended <- err
		_ = rows.CloseWithError(err) // which cannot fail
	}()
	w := &copyIn{env: env, schema: schema, pipe: pipe, ended: sync.OnceValue(func() error { return <-ended })}
	c.copying = func() {
		_ = pipe.CloseWithError(context.Canceled)
		_ = w.ended()
	}
	return w
}

func (w *copyIn) Write(part *format.Part) error {
	_, err := w.pipe.Write(part.Bytes)
	return err
}

func (w *copyIn) Close() error {
	_, err := w.pipe.Write([]byte("\xff\xff"))
	_ = w.pipe.Close() // which cannot fail
	return cmp.Or(w.ended(), err)
}

func (w *copyIn) Encoder() format.Encoder { return &encoder{copyIn: w} }

type encoder struct {
	*copyIn
	bytes, text []byte
}

func (*encoder) Close() {}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) (err error) {
	e.bytes = e.bytes[:0]
	for _, batch := range batches {
		for row := range batch.Len {
			e.bytes = binary.BigEndian.AppendUint16(e.bytes, uint16(len(batch.Columns)))
			for c, v := range batch.Columns {
				if problem := e.cell(v, row); problem != "" {
					return column.BadCell(batch, e.schema[c].Name, &column.CellError{Row: row, Text: string(column.AppendPrintable(nil, v, row)), Problem: problem})
				}
			}
		}
	}
	if part.Bytes, err = e.env.Pool.Grow(part.Bytes, len(e.bytes)); err == nil {
		part.Bytes = append(part.Bytes, e.bytes...)
	}
	return err
}

// cell appends a length, and that many bytes.
func (e *encoder) cell(v *column.Vector, row int) (problem diag.Text) {
	if e.bytes = append(e.bytes, 0xff, 0xff, 0xff, 0xff); v.IsNull(row) || v.Type.Kind == column.Null {
		return ""
	}
	start := len(e.bytes)
	problem = e.value(v.Entry(row))
	binary.BigEndian.PutUint32(e.bytes[start-4:], uint32(len(e.bytes)-start))
	return problem
}

func (e *encoder) value(v *column.Vector, row int) (problem diag.Text) {
	switch big := binary.BigEndian; v.Type.Kind {
	case column.Bool, column.UUID:
		e.bytes = append(e.bytes, v.Data[row*v.Width():][:v.Width()]...)
	case column.Int8, column.Uint8, column.Int16:
		e.bytes = big.AppendUint16(e.bytes, uint16(v.Int(row)))
	case column.Uint16, column.Int32:
		e.bytes = big.AppendUint32(e.bytes, uint32(v.Int(row)))
	case column.Uint32, column.Int64:
		e.bytes = big.AppendUint64(e.bytes, uint64(v.Int(row)))
	case column.Float32:
		e.bytes = big.AppendUint32(e.bytes, column.Values[uint32](v)[row])
	case column.Float64:
		e.bytes = big.AppendUint64(e.bytes, column.Values[uint64](v)[row])
	case column.Uint64, column.Decimal:
		e.text = column.AppendText(e.text[:0], v, row)
		e.bytes = appendNumeric(e.bytes, e.text)
	case column.Date:
		e.bytes = big.AppendUint32(e.bytes, uint32(v.Int(row)-epochDays))
	case column.Time, column.Timestamp, column.Duration:
		return e.time(v, row)
	case column.Binary:
		e.bytes = append(e.bytes, v.Bytes(row)...)
	default:
		if isArray(v.Type) {
			return e.array(v, column.Values[column.Span](v)[row])
		}
		start := len(e.bytes)
		if e.bytes = column.AppendText(e.bytes, v, row); bytes.IndexByte(e.bytes[start:], 0) >= 0 {
			return "has a NUL, which PostgreSQL's text cannot hold"
		}
	}
	return ""
}

func (e *encoder) time(v *column.Vector, row int) (problem diag.Text) {
	micros, ok := column.DateTimeAt(v, row).Ticks(column.Micro)
	if v.Type.Kind == column.Timestamp {
		micros, ok = micros-epochMicros, ok && micros > math.MinInt64+epochMicros
	}
	if e.bytes = binary.BigEndian.AppendUint64(e.bytes, uint64(micros)); !ok {
		return "is not a whole number of the microseconds that PostgreSQL holds"
	} else if v.Type.Kind == column.Duration {
		e.bytes = binary.BigEndian.AppendUint64(e.bytes, 0) // days and months
	}
	return ""
}

func (e *encoder) array(v *column.Vector, elements column.Span) (problem diag.Text) {
	for _, word := range []uint32{1, 0, storedAs(v.Type).oid, elements.Len, 1} {
		e.bytes = binary.BigEndian.AppendUint32(e.bytes, word)
	}
	for i := uint32(0); i < elements.Len && problem == ""; i++ {
		problem = e.cell(v.Children[0], int(elements.Start+i))
	}
	return problem
}

// appendNumeric takes a plain number. The server drops the zeros at either end.
func appendNumeric(dst, text []byte) []byte {
	text, isNegative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	wholeDigits, sign := (len(whole)+3)/4, 0
	if isNegative {
		sign = negative
	}
	digits := wholeDigits + (len(fraction)+3)/4
	for _, word := range [...]int{digits, wholeDigits - 1, sign, len(fraction)} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(word))
	}
	for at := len(whole) - 4*wholeDigits; digits > 0; digits-- {
		var digit uint16
		for end := at + 4; at < end; at++ {
			if digit *= 10; at >= 0 && at < len(whole) {
				digit += uint16(whole[at] - '0')
			} else if place := at - len(whole); place >= 0 && place < len(fraction) {
				digit += uint16(fraction[place] - '0')
			}
		}
		dst = binary.BigEndian.AppendUint16(dst, digit)
	}
	return dst
}
