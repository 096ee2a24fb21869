package csv

import (
	"bytes"
	"context"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// This file reads as spec.Literal asks. With a line feed for the delimiter, each line is one cell.

type literalTable struct{ *table }

func (t *table) openLiterally(ctx context.Context) (err error) {
	t.anyBytes, t.options.KeepEmptyRows = true, true
	t.dialect = dialectOf(t.options, byte(t.options.Delimiter))
	var header []string
	for size, isDone := sampleSize, false; !isDone; size *= 4 {
		head, err := t.in.Peek(ctx, size)
		if err != nil {
			return err
		}
		if header, isDone, err = t.passFirstRow(head, len(head) < size || size >= maxHeader); err != nil {
			return err
		}
	}
	width := t.options.Literal.Width
	switch {
	case width > 0:
		header = nil
	case t.options.NoHeader:
		width, err = t.widestRow(ctx)
	case header == nil:
		return diag.Errorf(diag.DataError, "there is no line to read the columns from").In(t.in.Path)
	}
	if err := t.env.CheckColumns(t.in.Path, max(width, len(header))); err != nil {
		return err
	}
	t.schema = make(column.Schema, max(width, len(header)))
	for i := range t.schema {
		if t.schema[i] = (column.Field{Name: "column" + strconv.Itoa(i+1), Type: column.Of(column.Text)}); header != nil {
			t.schema[i].Name = header[i]
		}
	}
	return err
}

// passFirstRow finds where the rows start, and returns the header if there is one. It is not done if head is too short.
func (t *table) passFirstRow(head []byte, atEOF bool) (header []string, isDone bool, _ error) {
	text := bytes.TrimPrefix(head, []byte(byteOrderMark))
	t.start, t.rowBytes = position{int64(len(head) - len(text)), 1}, int64(len(text)/(countLines(text)+1)+1)
	if t.options.NoHeader || len(text) == 0 {
		return nil, true, nil
	}
	s := newSample(t.dialect, text, atEOF)
	for row := range s.shape.rows(s.buffer, s.shape.bounds(nil, s.shape.wholeRows(s.buffer, atEOF))) {
		end := afterBreak(s.buffer, int(row[len(row)-1]))
		t.start.offset += int64(min(end-margin, len(text)))
		t.start.line += int64(countLines(s.buffer[margin:end]))
		for i := range len(row) - 1 {
			header = append(header, string(s.cell(row, i)))
		}
		return header, true, nil
	}
	if atEOF || s.shape.hasStray(s.buffer) {
		return nil, true, t.quoteError(1, s.buffer, &s.shape)
	}
	return nil, false, nil
}

// widestRow reads the whole file.
func (t *table) widestRow(ctx context.Context) (width int, _ error) {
	if err := t.env.Store.Keep(ctx, t.in); err != nil {
		return 0, err
	}
	r := t.newSource(format.Request{}).newReader()
	defer r.Close()
	for width = 1; width <= format.MaxColumns; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if claimed, err := r.Claim(ctx); !claimed {
			return width, err
		}
		r.bounds = r.chunk.shape.bounds(r.bounds, r.chunk.end)
		for row := range r.chunk.shape.rows(r.chunk.buffer[:r.chunk.end], r.bounds) {
			width = max(width, len(row)-1)
		}
	}
	return 0, diag.Errorf(diag.DataError, "a row has more than %s", diag.Count(format.MaxColumns, "cell")).In(t.in.Path)
}

// Schema gives the first columns names that no header has, so that those of several files pair off.
func (t literalTable) Schema() column.Schema {
	return append(column.Schema{
		spec.CellCount: {Name: "\x00cells", Type: column.Of(column.Int32)},
		spec.FileWidth: {Name: "\x00width", Type: column.Of(column.Int32)},
		spec.RawRow:    {Name: "\x00row", Type: column.Of(column.Binary)},
	}, t.schema...)
}

func (t literalTable) Notes() []diag.Text { return nil }

func (t literalTable) Scan(request format.Request) (format.Source, error) {
	return literalSource{t.newSource(request).inStretches()}, nil
}

type literalSource struct{ *source }

