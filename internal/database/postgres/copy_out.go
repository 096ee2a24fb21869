package postgres

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
)

// copyOut is the rows of a COPY, which a goroutine gathers into chunks for the workers to decode.
type copyOut struct {
	env    format.Env
	schema column.Schema
	shown  string

	filling         chunk
	full            chan chunk
	spare           chan []byte
	unwanted        chan struct{}
	failure         error // once full is closed
	passedItsHeader bool
}

type chunk struct {
	bytes        []byte
	before, rows int64
}

func (c *connection) Query(env format.Env, statement string, schema column.Schema, shown string) (format.Source, error) {
	if c.copying != nil {
		c.copying() // to cancel it would end the transaction, and lose the snapshot
	}
	out := &copyOut{env: env, schema: schema, shown: shown, full: make(chan chunk, 2), spare: make(chan []byte, 4), unwanted: make(chan struct{})}
	c.copying = func() {
		close(out.unwanted)
		for range out.full { //nolint:revive // it only waits
		}
		c.copying = nil
	}
	go func() {
		defer close(out.full)
		defer diag.Recover(&out.failure)
		if _, out.failure = c.CopyTo(c.ctx, out, "copy ("+statement+") to stdout (format binary)"); out.filling.rows > 0 && out.failure == nil {
			out.send()
		}
	}()
	return out, nil
}

// Write takes one message, which is a row or the mark of the end. The first also has the header.
func (o *copyOut) Write(message []byte) (int, error) {
	row := message
	if !o.passedItsHeader {
		o.passedItsHeader, row = true, row[len(copyHeader):]
	}
	if len(row) > len("\xff\xff") {
		if o.filling.bytes, o.filling.rows = append(o.filling.bytes, row...), o.filling.rows+1; len(o.filling.bytes) >= o.env.Settings.MorselBytes {
			o.send()
		}
	}
	return len(message), nil
}

func (o *copyOut) send() {
	select {
	case o.full <- o.filling:
	case <-o.unwanted:
	}
	o.filling = chunk{before: o.filling.before + o.filling.rows}
	select {
	case o.filling.bytes = <-o.spare:
	default:
		o.filling.bytes = make([]byte, 0, o.env.Settings.MorselBytes*9/8)
	}
}

func (o *copyOut) Reader() format.Reader {
	d := &decoder{copyOut: o}
	for _, field := range o.schema {
		d.columns = append(d.columns, column.NewAppender(field.Type))
	}
	return d
}

type decoder struct {
	*copyOut
	claimed chunk
	columns []*column.Appender
}

func (d *decoder) Claim(ctx context.Context) (claimed bool, _ error) {
	select {
	case d.claimed, claimed = <-d.full:
		if !claimed {
			return false, d.failure
		}
		return true, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (*decoder) Close() {}

func (d *decoder) Read(push func(*column.Batch) error) error {
	first := diag.Place{Path: d.shown, Row: d.claimed.before + 1}
	for rest := d.claimed.bytes; len(rest) > 0; {
		batch := &column.Batch{Origin: exec.Numbered(first)}
		for _, out := range d.columns {
			out.Reset()
		}
		for ; len(rest) > 0 && batch.Len < d.env.Settings.BatchRows; batch.Len++ {
			rest = rest[2:] // the number of cells
			for c, out := range d.columns {
				var unreadable string
				if rest, unreadable = decodeCell(out, rest); unreadable != "" {
					return column.BadCell(batch, d.schema[c].Name, &column.CellError{Row: batch.Len, Text: unreadable, Problem: diag.Textf("is beyond what %s holds", d.schema[c].Type)}).
						Hintf("read it from a view that casts it to text")
				}
			}
		}
		for _, out := range d.columns {
			batch.Columns = append(batch.Columns, out.Finish())
		}
		if err := push(batch); err != nil {
			return err
		}
		first.Row += int64(batch.Len)
	}
	select {
	case d.spare <- d.claimed.bytes[:0]:
	default:
	}
	return nil
}

// decodeCell takes a length and that many bytes. It returns what follows, or else words a value that the column's type cannot hold.
func decodeCell(out *column.Appender, bytes []byte) (rest []byte, unreadable string) {
	size := int32(binary.BigEndian.Uint32(bytes))
	if size < 0 {
		out.Null()
		return bytes[4:], ""
	}
	cell, rest := bytes[4:4+size], bytes[4+size:]
	switch t := out.Type(); t.Kind {
	case column.Bool, column.UUID:
		out.Fixed(cell)
	case column.Int16:
		out.Word(uint64(binary.BigEndian.Uint16(cell)))
	case column.Int32, column.Float32:
		out.Word(uint64(binary.BigEndian.Uint32(cell)))
	case column.Int64, column.Float64, column.Time:
		out.Word(binary.BigEndian.Uint64(cell))
	case column.Date:
		days := int32(binary.BigEndian.Uint32(cell))
		if out.Word(uint64(days + epochDays)); days == math.MinInt32 || days > math.MaxInt32-epochDays {
			return rest, "infinity"
		}
	case column.Timestamp:
		micros := int64(binary.BigEndian.Uint64(cell))
		if out.Word(uint64(micros + epochMicros)); micros == math.MinInt64 || micros > math.MaxInt64-epochMicros {
			return rest, "infinity"
		}
	case column.Decimal:
		if sign := binary.BigEndian.Uint16(cell[4:]); sign != 0 && sign != negative {
			return rest, "NaN"
		}
		out.Fixed(column.AsBytes([]column.Int128{decodeNumeric(cell, int(t.Scale))}))
	case column.List:
		return rest, decodeArray(out, cell)
	default:
		out.Bytes(cell)
	}
	return rest, ""
}

// decodeArray takes the number of dimensions, a flag and the elements' type, then each dimension's length and first index, and the elements.
func decodeArray(out *column.Appender, cell []byte) (unreadable string) {
	dimensions := binary.BigEndian.Uint32(cell)
	if dimensions > 1 {
		return "an array of arrays"
	}
	for rest := cell[12+8*dimensions:]; len(rest) > 0 && unreadable == ""; {
		rest, unreadable = decodeCell(out.Child(0), rest)
	}
	out.Close()
	return unreadable
}

func decodeNumeric(cell []byte, scale int) (value column.Int128) {
	push := func(places int, digits uint64) {
		hi, lo := bits.Mul64(value.Lo, column.PowersOfTen[places])
		value = column.Int128{Lo: lo, Hi: value.Hi*int64(column.PowersOfTen[places]) + int64(hi)}.Plus(column.Int128{Lo: digits})
	}
	left := 4*(int(int16(binary.BigEndian.Uint16(cell[2:])))+1) + scale // places, down to the last of the scale
	for digits := cell[8:]; left > 0; left -= 4 {
		var digit uint64
		if len(digits) > 0 {
			digit, digits = uint64(binary.BigEndian.Uint16(digits)), digits[2:]
		}
		push(min(left, 4), digit/column.PowersOfTen[4-min(left, 4)])
	}
	if binary.BigEndian.Uint16(cell[4:]) == negative {
		return value.Negated()
	}
	return value
}