func (s literalSource) Reader() format.Reader {
	r := &literalReader{reader: s.newReader()}
	r.batch.Origin = r
	return r
}

type literalReader struct {
	*reader
	// For each row of a chunk whose rows are not all of the one width: its cells, and the offset after the last.
	counts []int32
	ends   []uint32
	// located is the start, within the chunk, of the latest row whose line is known.
	located position
}

// Locate counts on from the latest row, since every row of a chunk may be bad, and be asked for in turn.
func (r *literalReader) Locate(row int) diag.Place {
	start := int64(max(r.rest.bounds[row*r.rest.stride]+1, margin))
	if start < r.located.offset {
		r.located = position{margin, r.chunk.line}
	}
	r.located = position{start, r.located.line + int64(countLines(r.chunk.buffer[r.located.offset:start]))}
	return r.place(r.located.line)
}

func (r *literalReader) Read(push func(*column.Batch) error) (err error) {
	if found, err := r.load(); !found {
		return err
	}
	r.located = position{margin, r.chunk.line}
	r.bounds, r.counts, r.ends = r.chunk.shape.bounds(r.bounds, r.chunk.end), r.counts[:0], r.ends[:0]
	if width := len(r.schema); !r.asItLies(width) && !r.asItLies(width+1) {
		if r.chunk.buffer, err = r.env.Pool.Grow(r.chunk.buffer, width+margin); err != nil { // for the padding to point into
			return err
		}
		return r.readUneven(push)
	}
	return r.eachBatch(push, r.readAny)
}

// maxPaddedCells keeps the views of a batch to 16 MB, however wide its rows have been made.
const maxPaddedCells = 1 << 20

// readUneven makes a grid of one batch at a time, since padding may make it far larger than the text.
func (r *literalReader) readUneven(push func(*column.Batch) error) error {
	width := len(r.schema)
	flush := func() error {
		r.rest = grid{r.regularly, width + 1, len(r.counts)}
		err := r.eachBatch(push, r.readAny)
		r.regularly, r.counts, r.ends = r.regularly[:0], r.counts[:0], r.ends[:0]
		return err
	}
	for row := range r.chunk.shape.rows(r.chunk.buffer[:r.chunk.end], r.bounds) {
		cells := len(row) - 1
		r.regularly, r.counts, r.ends = append(r.regularly, row[:min(cells, width)+1]...), append(r.counts, int32(cells)), append(r.ends, row[cells])
		for missing := range width - cells {
			r.regularly = append(r.regularly, row[cells]+1+uint32(missing))
		}
		if len(r.counts) == r.env.Settings.BatchRows || len(r.regularly) >= maxPaddedCells {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func (r *literalReader) readAny(b *column.Builder, position int) *column.Vector {
	switch position {
	case spec.CellCount:
		return r.readCounts(b, r.counts)
	case spec.FileWidth:
		return r.readCounts(b, nil)
	case spec.RawRow:
		return r.readRaw(b)
	}
	return r.readColumn(b, r.rest.bounds[position-spec.FirstCell:])
}

// readCounts returns the counts that are known, and the file's width for the other rows.
func (r *literalReader) readCounts(b *column.Builder, known []int32) *column.Vector {
	counts := column.Values[int32](b.Start(column.Of(column.Int32), r.batch.Len))
	for i := copy(counts, known); i < len(counts); i++ {
		counts[i] = int32(len(r.schema))
	}
	return b.Finish()
}

// readRaw must come before the cells are read, since that rewrites those with doubled quotes.
func (r *literalReader) readRaw(b *column.Builder) *column.Vector {
	views := b.Start(column.Of(column.Binary), r.batch.Len).Views()
	b.Borrow(r.buffers[:])
	for i := range views {
		bounds := r.rest.bounds[i*r.rest.stride:]
		start, end := bounds[0]+1, bounds[len(r.schema)]
		if len(r.ends) > 0 {
			end = r.ends[i]
		}
		if r.chunk.shape.hasEscapes {
			b.SetBytes(i, r.buffers[0][start:end])
		} else {
			views[i] = column.ViewOf(r.buffers[0][start:end], 0, int(start))
		}
	}
	return b.Finish()
}
